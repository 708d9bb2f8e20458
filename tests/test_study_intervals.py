"""A sweep's intervals used to cover 74% with three seeds, and had no width with one."""

import numpy as np
import pytest
from games import NAVIGATION, SIGNAL
from scipy.stats import binomtest, trim_mean

import agents
from agents.studies.statistics import summarize

SHARE = (0, 1)
SOURCES = {
    "normal": (lambda rng, n: rng.normal(0.5, 0.15, n).clip(0, 1), SHARE),
    "skewed": (lambda rng, n: rng.beta(0.5, 4, n), SHARE),
    "rare failure": (lambda rng, n: rng.normal(0.9, 0.01, n) * (rng.random(n) > 0.1), SHARE),
    "fair coin": (lambda rng, n: rng.random(n) < 0.5, SHARE),
    "rare success": (lambda rng, n: rng.random(n) < 0.1, SHARE),
    "unbounded normal": (lambda rng, n: rng.normal(size=n), None),
    "unbounded lognormal": (lambda rng, n: rng.lognormal(size=n), None),
}


@pytest.mark.parametrize("source", SOURCES)
def test_intervals_cover_the_truth(source):
    (draw, bounds), rng = SOURCES[source], np.random.default_rng(0)
    population = draw(rng, 200_000).astype(float)
    truths = {"mean": population.mean(), "iqm": trim_mean(population, 0.25)}
    for seeds in (2, 3, 5, 10, 30) if bounds else (5, 10, 30):
        summaries = [summarize(draw(rng, seeds), bounds) for _ in range(250)]
        for name, truth in truths.items():
            ends = [(each[f"{name}_low"], each[f"{name}_high"]) for each in summaries]
            given = [(low, high) for low, high in ends if low is not None]
            assert len(given) > 150
            assert np.mean([low <= truth <= high for low, high in given]) >= 0.94, (seeds, name)
            assert all(low < high for low, high in given)
            assert not bounds or all(low >= 0 and high <= 1 for low, high in given)


@pytest.mark.parametrize(("solved", "seeds"), [(0, 3), (3, 3), (7, 10), (900, 3000)])
def test_a_share_of_solved_runs_gets_the_exact_binomial_interval(solved, seeds):
    summary = summarize([True] * solved + [False] * (seeds - solved), SHARE)
    exact = binomtest(solved, seeds).proportion_ci()
    assert (summary["mean_low"], summary["mean_high"]) == pytest.approx(tuple(exact), abs=0.012)


@pytest.mark.parametrize(
    ("values", "bounds"), [([0.7], SHARE), ([1, 5, 9], None), ([2] * 6, None), ([1, 1], (1, 1))]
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
        least, most = limits.get(row["metric"], (worst_score, 1))
        assert least <= row["mean_low"] <= row["mean"] <= row["mean_high"] <= most
        # Two seeds cannot rule out that most runs end at either bound.
        assert row["mean_high"] - row["mean_low"] > 0.8 * (most - least)
