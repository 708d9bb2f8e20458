import math

import numpy as np
import pytest
from games import NAVIGATION, REFERENTIAL, SIGNAL
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import comm_envs
from comm_envs import analysis
from comm_envs.evaluation.intervals import mean_interval, share_interval

PULSE = np.array([0, 1, 3, 2, 1.0])


def test_pam_is_one_dimensional_and_orthogonal_signals_are_not():
    assert analysis.constellation(np.outer([0, -1, 2, 5], PULSE)).dimension == 1
    assert (
        analysis.constellation(
            np.outer([1234.5, 9876.1, 7], PULSE / 3).astype(np.float32)
        ).dimension
        == 1
    )
    assert analysis.constellation(np.eye(6)).dimension == 6
    assert analysis.constellation(np.zeros((3, 4))).dimension == 0


@given(rank=st.integers(1, 5), seed=st.integers(0, 1000))
def test_a_constellation_has_the_signals_rank_and_rebuilds_them(rank, seed):
    rng = np.random.default_rng(seed)
    signals = rng.normal(size=(7, rank)) @ rng.normal(size=(rank, 10))
    basis, points = analysis.constellation(signals)
    assert basis @ basis.T == pytest.approx(np.eye(rank))
    assert points @ basis == pytest.approx(signals)


def test_clustering_finds_planted_shapes_and_their_centers():
    shapes = np.array([[0, 1, 1, 1], [0, 1, 0, 1], [0, 0.1, 0.4, 1]])
    waveforms = [shape + 0.01 * step for shape in shapes for step in range(-2, 3)]
    clusters = analysis.cluster(waveforms)
    assert sorted(clusters.central.tolist()) == [2, 7, 12]
    assert clusters.shares == pytest.approx([1 / 3] * 3)
    assert analysis.tsne_map(waveforms).shape == (15, 2)


def test_the_authors_systems_fall_into_four_clusters(authors_pairs):
    systems = [pair["recorded_signals"] for pair in authors_pairs if "recorded_signals" in pair]
    clusters = analysis.cluster(analysis.system_waveforms(systems))
    assert sorted(np.rint(60 * clusters.shares).tolist()) == [8, 13, 15, 24]
    assert sum(analysis.constellation(system).dimension > 2 for system in systems) == 3


def test_mutual_information_has_known_answers():
    states, rng = np.arange(8000) % 4, np.random.default_rng(0)
    assert analysis.mutual_information(states, states * 0.1) == pytest.approx(2)
    assert analysis.mutual_information(states, states // 2) == pytest.approx(1)
    assert analysis.mutual_information(states, np.ones(8000)) == 0
    assert analysis.mutual_information([0, 1, 2, 3], np.eye(4)) == pytest.approx(2)
    noise = rng.normal(size=(8000, 9))
    assert analysis.mutual_information(states, noise) < 0.01
    assert analysis.mutual_information(states, states[:, None] + 0.01 * noise) == pytest.approx(
        2, abs=0.02
    )
    flipped = states % 2 ^ (rng.random(8000) < 0.1)
    assert analysis.mutual_information(states % 2, flipped) == pytest.approx(
        1 - stats.entropy([0.1, 0.9], base=2), abs=0.02
    )


def test_geometry_has_known_answers_and_honors_a_custom_distance():
    """In EGG 251, a user's distance function was not the one that the metric used."""
    meanings = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert analysis.topographic_similarity(meanings, np.multiply(meanings, 7)) == pytest.approx(1)
    assert analysis.topographic_similarity([0, 1, 2], [0.0, 2, 1]) == pytest.approx(-0.5)
    assert math.isnan(analysis.topographic_similarity(meanings, np.eye(4)))

    def backwards(one, other):
        return 9 - np.abs(one - other).sum()

    assert analysis.topographic_similarity(
        meanings, meanings, signal_distance=backwards
    ) == pytest.approx(-1)
    assert analysis.minimum_distance([[0, 0], [3, 4], [20, 0]]) == 5
    assert analysis.minimum_distance([[0, 0], [3, 4], [20, 0]], "chebyshev") == 4


@pytest.mark.parametrize(("sigma", "expected"), [(0, 1), (0.2, 0.938), (0.5, 0.616), (1, 0.421)])
def test_the_ideal_receiver_of_evenly_spaced_levels(sigma, expected):
    signals = np.outer(np.linspace(0, 1, 5), np.ones(8))
    assert analysis.ideal_accuracy(signals, sigma, 100_000) == pytest.approx(expected, abs=0.005)


def test_the_scripted_pair_is_its_own_ideal_receiver():
    curve = analysis.noise_curve(SIGNAL, "scripted", [0.2, 0.5], 20_000, amplitude="limited")
    assert curve["accuracy"] == pytest.approx(curve["ideal"], abs=0.015)


class Ignored:
    """Signals the concept to a receiver that always answers 0."""

    def reset(self, mask):
        pass

    def act(self, observations):
        return {"sender": observations["sender"], "receiver": 0 * observations["receiver"]}


def test_signaling_is_told_from_listening():
    ignored, heeded, babble = (
        analysis.measure(SIGNAL, p)["measures"] for p in (Ignored(), "scripted", "random")
    )
    assert (
        ignored["mutual_information"] == heeded["mutual_information"] == pytest.approx(math.log2(5))
    )
    assert ignored["positive_listening"] == babble["positive_listening"] == 0
    assert heeded["positive_listening"] == pytest.approx(0.8, abs=0.04)
    assert babble["mutual_information"] < 0.03
    assert (
        heeded["topographic_similarity"],
        heeded["minimum_distance"],
        heeded["dimension"],
    ) == pytest.approx((1, 3, 1))


def test_measures_take_symbols_and_shuffled_objects():
    found = analysis.measure(
        REFERENTIAL, "scripted", objects=8, shuffle=True, alphabet=2, channels=2
    )
    assert (found["accuracy"], found["measures"]["mutual_information"]) == pytest.approx((1, 3))


def test_the_lexicon_recovers_the_designed_protocol():
    found = analysis.measure(NAVIGATION, "protocol", 100, physics="compiled")
    says = {row["situation"]: row["median"] for row in found["lexicon"]["says"]}
    assert (says["searching"], says["on a target with room"], says["on a full target"]) == (
        0,
        1,
        0.5,
    )
    turns = {
        (r["side"], r["level"]): r["turn"]
        for r in found["lexicon"]["responses"]
        if r["listener"] == "searching"
    }
    assert turns["left", 1] > 0.4 > abs(turns["left", 0]) > -0.4 > turns["right", 1]
    assert found["measures"]["mutual_information"] > 0.8
    assert found["measures"]["positive_listening"] > 0.01
    assert analysis.positive_listening(NAVIGATION, "explorer", 20) == 0


def test_intervals_equal_scipys():
    values = np.random.default_rng(0).random(30)
    assert mean_interval(values)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    wilson = stats.binomtest(int((values > 0.3).sum()), 30).proportion_ci(method="wilson")
    assert share_interval(values > 0.3)[1:] == pytest.approx(wilson)


@pytest.mark.parametrize(
    "call",
    [
        lambda: analysis.constellation([[1, np.nan]]),
        lambda: analysis.cluster(np.eye(3)),
        lambda: analysis.minimum_distance([[1, 2], [3]]),
        lambda: analysis.mutual_information([0, 1], [0, 1, 2]),
        lambda: analysis.concept_signals(NAVIGATION, "random"),
    ],
)
def test_bad_arrays_are_refused(call):
    with pytest.raises(comm_envs.UsageError):
        call()
