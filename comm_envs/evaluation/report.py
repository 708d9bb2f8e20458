"""What `evaluate` and `measure` return."""

from collections.abc import Mapping
from typing import Any

from comm_envs.core.tables import Rows, Tabular
from comm_envs.evaluation.opponents import opponent_rows


class Evaluation(Tabular, dict[str, Any]):
    """A team's test scores, as a dict that is ready for JSON.

    Its tables are `conditions` and, where the report has them, `opponents`, `measures`,
    `speakers`, `noise_curve` and those of its lexicon.

    Attributes:
        corpus: After `measure`, the `Corpus` of a team that speaks in symbols.
        signals: After `measure`, the `[concepts, samples, channels]` of one that sends waveforms.
    """

    corpus: Any = None
    signals: Any = None

    def _headline(self) -> str:
        if "conditions" not in self:
            return f"a corpus of {self['messages']:,} messages"
        name = self["score_name"]
        played = "every case" if self.get("exact") else f"{self['episodes']:,} test episodes"
        score = self["conditions"]["intact"]["score"]["mean"]
        return f"{self['env']}, {name} {score:.3f} on {played} ({self['backend']})"

    def _tables(self) -> dict[str, Any]:
        tables: dict[str, Any] = {}
        if "conditions" in self:
            splits: dict[str, Any] = {"test": self, "held out": self.get("held_out")}
            tables["conditions"] = [
                {"split": split} | row | {"chance": own.get("chance"), "backend": self["backend"]}
                for split, own in splits.items()
                for row in (_condition_rows(own) if own else ())
            ]
        if "opponents" in self:
            tables["opponents"] = opponent_rows(self)
        if "measures" in self:
            tables["measures"] = measure_rows(self["measures"], self.get("corpus", {}))
        if len(speakers := self.get("speakers", {})) > 1:
            tables["speakers"] = [{"speaker": role} | own for role, own in speakers.items()]
        if "noise_curve" in self:
            tables["noise_curve"] = self["noise_curve"]
        return tables | self.get("lexicon", {})


def measure_rows(values: Mapping[str, Any], corpus: Mapping[str, Any]) -> Rows:
    """Each value, with what the measures of a `corpus` add to it."""
    return [
        {"measure": name, "value": None} | corpus.get(name, {}) | {"value": value}
        for name, value in values.items()
    ]


def _condition_rows(scores: Mapping[str, Any]) -> Rows:
    return [
        {"condition": name}
        | {
            quantity if part == "mean" else f"{quantity}_{part}": value
            for quantity, estimate in result.items()
            for part, value in estimate.items()
        }
        for name, result in scores["conditions"].items()
    ]
