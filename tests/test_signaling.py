import gymnasium
import numpy as np
import pettingzoo
import pytest
from games import CHANNEL_SETTINGS, REFERENTIAL, SIGNAL, over
from scipy import stats

import agents
import comm_envs
from comm_envs import analysis


def last_reward(guess, concept, **options):
    env = pettingzoo.make("parallel", SIGNAL, **options)
    env.reset(options={"concept": concept})
    rewards = []
    while env.agents:
        rewards.append(env.step({"sender_0": [0], "receiver_0": guess})[1]["sender_0"])
    assert rewards[:-1] == [0] * 9
    return rewards[-1]


@pytest.mark.parametrize(
    ("guess", "concept", "reward"),
    [
        (0.5, 0, 0),
        (1.5, 2, 0),
        (2.5, 2, 0),
        (2.51, 2, -1),
        (-0.6, 0, -1),
        (4.6, 4, -1),
        (np.inf, 4, -1),
    ],
)
def test_regression_rounds_half_to_even_and_never_clips_into_range(guess, concept, reward):
    assert last_reward([guess], concept) == reward


def test_discrete_and_box_actions_agree():
    """In PettingZoo 1144, discrete and continuous actions moved agents in other directions."""
    for guess in range(5):
        scores = np.where(np.arange(5) >= guess, 0.9, 0.1)  # the first maximum counts
        as_box = last_reward(scores, 3, decoding="classification", continuous_actions=True)
        assert as_box == last_reward(guess, 3, decoding="classification") == (guess == 3) - 1


@pytest.mark.parametrize(
    ("amplitude", "heard"), [("limited", [1, 0, 0.25]), ("unlimited", [50, -3, 0.25])]
)
def test_observations_are_laid_out_as_documented(amplitude, heard):
    """In PettingZoo 1207, observations were not laid out as the documentation said."""
    bound = {"max_amplitude": 50} if amplitude == "unlimited" else {}
    env = pettingzoo.make("parallel", SIGNAL, amplitude=amplitude, **bound)
    seen, _ = env.reset(options={"concept": 3})
    assert (seen["sender_0"], seen["receiver_0"]) == (np.float32(0.6), 0)
    for sent, expected in zip((560, -3, 0.25), heard, strict=True):
        assert env.step({"sender_0": [sent], "receiver_0": [0]})[0]["receiver_0"] == expected


def test_objects_are_the_authors():
    seen = comm_envs.make_batch(REFERENTIAL, 8, objects=8).reset(starts={"concept": np.arange(8)})
    rows = ["".join(str(int(bit)) for bit in row) for row in seen["sender"][:, 0]]
    assert " ".join(rows) == "011 101 110 010 000 111 001 100"


def test_noise_is_gaussian_fresh_and_added_after_the_limit():
    env = comm_envs.make_batch(SIGNAL, 200_000, amplitude="limited", noise=0.5)
    env.reset(1)
    loud = {"sender": np.full((200_000, 1, 1), 9.0), "receiver": np.zeros((200_000, 1, 1))}
    draws = np.array(
        [(env.step(loud).observations["receiver"].ravel() - 1) / 0.5 for _ in range(10)]
    )
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    assert (np.abs(draws) > 3.7).mean() == pytest.approx(2 * stats.norm.sf(3.7), rel=0.15)
    assert np.abs(np.corrcoef([*draws[:, 1:], draws[0, :-1]]) - np.eye(11)).max() < 0.01


def test_episodes_draw_evenly_from_the_chosen_concepts():
    env = comm_envs.make_batch(SIGNAL, 9000, vocabulary_size=10, concepts=[7, 0, 2])
    env.reset(0)
    concepts, counts = np.unique(env.concepts, return_counts=True)
    assert concepts.tolist() == [0, 2, 7]
    assert stats.chisquare(counts).pvalue > 0.01


def test_shuffled_candidates_are_distinct_and_never_held_out():
    env = comm_envs.make_batch(REFERENTIAL, 6000, objects=8, shuffle=True, concepts=range(6))
    seen = env.reset(0)
    candidates = seen["receiver"][:, 0, 1:].reshape(-1, 3, 3)
    assert np.array_equal(candidates[np.arange(6000), env.answers], seen["sender"][:, 0])
    codes = np.sort(candidates @ [4, 2, 1])
    assert np.diff(codes).all()
    assert not np.isin(codes, [0b001, 0b100]).any()
    assert stats.chisquare(np.bincount(env.answers)).pvalue > 0.01


@over(CHANNEL_SETTINGS[:-1])
def test_nothing_but_the_channel_tells_the_receiver_the_concept(game, options):
    """With the sender's actions fixed, all that the receiver gets is the same for each concept."""
    env, histories = gymnasium.make(game, partner="random", **options), []
    for concept in range(3):
        history = [env.reset(seed=0, options={"concept": concept})]
        env.action_space.seed(0)
        while len(history) < env.unwrapped.batch.config.window:
            history.append(env.step(env.action_space.sample()))
        histories.append(repr(history))
    assert len(set(histories)) == 1


@over(CHANNEL_SETTINGS)
def test_the_scripted_pair_succeeds_and_falls_to_chance_when_cut(game, options):
    report = comm_envs.evaluate(game, "scripted", 3000, **options | {"noise": 0})
    config = comm_envs.make_batch(game, 1, **options).config
    scores = [each["score"]["mean"] for each in report["conditions"].values()]
    assert scores[0] == 1
    assert scores[1:] == pytest.approx(
        [1 / min(config.answers, len(config.pool.trained))] * len(scores[1:]), abs=0.03
    )


def authors_team(pair):
    is_signal = pair["game"] == "signal"
    options = {"vocabulary_size" if is_signal else "objects": pair["size"]}
    options |= {name: pair[name] for name in ("decoding", "amplitude")}
    answers = pair["size"] if pair["decoding"] == "classification" else 1
    networks = {
        role: agents.Network(
            inputs=inputs,
            outputs=outputs,
            neurons=pair[role]["nodes"],
            connections=[
                {key: link[key] for key in ("source", "target", "weight")}
                for link in pair[role]["connections"]
                if link["enabled"]
            ],
        )
        for role, inputs, outputs in (
            ("sender", 1 if is_signal else 3, 1),
            ("receiver", 1, answers),
        )
    }
    return agents.Team(SIGNAL if is_signal else REFERENTIAL, networks, options)


def test_all_of_the_authors_pairs_decode_every_concept(authors_pairs):
    assert len(authors_pairs) == 160
    for pair in authors_pairs:
        team = authors_team(pair)
        env = pettingzoo.make("parallel", team.env_id, **team.options)
        for concept in range(pair["size"]):
            observations, _ = env.reset(options={"concept": concept})
            team.reset()
            while env.agents:
                observations, *_, infos = env.step(team.act(observations))
            assert infos["receiver_0"]["success"], (pair["run"], concept)


def test_the_authors_recorded_signals_match(authors_pairs):
    recorded = [pair for pair in authors_pairs if "recorded_signals" in pair]
    assert len(recorded) == 60
    for pair in recorded:
        team, expected = authors_team(pair), np.array(pair["recorded_signals"])
        signals = analysis.concept_signals(team.env_id, team, **team.options)[..., 0]
        assert np.abs(signals - expected).max() <= 1e-6 * np.abs(expected).max()
