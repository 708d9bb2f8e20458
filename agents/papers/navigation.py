"""The six experiments of Allen and Ballen (2012), and the steps from their protocol to ours."""

from typing import Any

import numpy as np

from agents.evolvers.neat.settings import DEFAULTS
from agents.papers import model_study
from agents.presets.neutral import gene_rates
from agents.runs.folder import read_history
from agents.runs.pictures import picture
from agents.runs.spec import merged
from agents.studies.cells import Cell, jobs_of
from agents.studies.jobs import Runner
from agents.studies.report import Report
from agents.studies.statistics import spread
from comm_envs import analysis

TITLE = "Evolving Grounded Communication in a Navigation Task using NEAT, reproduced"
RUNS = 5

_PROTOCOL = {
    "env": "PioneerNavigation-v0",
    "generations": 50,
    "options": {"stall_limit": 2},
    "settings": {"trials": 3, "common_trials": False, "validate_every": 0, "quiet_start": False},
}
_AIDS = ("linkage", "prune_rate", "decay", "warm_up", "success_bonus")
_PLAIN = dict.fromkeys(_AIDS, 0) | {"tryouts": 1}
# The paper gives no rates. These are plain ones, without what our defaults add.
_PLAIN_RATES = {
    "num_hidden": 0,
    "compatibility_threshold": 3.0,
    "max_stagnation": 50,
    "species_elitism": 2,
    "elitism": 1,
    "conn_add_prob": 0.2,
    "conn_delete_prob": 0.02,
    "node_add_prob": 0.03,
    "node_delete_prob": 0.01,
    "enabled_rate_to_true_add": 0.0,
    **gene_rates(mutate_rate=0.2, mutate_power=0.1),
    **{name: value for name, value in DEFAULTS.items() if name.startswith("time_constant")},
}
_PLAIN_NEAT: dict[str, Any] = _PLAIN | {"half_life": None, "blend": False, "shared_hidden": False}
_PLAIN_NEAT |= {"population": 20, "neat": _PLAIN_RATES}
_NEAT = merged(_PROTOCOL, {"algorithm": "neat", "settings": _PLAIN_NEAT})
_FIXED_NODES = {"num_hidden": 3, "node_add_prob": 0, "node_delete_prob": 0}
# Each row of the paper's Table 1: our request, and its average and best fitness.
TABLE_1 = {
    "baseline": (_NEAT, 0.54754, 0.66479),
    "population of 100": (merged(_NEAT, {"settings.population": 100}), 0.52356, 0.66542),
    "320 generations": (merged(_NEAT, {"generations": 320}), 0.49966, 0.62271),
    "fixed hidden nodes": (merged(_NEAT, {"settings.neat": _FIXED_NODES}), 0.50803, 0.58333),
    "exponential activation": (
        merged(_NEAT, {"settings.neat.activation_default": "sigmoid"}), 0.50676, 0.70625,
    ),
    "fixed network": (merged(_PROTOCOL, {"algorithm": "ga", "settings": _PLAIN}), 0.5, 0.5),
}  # fmt: skip
# Each step changes the fixed network's request, or gives keys of it back to our defaults.
ABLATION: dict[str, dict[str, Any] | tuple[str, ...]] = {
    "+ many shared trials": ("trials", "common_trials"),
    "+ no stall cut-off": ("stall_limit",),
    "+ champion by validation": ("validate_every",),
    "+ 400 generations": {"generations": 400},
    "+ quiet initial weights": ("quiet_start",),
    "+ linked mutations, pruning, decay": ("linkage", "prune_rate", "decay"),
    "+ warm-up, success bonus": ("warm_up", "success_bonus"),
    "+ tryouts, a longer run (ours)": {"settings.tryouts": 6, "generations": 2400},
}


