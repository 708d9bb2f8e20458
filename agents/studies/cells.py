"""A cell is one setting, run with several seeds."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agents.runs.folder import read_summary
from agents.runs.spec import make_spec
from agents.studies.jobs import Job, Runner


class Cell(NamedTuple):
    labels: dict[str, Any]
    """What sets it apart from the other cells of its study."""
    request: Mapping[str, Any]
    seeds: Sequence[int]

    def run_name(self, seed: int) -> str:
        """A folder name that is safe and unique, whatever the labels hold."""
        words = re.sub(r"[^a-z0-9.]+", "-", " ".join(map(str, self.labels.values())).lower())
        digest = hashlib.sha256(json.dumps(self.labels, sort_keys=True).encode()).hexdigest()
        return f"{words[:60].strip('-.') or 'cell'}-{digest[:8]}/seed-{seed}"

    def jobs(self) -> list[Job]:
        spec = make_spec(self.request)
        return [Job(self.run_name(s), spec.model_copy(update={"seed": s})) for s in self.seeds]

    def folders(self, runner: Runner) -> list[Path]:
        """Its finished runs."""
        names = map(self.run_name, self.seeds)
        return [runner.folder(name) for name in names if name not in runner.failures]

    def rows(self, runner: Runner) -> list[dict[str, Any]]:
        """A tidy row for each seed."""
        rows = []
        for seed in self.seeds:
            name = self.run_name(seed)
            error = runner.failures.get(name)
            results = {} if error else _results(read_summary(runner.folder(name)))
            rows.append(self.labels | {"seed": seed, **results, "run": name, "error": error})
        return rows


def _results(summary: dict[str, Any]) -> dict[str, Any]:
    conditions = summary["test"]["conditions"]
    return {
        "generations_run": summary["generations"],
        "solved": summary["solved"],
        "restarts": summary["restarts"],
        "test_score": conditions["intact"]["score"]["mean"],
        "test_solved": conditions["intact"]["solved"]["mean"],
        "deafened_score": conditions["deafened"]["score"]["mean"],
        "backend": summary["test"]["backend"],
    }


def jobs_of(cells: Sequence[Cell]) -> list[Job]:
    return [job for cell in cells for job in cell.jobs()]
