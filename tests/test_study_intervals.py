"""A sweep's intervals cover the truth with few seeds too, or are left empty."""

import numpy as np
import pytest
from games import NAVIGATION, SIGNAL
from scipy.stats import binomtest, trim_mean

import agents
from agents.studies.statistics import summarize

SHARE = (0, 1)
ANY = (-np.inf, np.inf)
# How each is drawn, its bounds, and the least and the most that 95% may turn out as.
SOURCES = {
    "normal": (lambda rng, n: rng.normal(0.8, 0.02, n), SHARE, 0.92, 0.99),
    "exponential": (lambda rng, n: rng.exponential(50, n), (0, np.inf), 0.88, 0.99),
    "fair coin": (lambda rng, n: rng.random(n) < 0.5, SHARE, 0.94, 1),
    "rare success": (lambda rng, n: rng.random(n) < 0.1, SHARE, 0.94, 1),
}


@pytest.mark.parametrize("source", SOURCES)
def test_intervals_cover_the_truth(source):
    (draw, bounds, least, most), rng = SOURCES[source], np.random.default_rng(0)
    population = draw(rng, 200_000).astype(float)
    truths = {"mean": population.mean(), "iqm": trim_mean(population, 0.25)}
    for seeds in (2, 3, 5, 10, 30):
        samples = [tuple(np.sort(draw(rng, seeds))) for _ in range(400)]
        summaries = {sample: summarize(sample, bounds) for sample in set(samples)}
        for name, truth in truths.items():
            ends = [(summaries[s][f"{name}_low"], summaries[s][f"{name}_high"]) for s in samples]
            given = [(low, high) for low, high in ends if low is not None]
            assert len(given) > 200
            assert least <= np.mean([low <= truth <= high for low, high in given]) <= most
            assert all(bounds[0] <= low < high <= bounds[1] for low, high in given)


@pytest.mark.parametrize(("solved", "seeds"), [(0, 3), (3, 3), (7, 10), (900, 3000)])
def test_a_share_of_solved_runs_gets_the_exact_binomial_interval(solved, seeds):
    summary = summarize([True] * solved + [False] * (seeds - solved), SHARE)
    exact = binomtest(solved, seeds).proportion_ci()
    assert (summary["mean_low"], summary["mean_high"]) == pytest.approx(tuple(exact), abs=1e-9)


@pytest.mark.parametrize(
    ("values", "bounds"), [([0.7], SHARE), ([0.7] * 3, SHARE), ([2] * 6, ANY), ([1, 1], (1, 1))]
)
def test_too_little_evidence_gives_no_interval(values, bounds):
    summary = summarize(values, bounds)
    assert {summary[f"{name}_{end}"] for name in ("mean", "iqm") for end in ("low", "high")} == {
        None
    }


@pytest.mark.parametrize(
    ("plan", "worst_score"),
    [
        ({"env": SIGNAL}, 0),
        (
            {
                "env": NAVIGATION,
                "options": {"max_cycles": 5, "physics": "compiled", "crowding_penalty": 3},
                "settings": {"population": 4, "validation_trials": 4},
            },
            0.5 + 4 * 0.125 - 3 * 2 * 0.5,
        ),
    ],
)
def test_a_sweep_keeps_each_interval_within_its_metric(plan, worst_score, tmp_path):
    summary = agents.sweep(plan | {"generations": 2, "seeds": 2}, tmp_path, jobs=1).summary
    limits = {"solved": SHARE, "test_solved": SHARE, "generations_run": (1, 2)}
    for row in summary:
        others = (worst_score, 1) if row["metric"].endswith("_score") else (-1, np.inf)
        least, most = limits.get(row["metric"], others)
        if row["mean_low"] is not None:
            assert least <= row["mean_low"] <= row["mean"] <= row["mean_high"] <= most
    assert sum(row["mean_low"] is not None for row in summary) >= 2
