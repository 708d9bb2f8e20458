"""Our numbers beside the paper's."""

import csv
import math
import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from agents.files import blaming, read_text
from agents.papers.signaling import paper
from agents.papers.signaling.experiments import (
    LARGEST_VOCABULARY,
    OBJECT_COUNTS,
    SETTINGS,
    SIGMAS,
    TRAINED_SIZES,
    Setting,
)
from agents.papers.signaling.results import Results, accuracies, converged, generations, name
from agents.studies.statistics import holm, spread

REFERENCE_DATA = "COMM_ENVS_REFERENCE_DATA"
FRESH_TRIALS = 10_000

Rows = list[dict[str, Any]]


def _authors_runs() -> dict[tuple[Setting, int], list[int]]:
    """The raw data of Figure 2, if the environment names a folder that holds it."""
    runs: dict[tuple[Setting, int], list[int]] = defaultdict(list)
    if folder := os.environ.get(REFERENCE_DATA):
        with blaming(path := Path(folder, "generations_to_converge.csv")):
            for row in csv.DictReader(read_text(path).splitlines()):
                setting = row["decoding"], row["amplitude"]
                runs[setting, int(row["vocabulary_size"])].append(int(row["generations"]))
    return runs


def _share(runs: Sequence[Path]) -> str:
    return f"{len(converged(runs))}/{len(runs)}" if runs else "not run"


def convergence(results: Results) -> Rows:
    rows, authors, tested = [], _authors_runs(), []
    for setting, size in product(SETTINGS, range(2, LARGEST_VOCABULARY + 1)):
        if runs := results.runs("convergence", setting, vocabulary_size=size):
            ours, theirs = generations(runs), paper.GENERATIONS[setting]
            row = {
                "setting": name(setting),
                "vocabulary": size,
                "converged": _share(runs),
                "median": float(np.median(ours)),
                "mean": float(np.mean(ours)),
                "paper_mean": float(theirs[size - 2]) if size - 2 < len(theirs) else None,
            }
            rows.append(row)
            if raw := authors.get((setting, size)):
                doubled = np.minimum(np.multiply(raw, 2), paper.GAVE_UP)  # ours stop there too
                p = mannwhitneyu(ours, doubled, alternative="greater").pvalue
                tested.append((row, 1.0 if math.isnan(p) else p))
    for (row, _), p in zip(tested, holm([p for _, p in tested]), strict=True):
        row["p_over_twice"] = p
    return rows


def _beside(
    runs: Sequence[Path], values: list[float], published: paper.Published
) -> dict[str, Any]:
    gap = None
    if published and len(values) > 1:
        difference = np.mean(values) - published[0]
        error = math.sqrt(np.var(values, ddof=1) / len(values) + published[1] ** 2 / paper.RUNS)
        gap = round(float(difference / error), 1) if error else 0.0 if not difference else math.inf
    return {
        "converged": _share(runs),
        "ours": spread(values) or "NA",
        "paper": "{:.2f} ± {:.2f}".format(*published) if published else "NA",
        "standard_errors_apart": gap,
    }


def zero_shot(results: Results) -> Rows:
    rows = []
    for setting in SETTINGS:
        for trained, published in zip(TRAINED_SIZES, paper.ZERO_SHOT[setting], strict=True):
            runs = results.runs("zero-shot", setting, trained=trained)
            right = [accuracies(run, 10).sum() for run in converged(runs)]
            rows.append(
                {"setting": name(setting), "trained": trained} | _beside(runs, right, published)
            )
    return rows


def noise(results: Results, trials: int) -> Rows:
    rows = []
    for setting in SETTINGS:
        for sigma, published in zip(SIGMAS, paper.NOISE[trials][setting], strict=True):
            runs = results.runs("noise", setting, trials=trials, noise=sigma)
            right = [100 * accuracies(run).mean() for run in converged(runs)]
            rows.append(
                {"setting": name(setting), "sigma": sigma} | _beside(runs, right, published)
            )
    return rows


def referential(results: Results) -> Rows:
    rows = []
    for setting, objects in product(SETTINGS, OBJECT_COUNTS):
        runs = results.runs("referential", setting, objects=objects)
        needed = generations(converged(runs))
        rows.append(
            {
                "setting": name(setting),
                "objects": objects,
                "converged": _share(runs),
                "median_generations": float(np.median(needed)) if needed else None,
                "paper_converges": paper.solves_referential(setting, objects),
            }
        )
    return rows


def beyond_solved(results: Results) -> Rows:
    def flawless(runs: list[Path]) -> str:
        return f"{sum(accuracies(run).min() == 1 for run in runs)}/{len(runs)}"

    rows = []
    for setting in SETTINGS:
        zero_shot_runs = results.runs("cmaes-zero-shot", setting, trained=3)
        published = paper.ZERO_SHOT[setting][0]
        rows.append(
            {
                "setting": name(setting),
                "10_concepts": flawless(results.runs("cmaes-vocabulary", setting)),
                "paper's_largest": len(paper.GENERATIONS[setting]) + 1,
                "8_objects": flawless(results.runs("cmaes-referential", setting)),
                "paper's_8_objects": f"0/{paper.RUNS}",
                "zero-shot": spread([accuracies(run, 10).sum() for run in zero_shot_runs]),
                "paper's_zero-shot": published and published[0],
            }
        )
    return rows


def beyond_noise(results: Results) -> Rows:
    rows = []
    for setting, (column, sigma) in product(SETTINGS, enumerate(SIGMAS)):
        runs = results.runs("cmaes-noise", setting, noise=sigma)
        right = [100 * accuracies(run, FRESH_TRIALS).mean() for run in runs]
        best = max(entry[0] for table in paper.NOISE.values() if (entry := table[setting][column]))
        rows.append(
            {
                "setting": name(setting),
                "sigma": sigma,
                "cmaes": spread(right),
                "paper's_best": best,
                "error_ratio": round(float(100 - np.mean(right)) / (100 - best), 3)
                if right
                else None,
            }
        )
    return rows
