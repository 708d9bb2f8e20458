import itertools

import numpy as np
import pettingzoo
import pytest
from games import DIALOGUE
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import agents
import comm_envs
from comm_envs import UsageError, analysis
from comm_envs.games.dialogue.bounds import one_way_ceiling

SMALL = {"attributes": 2, "asked": 1, "rounds": 1, "held_out": 0}
CUT = ["deafened questioner to answerer", "shuffled questioner to answerer"]


def config_of(**options):
    return comm_envs.make_batch(DIALOGUE, 1, **options).config


def test_turns_alternate_and_speech_out_of_turn_is_lost():
    env = pettingzoo.make("parallel", DIALOGUE)
    seen, _ = env.reset(options={"object": 1 * 16 + 2 * 4 + 3, "wanted": [2, 0]})
    assert [env.action_space(a) for a in env.agents] == [MultiDiscrete([3, 4, 4]), Discrete(4)]
    assert seen["questioner_0"].tolist() == [0, 0, 1, 1, 0, 0] + [0] * 4
    assert seen["answerer_0"].tolist() == np.eye(4)[[1, 2, 3]].ravel().tolist() + [0] * 3
    heard, rewards = [], []
    for question, answer in [(2, 0), (0, 3), (1, 0), (0, 1), (2, 2)]:
        seen, paid, *_, infos = env.step({"questioner_0": [question, 3, 0], "answerer_0": answer})
        parts = seen["answerer_0"][12:], seen["questioner_0"][6:]
        heard.append([part.nonzero()[0].tolist() for part in parts])
        rewards.append(paid["answerer_0"])
    assert heard == [[[2], []], [[], [3]], [[1], []], [[], [1]], [[], []]]
    assert (rewards, infos["questioner_0"]["success"], env.agents) == ([0] * 4 + [0.5], False, [])


def test_real_channels_are_clipped_and_noisy_only_in_their_turn():
    env = comm_envs.make_batch(DIALOGUE, 20_000, question_alphabet="none", noise=0.2)
    assert isinstance(env.roles["questioner"].action_space, Box)
    env.reset(0)
    env.actions["questioner"][..., 0] = 7
    seen = env.advance().observations
    assert stats.kstest(seen["answerer"][:, 0, -1], stats.norm(1, 0.2).cdf).pvalue > 0.01
    assert not seen["questioner"][..., 6:].any()


def test_tasks_are_drawn_evenly():
    env = comm_envs.make_batch(DIALOGUE, 24_000, attributes=4, asked=3)
    env.reset(0)
    tasks, counts = np.unique(env.wanted, axis=0, return_counts=True)
    assert tasks.tolist() == [list(each) for each in itertools.permutations(range(4), 3)]
    assert stats.chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize(
    "options",
    [
        {},
        SMALL,
        {"question_alphabet": None, "answer_alphabet": None},
        {"attributes": 5, "values": 6, "asked": 3, "rounds": 4}
        | {"question_alphabet": 5, "answer_alphabet": 6},
        {"objects": [["red", "big"], ["red", "small"], ["blue", "big"], ["tan", "big"]]},
    ],
)
def test_the_scripted_dialogue_is_always_right(options):
    report = comm_envs.evaluate(DIALOGUE, "scripted", conditions=[], **options)
    assert report["accuracy"] == 1
    assert report.get("held_out_accuracy") in (1, None)


def best_one_way_accuracy(config):
    """By trying every way to give each object one of the messages."""
    codes, shares = config.world.codes[config.pool.trained], config.pool.shares
    messages = config.answer_alphabet**config.rounds
    senders = np.array(list(itertools.product(range(messages), repeat=len(codes))))
    tasks, right = list(itertools.permutations(range(codes.shape[1]), config.asked)), 0
    for task, message in itertools.product(tasks, range(messages)):
        guesses = np.unique(codes[:, task], axis=0)
        earned = (codes[:, None, task] == guesses).all(-1) * shares[:, None]
        right += ((senders == message) @ earned).max(1)
    return right.max() / len(tasks)


@pytest.mark.parametrize(
    ("options", "is_reached"),
    [
        ({"values": 3, "answer_alphabet": 3}, True),
        ({"values": 4, "answer_alphabet": 2}, False),
        ({"attributes": 3, "values": 2, "asked": 2, "answer_alphabet": 2, "rounds": 2}, True),
        ({"attributes": 3, "values": 2, "asked": 2, "answer_alphabet": 3}, False),
        ({"values": 3, "asked": 2, "answer_alphabet": 3, "prior": "zipf"}, True),
        ({"values": 3, "answer_alphabet": 3, "prior": "zipf", "held_out": 0.25}, False),
    ],
)
def test_no_one_way_code_passes_the_ceiling(options, is_reached):
    config = config_of(**SMALL | options)
    best, ceiling = best_one_way_accuracy(config), one_way_ceiling(config)
    assert best <= ceiling + 1e-9
    assert not is_reached or best == pytest.approx(ceiling)


@pytest.mark.parametrize(("options", "ceiling"), [({"held_out": 0}, 0.5), (SMALL, 0.625)])
def test_without_questions_teams_stay_under_the_ceiling(options, ceiling):
    assert one_way_ceiling(config_of(**options)) == pytest.approx(ceiling)
    assert comm_envs.evaluate(DIALOGUE, "one-way", **options)["accuracy"] == ceiling
    conditions = comm_envs.evaluate(DIALOGUE, "scripted", 8000, 0, CUT, **options)["conditions"]
    assert max(conditions[name]["score"]["low"] for name in CUT) <= ceiling


@given(st.integers(0, 1000), st.booleans())
def test_chance_is_the_best_that_a_deaf_questioner_can_do(split_seed, held_out):
    env = comm_envs.make_batch(DIALOGUE, 1, split_seed=split_seed)
    starts = env.held_out_starts() if held_out else env.test_starts()
    codes, right = env.config.world.codes[starts["object"]].tolist(), {}
    for values, task in zip(codes, map(tuple, starts["wanted"].tolist()), strict=True):
        right.setdefault(task, []).append(tuple(values[each] for each in task))
    best = sum(max(map(own.count, own)) for own in right.values())
    assert env.chance(held_out) == pytest.approx(best / len(codes))


def test_the_analysis_reads_the_scripted_words():
    lexicon = analysis.measure(DIALOGUE, "scripted", held_out=0)["lexicon"]
    assert len(lexicon["answers"]) == 24
    for row in lexicon["answers"]:
        assert row["means"] == f"attribute {row['question']} = {row['answer']}"
    for row in lexicon["questions"]:
        assert row["its answer tells of"] == f"attribute {row['question']} (2.00 bits)"


def test_random_words_mean_nothing():
    lexicon = analysis.measure(DIALOGUE, "random")["lexicon"]
    assert {row["means"] for row in lexicon["answers"]} == {""}
    assert {row["its answer tells of"] for row in lexicon["questions"]} == {""}


def test_the_pretrained_pair_needs_its_questions():
    pytest.importorskip("torch")
    report = agents.load("dialogue").evaluate(conditions=CUT)
    assert report["held_out_accuracy"] == 1
    ceiling = one_way_ceiling(config_of())
    assert max(report["conditions"][name]["score"]["mean"] for name in CUT) < ceiling


def test_bad_tasks_are_refused():
    with pytest.raises(UsageError, match="above the 3 attributes"):
        config_of(asked=4)
    for wanted, cause in (([1, 1], "twice"), ([0, 3], "from 0 to 2"), ([0], "shape")):
        with pytest.raises(UsageError, match=cause):
            comm_envs.make_batch(DIALOGUE, 3).reset(starts={"wanted": wanted})
