"""The paper's experiments, as cells of runs."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from agents.studies.cells import Cell, jobs_of
from agents.studies.jobs import Runner

SETTINGS = list(product(("regression", "classification"), ("unlimited", "limited")))
SIGMAS = (0.1, 0.2, 0.5, 1.0)
TRAINED_SIZES = (3, 5, 7)
OBJECT_COUNTS = (3, 5, 8)
LARGEST_VOCABULARY = 10

Setting = tuple[str, str]


class Budget(NamedTuple):
    runs: int
    generations: int | None
    """None leaves each algorithm its default."""


def usual_size(setting: Setting) -> int:
    """The paper's vocabulary size wherever it does not vary it."""
    return 4 if setting == ("classification", "limited") else 5


def cell(
    experiment: str,
    setting: Setting,
    budget: Budget,
    labels: dict[str, Any],
    options: dict[str, Any],
    **request: Any,
) -> Cell:
    named = dict(zip(("decoding", "amplitude"), setting, strict=True))
    request |= {
        "env": "ReferentialGame-v0" if "objects" in options else "SignalGame-v0",
        "generations": budget.generations,
        "options": named | options,
    }
    return Cell({"experiment": experiment} | named | labels, request, range(budget.runs))


def zero_shot_options(trained: int) -> dict[str, Any]:
    return {"vocabulary_size": LARGEST_VOCABULARY, "concepts": list(range(trained))}


def noise_options(setting: Setting, sigma: float) -> dict[str, Any]:
    return {"vocabulary_size": usual_size(setting), "noise": sigma}


def paper_series(budget: Budget) -> Iterator[list[Cell]]:
    """The paper's cells, as series of growing vocabularies. A noise cell stands alone."""
    for setting in SETTINGS:
        sizes = [{"vocabulary_size": size} for size in range(2, LARGEST_VOCABULARY + 1)]
        yield [cell("convergence", setting, budget, each, each) for each in sizes]
        yield [
            cell("zero-shot", setting, budget, {"trained": size}, zero_shot_options(size))
            for size in TRAINED_SIZES
        ]
        counts = [{"objects": count} for count in OBJECT_COUNTS]
        yield [cell("referential", setting, budget, each, each) for each in counts]
        for trials, sigma in product((1, 3), SIGMAS):
            labels, options = {"trials": trials, "noise": sigma}, noise_options(setting, sigma)
            settings = {"trials": trials, "stopping": "paper"}  # the only cells that luck can end
            yield [cell("noise", setting, budget, labels, options, settings=settings)]


def run_series(runner: Runner, series: list[list[Cell]]) -> list[Cell]:
    """Run all series side by side, each up to its first cell in which no run converges."""
    done: list[Cell] = []
    while series:
        done += (cells := [each[0] for each in series])
        runner.run(jobs_of(cells))
        series = [
            rest
            for first, *rest in series
            if rest and any(row.get("solved") for row in first.rows(runner))
        ]
    return done


def beyond_cells(budget: Budget) -> Iterator[Cell]:
    """The cases that the paper could not solve, or solved poorly, under CMA-ES's defaults."""
    for setting in SETTINGS:
        cases: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
            ("cmaes-vocabulary", {}, {"vocabulary_size": LARGEST_VOCABULARY}),
            ("cmaes-referential", {}, {"objects": max(OBJECT_COUNTS)}),
            ("cmaes-zero-shot", {"trained": 3}, zero_shot_options(3)),
            *(("cmaes-noise", {"noise": sigma}, noise_options(setting, sigma)) for sigma in SIGMAS),
        ]
        for experiment, labels, options in cases:
            yield cell(experiment, setting, budget, labels, options, algorithm="cmaes")
