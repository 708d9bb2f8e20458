"""A cell is one setting, run with several seeds."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from agents.runs.folder import read_summary
from agents.runs.spec import RunSpec, make_spec
from agents.studies.jobs import Job, Runner, with_seed
from agents.studies.specs import leaves

TOGETHER = "together"
"""The grid entry whose values are tables of other entries."""


class Cell:
    def __init__(
        self, labels: dict[str, Any], request: Mapping[str, Any], seeds: Sequence[int]
    ) -> None:
        self.labels = labels
        """What sets it apart from the other cells of its study."""
        self.columns = {
            key: v for axis in labels for key, v in columns_of(axis, labels[axis]).items()
        }
        """The labels, with a column for each of the values that vary together."""
        self.request, self.seeds = request, seeds
        self.name = _folder_name(labels)
        """Its folder, below the study's `runs`."""

    @cached_property
    def spec(self) -> RunSpec:
        """Its request with today's defaults."""
        return make_spec(self.request)

    def run_name(self, seed: int) -> str:
        return f"{self.name}/seed-{seed}"

    def jobs(self) -> list[Job]:
        return [Job(self.run_name(s), with_seed(self.spec, s), self.request) for s in self.seeds]

    def folders(self, runner: Runner) -> list[Path]:
        """Its finished runs."""
        names = map(self.run_name, self.seeds)
        return [runner.folder(name) for name in names if name in runner.finished]

    def rows(self, runner: Runner) -> list[dict[str, Any]]:
        """A tidy row for each seed that has finished or failed."""
        rows = []
        for seed in self.seeds:
            name = self.run_name(seed)
            error = runner.failures.get(name)
            if error or name in runner.finished:
                results = {} if error else _results(read_summary(runner.folder(name)))
                named = {
                    f"options.{key}" if key in results else key: value
                    for key, value in self.columns.items()
                }
                rows.append(named | {"seed": seed, **results, "run": name, "error": error})
        return rows


def columns_of(axis: str, label: Any) -> dict[str, Any]:
    if not isinstance(label, Mapping):
        return {axis: label}
    above = () if axis == TOGETHER else tuple(axis.split("."))
    return {".".join(place).removeprefix("options."): v for place, v in leaves(label, above)}


def _folder_name(labels: Mapping[str, Any]) -> str:
    """Safe and unique, whatever the labels hold. Stored studies are found by it."""
    words = re.sub(r"[^a-z0-9.]+", "-", " ".join(map(str, labels.values())).lower())
    digest = hashlib.sha256(json.dumps(labels, sort_keys=True, default=str).encode()).hexdigest()
    return f"{words[:60].strip('-.') or 'cell'}-{digest[:8]}"


def _results(summary: dict[str, Any]) -> dict[str, Any]:
    test = summary["test"]
    scores = {name: result["score"]["mean"] for name, result in test["conditions"].items()}
    results = {
        "generations_run": summary["generations"],
        "solved": summary["solved"],
        "restarts": summary["restarts"],
        "test_score": scores.pop("intact"),
        "test_solved": test["conditions"]["intact"]["solved"]["mean"],
        **{f"{name}_score": score for name, score in scores.items()},
        "chance": test.get("chance"),
    }
    if held_out := test.get("held_out"):
        results["held_out_score"] = held_out["conditions"]["intact"]["score"]["mean"]
        results["held_out_chance"] = held_out["chance"]
    noted = {key: test[key] for key in ("measures_error", "backend") if key in test}
    return results | test.get("measures", {}) | noted


def jobs_of(cells: Sequence[Cell]) -> list[Job]:
    return [job for cell in cells for job in cell.jobs()]