def _without(request: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    kept = {key: value for key, value in request.items() if key not in keys}
    return {key: _without(v, keys) if isinstance(v, dict) else v for key, v in kept.items()}


def _requests() -> dict[str, dict[str, Any]]:
    requests = {name: request for name, (request, *_) in TABLE_1.items()}
    request = requests["fixed network"]
    for name, step in ABLATION.items():
        request = requests[name] = (
            merged(request, step) if isinstance(step, dict) else _without(request, step)
        )
    return requests


def run(runner: Runner, quick: bool) -> list[Cell]:
    cells, modeled = [], model_study.requests()
    for name, request in (_requests() | modeled).items():
        if quick:
            small = {
                "generations": 5,
                "options.physics": "compiled",
                "settings.validation_trials": 64,
            }
            request = merged(request, small | {"options.max_cycles": 200})
        runs = model_study.RUNS if name in modeled else RUNS
        cells.append(Cell({"experiment": name}, request, range(2 if quick else runs)))
    runner.run(jobs_of(cells))
    return cells


def _unseen(cell: Cell, runner: Runner) -> dict[str, list[float]]:
    rows = [row for row in cell.rows(runner) if not row["error"]]
    return {
        "unseen_layouts": [row["test_score"] for row in rows],
        "solved": [row["test_solved"] for row in rows],
        "lost_when_deafened": [row["test_score"] - row["deafened_score"] for row in rows],
    }


def describe(report: Report, runner: Runner, cells: list[Cell]) -> None:
    by_name = {cell.labels["experiment"]: cell for cell in cells}
    unseen = {name: _unseen(cell, runner) for name, cell in by_name.items()}
    histories = {
        name: list(map(read_history, cell.folders(runner))) for name, cell in by_name.items()
    }
    report.text(
        "Allen and Ballen (2012) give no geometry and no mutation rates, so these are ours, and "
        "scores cannot be compared one to one with their table. Doing nothing scores 0.5."
    )
    rows = [row for cell in cells for row in cell.rows(runner) if not row["error"]]
    report.text(
        "Training fitness is from the compiled physics. The back end for unseen layouts is "
        f"{' or '.join(sorted({row['backend'] for row in rows})) or 'not known'}."
    )
    report.heading("The paper's six experiments")
    report.table(
        "table-1",
        [
            {
                "experiment": name,
                "paper_average": average,
                "our_average": spread([h["mean_fitness"][-1] for h in histories[name]], 3),
                "paper_best": best,
                "our_best": spread([h["champion_fitness"][-1] for h in histories[name]], 3),
                "unseen_layouts": spread(unseen[name]["unseen_layouts"], 3),
                "solved": spread(unseen[name]["solved"]),
            }
            for name, (_, average, best) in TABLE_1.items()
        ],
        "Three trials a genome, with the stall cut-off. Average is the last generation's mean, and "
        "best the highest score on three trials. That champion then plays 1,000 unseen layouts. "
        "Means and standard deviations over the runs.",
    )

    def draw_trends(axes: Any) -> None:
        for ax, (name, (_, average, best)) in zip(axes, TABLE_1.items(), strict=True):
            if runs := histories[name]:
                curves = {kind: [h[f"{kind}_fitness"] for h in runs] for kind in ("mean", "best")}
                analysis.plot_fitness(curves, ax).set(title=name, ylim=(0.4, 1))
                ax.axhline(average, color="C0", ls="--", lw=1)
                ax.axhline(best, color="C1", ls="--", lw=1)

    caption = (
        "Each generation's mean and best training fitness. Dashed lines are the paper's table."
    )
    report.figure("trends", picture(draw_trends, (10, 5.4), (2, 3)), caption)
    steps = {
        "the paper's baseline": unseen["baseline"],
        "+ mu-lambda selection": unseen["fixed network"],
    }
    steps |= {name: each for name, each in unseen.items() if name in ABLATION}

    def draw_ablation(axes: Any) -> None:
        for ax, measure in zip(axes, unseen["fixed network"], strict=True):
            for row, each in enumerate(steps.values()):
                ax.scatter(each[measure], np.full(len(each[measure]), -row), color="C0", alpha=0.6)
            ax.set_yticks(-np.arange(len(steps)), list(steps) if ax is axes[0] else [])
            ax.set_xlabel(measure.replace("_", " "))
            ax.spines[["top", "right"]].set_visible(False)

    report.heading("From the paper's protocol to ours")
    report.figure("ablation", picture(draw_ablation, (10, 4.2), (1, 3)), "A dot for each run.")
    report.table(
        "ablation",
        [
            {"step": name} | {key: spread(v, 3) for key, v in each.items()}
            for name, each in steps.items()
        ],
        "Each + keeps the steps above it. Champions play unseen layouts, with that step's options.",
    )
    model_study.describe(report, runner, by_name)
