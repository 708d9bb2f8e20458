import itertools
import time
import tracemalloc

import numpy as np
import pettingzoo
import pytest
from games import ATTRIBUTE
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import agents
import comm_envs
from comm_envs import UsageError, analysis


def episode(symbols, guess, start=38, **options):
    """What the receiver observed after each step, and the rewards."""
    env = pettingzoo.make("parallel", ATTRIBUTE, **options)
    env.reset(seed=0, options={"object": start})
    heard, rewards = [], []
    for symbol in symbols:
        seen, paid, *_, infos = env.step({"sender_0": symbol, "receiver_0": guess})
        heard.append(int(seen["receiver_0"].argmax()) if seen["receiver_0"].any() else None)
        rewards.append(paid["sender_0"])
    assert not env.agents
    return heard, rewards, infos["receiver_0"]["success"]


def test_the_spaces_and_the_object_are_as_documented():
    env = pettingzoo.make("parallel", ATTRIBUTE)
    seen, _ = env.reset(options={"object": 1 * 25 + 2 * 5 + 3})
    assert seen["sender_0"].reshape(3, 5).tolist() == np.eye(5)[[1, 2, 3]].tolist()
    assert [env.action_space(each) for each in env.agents] == [Discrete(10), MultiDiscrete([5] * 3)]
    assert env.observation_space("receiver_0") == Box(0, 1, (10,))


def test_every_symbol_is_heard_and_the_reward_is_the_share_right():
    assert episode([7, 0, 3, 9, 5], [1, 2, 3]) == ([7, 0, 3, 9, None], [0, 0, 0, 0, 1], True)
    assert episode([7, 5], [1, 0, 3], message_length=1) == ([7, None], [0, 2 / 3], False)


def test_a_stop_is_heard_and_paid_for_and_then_there_is_silence():
    played = episode([7, 0, 3, 9, 5], [1, 2, 3], stop_symbol=True, length_cost=0.125)
    assert played == ([7, 0, None, None, None], [-0.125, -0.125, 0, 0, 1], True)


def test_noise_replaces_that_share_of_symbols_evenly():
    env = comm_envs.make_batch(ATTRIBUTE, 50_000, noise=0.3)
    env.reset(0)
    env.actions["sender"][:] = 4
    counts = env.advance().observations["receiver"].sum((0, 1), float)
    assert stats.chisquare(counts, 50_000 * (0.03 + 0.7 * np.eye(10)[4])).pvalue > 0.01


def test_full_noise_hides_even_the_length():
    def heard(symbol):
        env = comm_envs.make_batch(ATTRIBUTE, 500, noise=1, stop_symbol=True, alphabet=3)
        env.reset(0)
        env.actions["sender"][:] = symbol
        return np.array([env.advance().observations["receiver"].copy() for _ in range(5)])

    assert np.array_equal(heard(0), heard(2))


@pytest.mark.parametrize("prior", ["uniform", "zipf", list(range(1, 10))])
def test_episodes_follow_the_prior_and_never_show_a_held_out_object(prior):
    options = {"attributes": 2, "values": 3, "held_out": [[0, 1], [2, 2]], "prior": prior}
    env = comm_envs.make_batch(ATTRIBUTE, 40_000, **options)
    env.reset(0)
    counts = np.bincount(env.objects, minlength=9)
    weights = {"uniform": np.ones(9), "zipf": 1 / np.arange(1, 10)}.get(
        str(prior), np.arange(1, 10)
    )
    kept = [0, 2, 3, 4, 5, 6, 7]
    assert counts[[1, 8]].tolist() == [0, 0]
    assert stats.chisquare(counts[kept], 40_000 * weights[kept] / weights[kept].sum()).pvalue > 0.01


@given(
    attributes=st.integers(2, 4),
    values=st.integers(3, 6),
    share=st.floats(0.05, 0.4),
    seed=st.integers(0, 99),
)
def test_a_drawn_split_keeps_every_value_in_training(attributes, values, share, seed):
    options = {"attributes": attributes, "values": values, "held_out": share, "split_seed": seed}
    config = comm_envs.make_batch(ATTRIBUTE, 1, **options).config
    assert len(config.pool.held_out) == round(share * values**attributes)
    assert all(len(set(column)) == values for column in config.world.codes[config.pool.trained].T)


class Timing:
    """The sender stops after as many symbols as the object says, and the receiver counts steps."""

    def reset(self, mask):
        self.step = -1

    def act(self, observations):
        self.step += 1
        first = observations["sender"][..., :3].argmax(-1, keepdims=True)
        return {
            "sender": 1 * (self.step < first),
            "receiver": 0 * first + min(max(self.step - 1, 0), 2),
        }


