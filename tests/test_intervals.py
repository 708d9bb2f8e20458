"""Intervals cover the truth 95% of the time, and exact figures have none."""

import numpy as np
import pytest
from games import NAVIGATION, SIGNAL
from scipy import stats
from test_nulls_and_ceilings import Mute, Unseeded

import comm_envs
from comm_envs.evaluation.intervals import mean_interval, share_interval, share_loss_interval

every_count = pytest.mark.parametrize("count", [24, 100, 2000])


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for _, low, high in intervals])


@every_count
def test_shares_are_covered(count):
    rng = np.random.default_rng(0)
    found = [
        coverage(map(share_interval, rng.random((500, count)) < share), share)
        for share in (0.01, 0.1, 0.2, 0.5, 0.8, 0.97)
    ]
    assert min(found) > 0.91
    assert 0.94 < np.mean(found) < 0.97


@every_count
@pytest.mark.parametrize(("lost", "gained"), [(0.8, 0), (0.02, 0), (0.3, 0.2), (0.98, 0), (0, 0)])
def test_losses_of_shares_are_covered_and_possible(count, lost, gained):
    draws = np.random.default_rng(0).random((1000, count))
    intervals = [share_loss_interval(row < lost, row > 1 - gained) for row in draws]
    assert coverage(intervals, lost - gained) > 0.925
    assert np.abs(intervals).max() <= 1


@every_count
def test_robots_scores_and_their_losses_are_covered(count):
    env = comm_envs.make_batch(NAVIGATION, 5000)
    intact = comm_envs.rollout(env, "protocol", 0).scores
    deaf = comm_envs.rollout(env, comm_envs.Deafened(env, "protocol"), 0).scores
    for population in (intact, intact - deaf):
        samples = np.random.default_rng(0).choice(population, (1000, count))
        assert 0.925 < coverage(map(mean_interval, samples), population.mean()) < 0.97


def test_an_evaluation_covers_the_computed_accuracy():
    truth = 1 - 1.6 * stats.norm.sf(0.5 * 10 / (3 * 1.5))  # nine noisy samples, divided by ten
    truth_cut, noisy = 0.2, {"noise": 1.5}

    class Summing:
        def reset(self, mask):
            self.total = 0

        def act(self, observations):
            self.total = self.total + observations["receiver"]
            return {
                "sender": observations["sender"] * 50 / 9,
                "receiver": (self.total / 10).clip(0, 4),
            }

    reports = [
        comm_envs.evaluate(SIGNAL, Summing(), 50, seed, ["shuffled"], **noisy)["conditions"]
        for seed in range(200)
    ]
    for condition, figure, expected in (
        ("intact", "score", truth),
        ("shuffled", "score", truth_cut),
        ("shuffled", "loss", truth - truth_cut),
    ):
        assert coverage([each[condition][figure].values() for each in reports], expected) > 0.91


@pytest.mark.parametrize("episodes", [5, 1000])
def test_a_game_with_nothing_random_gets_exact_figures(episodes):
    report = comm_envs.evaluate(SIGNAL, "scripted", episodes)
    cut, shuffled = report["conditions"]["deafened"], report["conditions"]["shuffled"]
    assert report["exact"]
    assert (set(cut["score"].values()), set(cut["loss"].values())) == ({0.2}, {0.8})
    assert 0 <= shuffled["loss"]["low"] < shuffled["loss"]["high"] <= 1


@pytest.mark.parametrize(
    ("policy", "options"), [("random", {}), (Unseeded(), {}), (Mute(), {"noise": 0.1})]
)
def test_luck_in_the_game_or_the_policy_keeps_the_intervals(policy, options):
    report = comm_envs.evaluate(SIGNAL, policy, 5, **options)
    assert not report["exact"]
    assert all(
        each["score"]["low"] < each["score"]["high"] for each in report["conditions"].values()
    )


def test_bounds_stay_possible_with_two_episodes():
    for seed in range(5):
        report = comm_envs.evaluate(NAVIGATION, "protocol", 2, seed, physics="compiled")
        assert max(each["score"]["high"] for each in report["conditions"].values()) <= 1


def test_the_command_calls_exact_figures_exact(cli):
    out = cli("evaluate", SIGNAL, "--set", "concepts=0,1,2")[1]
    assert "66.7% (exact)" in out
    assert "Held out: accuracy 100.0% on every case (compiled); chance is 50.0%" in out


@pytest.mark.parametrize("values", [[1.0], [1, np.nan], [[1, 2], [3, 4]]])
def test_no_interval_comes_from_too_little(values):
    with pytest.raises(comm_envs.UsageError, match="at least two finite"):
        mean_interval(values)
