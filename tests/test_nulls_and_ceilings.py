"""Every score and measure is chance or zero without communication, and full with a perfect code."""

import itertools
import math

import numpy as np
import pytest
from games import NAVIGATION, REFERENTIAL, SIGNAL
from scipy import stats
from scipy.spatial.distance import pdist

import agents
import comm_envs
from comm_envs import UsageError, analysis
from comm_envs.analysis import topography

every_size = pytest.mark.parametrize("size", [24, 60, 600, 12_000])


class Mute:
    def __init__(self, guess=0):
        self.guess = guess

    def reset(self, mask):
        pass

    def act(self, observations):
        silence = np.zeros((len(observations["sender"]), 1, 1))
        return {"sender": silence, "receiver": silence + self.pick(observations["receiver"])}

    def pick(self, seen):
        return self.guess


class Unseeded(Mute):
    """Draws its speech and its guesses, and does not say so with a `seed` method."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def act(self, observations):
        shape = (len(observations["sender"]), 1, 1)
        return {"sender": self.rng.random(shape), "receiver": self.rng.integers(5, size=shape)}


class BestGuesser(Mute):
    """Has learned by heart which place is most often right for each row of candidates."""

    def __init__(self, cases, **options):
        env = comm_envs.make_batch(REFERENTIAL, 60_000, **options)
        seen = env.reset(1, starts={"concept": np.resize(cases, 60_000)})["receiver"]
        self.counts = np.zeros((2 ** (seen.shape[2] - 1), env.config.candidates))
        np.add.at(self.counts, (self.row(seen), env.answers), 1)

    def row(self, seen):
        return (seen[:, 0, 1:] @ 2 ** np.arange(seen.shape[2] - 1)).astype(int)

    def pick(self, seen):
        return self.counts[self.row(seen)].argmax(1)[:, None, None]


@pytest.mark.parametrize(
    ("trained", "candidates", "chance"),
    [(6, 3, 1 / 2), (5, 3, 1 / 3), (4, 2, 1 / 2), (5, 4, 1 / 3)],
)
def test_no_silent_team_beats_chance_on_held_out_objects(trained, candidates, chance):
    options = {"objects": 8, "shuffle": True, "concepts": range(trained), "candidates": candidates}
    cheat = BestGuesser(np.arange(trained, 8), **options)
    held_out = comm_envs.evaluate(REFERENTIAL, cheat, 20_000, conditions=[], **options)["held_out"]
    assert held_out["chance"] == chance == pytest.approx(held_out["accuracy"], abs=0.012)
    report = comm_envs.evaluate(REFERENTIAL, "scripted", 3000, **options)
    assert report["held_out_accuracy"] == 1
    for name, each in report["held_out"]["conditions"].items():
        assert name == "intact" or each["score"]["low"] < chance + 0.01


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_single_held_out_object_gets_no_score(shuffle):
    report = comm_envs.evaluate(REFERENTIAL, Mute(4), concepts=range(4), shuffle=shuffle)
    assert report["held_out_accuracy"] is None
    assert "held out" in report["left_out"]


@pytest.mark.parametrize("episodes", [5, 25, 1000])
def test_shuffled_speech_scores_chance_on_average(episodes):
    scores = [
        comm_envs.evaluate(SIGNAL, "scripted", episodes, seed, ["shuffled"])["conditions"]
        for seed in range(10_000 // max(episodes, 40))
    ]
    mean = np.mean([each["shuffled"]["score"]["mean"] for each in scores])
    assert mean == pytest.approx(0.2, abs=0.025)


@every_size
@pytest.mark.parametrize("states", [2, 4, 12])
def test_mutual_information_is_zero_for_noise_and_full_for_a_code(size, states):
    meant, found = np.arange(size) % states, []
    for seed in range(20 if size < 100 else 1):
        rng = np.random.default_rng(seed)
        noises = (
            rng.integers(3, size=size),
            rng.integers(10, size=(size, 2)),
            rng.integers(5, size=(size, 9)),
            rng.normal(size=(size, 9)),
            rng.random(size).round(2),
            rng.permutation(meant),
        )
        found += [analysis.mutual_information(meant, noise) for noise in noises]
    assert np.mean(np.array(found) == 0) > 0.8
    assert np.mean(found) < 0.04
    synonyms = 2 * meant + np.arange(size) // states % 2 * (size >= 4 * states)
    for code in (meant, meant * 0.1, synonyms, np.eye(states)[meant] + 0.001 * noises[3][:, :1]):
        assert analysis.mutual_information(meant, code) == pytest.approx(math.log2(states))


def test_a_tone_that_differs_between_episodes_carries_nothing():
    rng, episodes = np.random.default_rng(0), np.arange(20).repeat(200)
    states = rng.integers(3, size=20).repeat(200) * (np.arange(4000) % 200 > 50)
    tones = rng.random(20).repeat(200)
    assert analysis.mutual_information(states, tones) > 0.5
    assert analysis.mutual_information(states, tones, episodes=episodes) == 0


@pytest.mark.parametrize("size", [36, 400, 6000, 30_000])
@pytest.mark.parametrize("kind", [int, float])
def test_topographic_similarity_is_zero_for_noise_and_one_for_a_relabeling(size, kind):
    rng = np.random.default_rng(0)
    meanings = rng.integers(5, size=(size, 2))
    code = rng.permutation(5)[meanings] if kind is int else meanings[:, ::-1] * 0.3
    distance = None if kind is int else "cityblock"
    assert analysis.topographic_similarity(meanings, code, None, distance) == pytest.approx(1)
    shuffled = analysis.topographic_similarity(meanings, rng.permutation(code))
    assert abs(shuffled) < 0.005 + 4 / size
    assert math.isnan(analysis.topographic_similarity(meanings, code * 0))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("outlier", [1, 1e4])
def test_rounding_neither_makes_nor_breaks_ties(dtype, outlier):
    hundredths, meanings = np.array([*range(9), 100 * outlier])[:, None], np.arange(10)[:, None]
    exact = stats.spearmanr(pdist(meanings), pdist(hundredths)).statistic
    signals = (hundredths / 100).astype(dtype)
    assert analysis.topographic_similarity(meanings, signals) == pytest.approx(exact)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_dense_distances_are_not_taken_for_ties(dtype):
    rng = np.random.default_rng(0)
    meanings = rng.random((1500, 2))
    signals = (100 + meanings + rng.random((1500, 2))).astype(dtype)
    exact = stats.spearmanr(pdist(meanings, "cityblock"), pdist(signals)).statistic
    assert analysis.topographic_similarity(meanings, signals) == pytest.approx(exact, abs=1e-5)


def test_the_interval_of_an_estimated_similarity_covers_the_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    meanings = rng.integers(4, size=(3000, 3))
    messages = np.where(rng.random((3000, 3)) < 0.3, rng.integers(4, size=(3000, 3)), meanings)
    exact = analysis.topographic_similarity(meanings, messages)
    assert exact.low == exact == exact.high
    monkeypatch.setattr(topography, "MAX_EXACT_SYMBOLIC", 0)
    monkeypatch.setattr(topography, "_SUBSET_ROWS", 100)
    found = [analysis.topographic_similarity(meanings, messages, seed=seed) for seed in range(60)]
    assert sum(each.low < exact < each.high for each in found) >= 53


@pytest.mark.parametrize("episodes", [40, 2000])
@pytest.mark.parametrize(
    ("policy", "options"),
    [
        (Mute(), {}),
        (Unseeded(), {}),
        ("random", {}),
        ("random", {"alphabet": 10, "window": 3, "vocabulary_size": 20}),
    ],
)
def test_a_team_without_a_code_gets_zeros_and_no_geometry(policy, options, episodes):
    report = analysis.measure(SIGNAL, policy, episodes, **options)
    found, score = report["measures"], report["conditions"]["intact"]["score"]
    assert found["mutual_information"] == 0
    assert found["positive_listening"] < (0.1 if isinstance(policy, Unseeded) else 1e-9)
    assert (
        found["topographic_similarity"] is found["minimum_distance"] is found["dimension"] is None
    )
    assert score["low"] <= report["chance"] + 1e-9
    assert max(report["noise_curve"].get("ideal", [0])) < report["chance"] + 0.02


@pytest.mark.parametrize("episodes", [40, 5000])
@pytest.mark.parametrize("size", [2, 20])
def test_a_perfect_pair_gets_full_marks(episodes, size):
    report = analysis.measure(SIGNAL, "scripted", episodes, vocabulary_size=size)
    found = report["measures"]
    assert report["accuracy"] == report["noise_curve"]["ideal"][0] == 1
    assert found["mutual_information"] == found["state_entropy"] == pytest.approx(math.log2(size))
    assert found["positive_listening"] == pytest.approx(1 - 1 / size, abs=1 / math.sqrt(episodes))
    assert found["topographic_similarity"] == (None if size == 2 else pytest.approx(1))


@pytest.mark.parametrize("episodes", [24, 200])
@pytest.mark.parametrize("team", ["explorer", "random", "navigation-deaf", "navigation-beacon"])
def test_robots_that_say_nothing_get_no_geometry(team, episodes):
    policy = agents.load(team) if "-" in team else team
    options = getattr(policy, "options", {}) | {"physics": "compiled"}
    found = analysis.measure(NAVIGATION, policy, episodes, **options)["measures"]
    assert found["mutual_information"] == pytest.approx(0, abs=0.002)
    assert found["topographic_similarity"] is found["minimum_distance"] is None
    assert (found["positive_listening"] > 0) == (team == "navigation-beacon")


@pytest.mark.parametrize(
    ("options", "acting"),
    [
        ({"beacon": True}, ["deafened"]),
        ({"hearing_radius": 0}, []),
        ({"n_robots": 1, "n_targets": 1}, []),
    ],
)
def test_an_intervention_acts_or_is_left_out(options, acting):
    options = options | {"physics": "compiled"}
    report = comm_envs.evaluate(NAVIGATION, "protocol", 100, **options)
    assert list(report["conditions"]) == ["intact", *acting]
    assert len(report["left_out"]) == 7 - len(acting)
    assert all(report["conditions"][name]["loss"]["mean"] for name in acting)
    for name in ("shuffled", "held at 0"):
        with pytest.raises(UsageError, match="speech cannot be"):
            comm_envs.evaluate(NAVIGATION, "protocol", conditions=[name], **options)


def test_distances_in_blocks_equal_those_taken_at_once():
    rows = np.random.default_rng(0).normal(size=(3001, 3))
    assert analysis.minimum_distance(rows) == pdist(rows).min()
    assert analysis.minimum_distance(np.ones((30, 2))) == 0
    assert analysis.ideal_accuracy(np.ones((4, 3)), 0.1) == pytest.approx(0.25)


def test_symbols_have_no_order():
    meanings = np.array(list(itertools.product(range(5), repeat=2)))
    for relabeling in ([3, 0, 4, 1, 2], [-7, 10**12, 0, 55_296, 1]):
        messages = np.array(relabeling)[meanings]
        assert analysis.topographic_similarity(meanings, messages) == pytest.approx(1)


@pytest.mark.parametrize("babble", [3, 40])
def test_a_code_is_found_among_values_that_are_noise(babble):
    rng, states = np.random.default_rng(0), np.arange(2000) % 4
    for noise in (rng.random((2000, babble)), rng.integers(4, size=(2000, babble))):
        code = states * (0.1 if noise.dtype.kind == "f" else 1)
        assert analysis.mutual_information(states, np.c_[code, noise]) == pytest.approx(2, abs=0.01)


def test_states_that_never_recur_give_no_figure():
    rng = np.random.default_rng(0)
    for states in (rng.random(1000), rng.integers(1000, size=30)):
        assert math.isnan(analysis.mutual_information(states, rng.random(len(states))))