@pytest.mark.parametrize("prior", ["uniform", "zipf"])
@pytest.mark.parametrize("team", ["compositional", "holistic", "random"])
def test_no_team_beats_the_prior_with_the_channel_cut(team, prior):
    report = comm_envs.evaluate(ATTRIBUTE, team, 5000, prior=prior, stop_symbol=team == "holistic")
    for scores in (report, report["held_out"]):
        assert (scores["accuracy"] == 1) == (team != "random")
        for name, each in scores["conditions"].items():
            assert name == "intact" or each["score"]["low"] <= scores["chance"] + 0.003


def test_the_end_of_a_message_tells_a_deaf_receiver_nothing():
    report = comm_envs.evaluate(ATTRIBUTE, Timing(), attributes=1, values=3, stop_symbol=True)
    assert report["conditions"]["deafened"]["score"]["mean"] == pytest.approx(1 / 3)


def test_the_scripted_codes_have_their_known_measures():
    composed, named = (analysis.measure(ATTRIBUTE, team) for team in ("compositional", "holistic"))
    assert composed["measures"]["positional_disentanglement"] == pytest.approx(1)
    for name in ("positional_disentanglement", "topographic_similarity"):
        assert named["corpus"][name]["value"] == pytest.approx(
            named["corpus"][name]["shuffled"], abs=0.03
        )
    for found in (composed["measures"], named["measures"]):
        assert found["mutual_information"] == pytest.approx(np.log2(113))
        assert found["message_entropy"] == pytest.approx(np.log2(125))
    noise = analysis.measure(ATTRIBUTE, "random")["measures"]
    assert (noise["mutual_information"], noise["positional_disentanglement"]) == (0, None)


def test_the_shortest_code_has_the_best_possible_length():
    options = {"attributes": 1, "values": 1000, "alphabet": 40, "message_length": 30}
    report = analysis.measure(ATTRIBUTE, "holistic", 300, prior="zipf", stop_symbol=True, **options)
    assert report["accuracy"] == 1
    assert report["measures"]["mean_symbols_sent"] == pytest.approx(2.29, abs=0.005)
    assert report["measures"]["length_frequency_correlation"] < -0.3


def test_cross_play_tells_shared_codes_from_private_ones():
    scores = analysis.cross_play(ATTRIBUTE, ["compositional", "holistic", "compositional"])
    assert (scores == 1).tolist() == [
        [True, False, True],
        [False, True, False],
        [True, False, True],
    ]
    assert scores[0, 1] < 0.05


def test_a_million_objects_start_quickly_and_are_held_once():
    comm_envs.rollout(comm_envs.make_batch(ATTRIBUTE, 1), "compositional")  # compiles
    options, started = {"attributes": 6, "values": 10, "message_length": 6}, time.process_time()
    comm_envs.make_batch(ATTRIBUTE, 1, **options).reset()
    assert time.process_time() - started < 5
    tracemalloc.start()
    request = {"env": ATTRIBUTE, "options": options, "settings": {"population": 4, "hidden": 1}}
    run = agents.Run(request)
    run.step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 10**6
    assert len(repr(run.spec) + run.team().as_json()) < 10**6


def test_evolution_learns_a_small_language():
    options = {"attributes": 2, "values": 2, "message_length": 2, "alphabet": 3}
    run = agents.Run({"env": ATTRIBUTE, "algorithm": "ga", "options": options, "generations": 300})
    while not run.finished:
        run.step()
    assert run.summary()["solved"]
    assert sorted(
        map(tuple, analysis.team_corpus(ATTRIBUTE, run.team(), **options).meanings)
    ) == list(itertools.product(range(2), repeat=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": 7, "values": 10}, "over 1,000,000 objects"),
        ({"prior": "zipff"}, "did you mean 'zipf'"),
        ({"prior": [1, 2]}, "2 weights, for 125 objects"),
        ({"prior": [0] * 125}, "above 0"),
        ({"held_out": 1}, "share below 1"),
        ({"held_out": 0.99}, "every value of every attribute"),
        ({"held_out": [[0, 0, 5]]}, "no object has the value '5'"),
        ({"held_out": [[0, 0]]}, "each of the 3 attributes"),
        ({"held_out": 0, "split_seed": 1}, "no effect"),
        ({"objects": [[0, 1], [1, 0]], "held_out": [[1, 1]]}, "there is no object"),
        ({"objects": [[0, 1], [1, 0]], "values": 2}, "no effect"),
    ],
)
def test_bad_worlds_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        comm_envs.make_batch(ATTRIBUTE, 1, **options)
