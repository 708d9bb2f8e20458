"""A grid of settings times seeds."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from agents.files import PathLike, blaming, owning, read_toml, table_text
from agents.runs.folder import write_files
from agents.runs.spec import merged
from agents.studies.cells import Cell, jobs_of
from agents.studies.jobs import Job, Progress, Runner, require_study_folder
from agents.studies.statistics import summarize
from comm_envs.core.seeds import MAX_SEED
from comm_envs.errors import UsageError, whole_number

MAX_RUNS = 100_000
RESULTS, SUMMARY = "results.csv", "summary.csv"
_METRICS = ("solved", "generations_run", "test_score", "test_solved", "deafened_score")
_RUN_KEYS = ("env", "algorithm", "generations", "options", "settings")


class SweepResult(NamedTuple):
    rows: list[dict[str, Any]]
    """One for each run."""
    summary: list[dict[str, Any]]
    """One for each cell and metric."""
    failures: dict[str, str]


def sweep(
    plan: PathLike | Mapping[str, Any],
    out: PathLike,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """Run a TOML file's grid, or a dict's, into `out`. Runs that are already there are kept."""
    if isinstance(plan, Mapping):
        cells, work = _planned(plan)
    else:
        content = read_toml(Path(plan))
        with blaming(Path(plan)):
            cells, work = _planned(content)
    out = Path(out)
    require_study_folder(out)
    with owning(out):
        runner = Runner(out, jobs, scheduler, progress)
        runner.run(work)
        rows, summary = [], []
        for cell in cells:
            rows += (own := cell.rows(runner))
            if done := [row for row in own if not row["error"]]:
                summary += [
                    cell.labels
                    | {"metric": metric, "runs": len(done)}
                    | summarize([row[metric] for row in done])
                    for metric in _METRICS
                ]
        write_files(out, {RESULTS: table_text(rows), SUMMARY: table_text(summary)})
    return SweepResult(rows, summary, runner.failures)


def _axes(grid: Any, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    if not isinstance(grid, Mapping):
        raise UsageError(f"grid entry {prefix.rstrip('.') or 'grid'} must be a list of values")
    for name, values in grid.items():
        if not isinstance(values, list | tuple):
            yield from _axes(values, f"{prefix}{name}.")
        elif not values or len(set(map(repr, values))) < len(values):
            raise UsageError(f"grid entry {prefix}{name} must list distinct values, at least one")
        else:
            yield prefix + name, list(values)


def _planned(plan: Mapping[str, Any]) -> tuple[list[Cell], list[Job]]:
    base = merged({}, plan)
    if "seed" in base:
        raise UsageError("a sweep takes seeds, a count or a list, in place of seed")
    axes, seeds = dict(_axes(base.pop("grid", {}))), base.pop("seeds", 1)
    if isinstance(seeds, list | tuple):
        seeds = list(dict.fromkeys(whole_number("a seed", seed, 0, MAX_SEED) for seed in seeds))
    else:
        seeds = range(whole_number("seeds", seeds, 1, MAX_RUNS))
    runs = math.prod(map(len, axes.values())) * len(seeds)
    if not 1 <= runs <= MAX_RUNS:
        raise UsageError(f"a sweep takes from 1 to {MAX_RUNS:,} runs, not {runs:,}")
    # A bare name in the grid is one of the game's options.
    paths = [name if name.partition(".")[0] in _RUN_KEYS else f"options.{name}" for name in axes]
    cells = [
        Cell(
            dict(zip(axes, values, strict=True)),
            merged(base, dict(zip(paths, values, strict=True))),
            seeds,
        )
        for values in product(*axes.values())
    ]
    return cells, jobs_of(cells)
