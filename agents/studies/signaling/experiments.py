"""The paper's experiments, as cells of runs."""

from collections.abc import Iterator, Sequence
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


def run_convergence(runner: Runner, budget: Budget) -> list[Cell]:
    """Grow each setting's vocabulary until no run converges, but at least to its usual size."""
    done: list[Cell] = []
    growing: Sequence[Setting] = SETTINGS
    for size in range(2, LARGEST_VOCABULARY + 1):
        options = {"vocabulary_size": size}
        cells = [cell("convergence", setting, budget, options, options) for setting in growing]
        runner.run(jobs_of(cells))
        done += cells
        growing = [
            setting
            for setting, each in zip(growing, cells, strict=True)
            if size < usual_size(setting) or any(row.get("solved") for row in each.rows(runner))
        ]
    return done


def fixed_cells(budget: Budget) -> Iterator[Cell]:
    for setting in SETTINGS:
        for trained in TRAINED_SIZES:
            yield cell(
                "zero-shot", setting, budget, {"trained": trained}, zero_shot_options(trained)
            )
        for trials, sigma in product((1, 3), SIGMAS):
            labels = {"trials": trials, "noise": sigma}
            options = noise_options(setting, sigma)
            yield cell("noise", setting, budget, labels, options, settings={"trials": trials})
        for count in OBJECT_COUNTS:
            yield cell("referential", setting, budget, {"objects": count}, {"objects": count})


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
