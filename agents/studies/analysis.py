"""What `analyze` returns."""

from collections.abc import Mapping
from typing import Any

from comm_envs.core.tables import Tabular
from comm_envs.evaluation.report import Evaluation


class Analysis(Tabular, dict[str, Evaluation]):
    """A dict with the report of `measure` for each team.

    Its tables are `teams`, with a row for each, `conditions` and `cross_play`.
    """

    def _headline(self) -> str:
        names = list(self)
        return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)

    def _tables(self) -> dict[str, Any]:
        return {
            "teams": [{"team": name} | headline(each) for name, each in self.items()],
            "conditions": [
                {"team": name} | row
                for name, each in self.items()
                for row in each._tables().get("conditions", ())
            ],
            "cross_play": [
                {"speaker from": name} | each["cross_play"]
                for name, each in self.items()
                if "cross_play" in each
            ],
        }


def headline(found: Mapping[str, Any]) -> dict[str, Any]:
    name = found.get("score_name", "messages")
    scores = {key: found[key] for key in (name, f"held_out_{name}", "backend") if key in found}
    others = {f"{side}_return": own["mean"] for side, own in found.get("other_sides", {}).items()}
    line = scores | others | found["measures"]
    if found.get("measures_backend") != found.get("backend"):
        line["measures_backend"] = found["measures_backend"]
    return line
