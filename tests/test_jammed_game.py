import numpy as np
import pytest
from games import JAMMED, SIGNAL
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import agents
import comm_envs
from agents.presets.jamming import JammingPreset
from comm_envs import UsageError, analysis
from comm_envs.games.jamming.attack import breaking_budgets
from comm_envs.games.jamming.language import safe_budget

WINDOW = 6
any_actions = arrays(
    np.float32,
    (WINDOW, 3, 1, 2),
    elements=st.floats(allow_nan=False, width=32) | st.floats(-0.5, 0.5, width=32),
)


def played(sent, jammed, **options):
    """Each role's observations, from the reset on, as [steps, worlds, features]."""
    env = comm_envs.make_batch(JAMMED, 3, window=WINDOW, channels=2, **options)
    steps = [{role: seen.copy() for role, seen in env.reset(0).items()}]
    for sample, jam in zip(sent, jammed, strict=True):
        step = env.step({"sender": sample, "receiver": np.zeros((3, 1, 1)), "jammer": jam})
        steps.append({role: seen.copy() for role, seen in step.observations.items()})
    return {role: np.stack([each[role][:, 0] for each in steps]) for role in env.roles}


@given(any_actions, any_actions, st.sampled_from([0, 1e-3, 0.8, 5]))
def test_no_actions_get_past_the_budget(sent, jammed, budget):
    seen = played(sent, jammed, jam_budget=budget)
    added = seen["receiver"][1:].astype(float) - sent[:, :, 0].clip(0, 1)
    spent = (added**2).sum(-1).cumsum(0)
    assert np.sqrt(spent).max() <= budget + 1e-6
    np.testing.assert_allclose(spent + seen["jammer"][1:, :, -1] ** 2, budget**2, atol=1e-5)


@given(any_actions, any_actions)
def test_what_fits_the_budget_is_added_as_it_is(sent, jammed):
    jammed = jammed.clip(-0.2, 0.2)
    expected = (sent.clip(0, 1) + jammed)[:, :, 0]
    np.testing.assert_allclose(played(sent, jammed)["receiver"][1:], expected, atol=1e-6)


@given(any_actions, any_actions, any_actions, st.integers(0, WINDOW - 1))
def test_the_jammer_learns_of_a_sample_only_after_it_is_sent(sent, other, jammed, step):
    other[:step] = sent[:step]
    seen, seen_otherwise = (played(each, jammed, noise=0.1)["jammer"] for each in (sent, other))
    assert np.array_equal(seen[: step + 1], seen_otherwise[: step + 1])
    assert np.array_equal(seen[1:, :, :2], sent[:, :, 0].clip(0, 1))
    assert seen[0].tolist() == [[0, 0, np.float32(0.8)]] * 3, "whatever the concept"


def test_without_a_budget_it_is_the_signaling_game():
    team, limited = agents.load("signal-classification-limited"), {"noise": 0.3}
    plain = comm_envs.make_batch(SIGNAL, 500, **team.options | limited)
    jammed = comm_envs.make_batch(JAMMED, 500, jam_budget=0, **limited)
    pair = dict.fromkeys(plain.roles, comm_envs.make_policy(plain, team))
    mixed = comm_envs.MixedPolicy(comm_envs.make_policy(jammed, "random"), pair)
    expected = comm_envs.rollout(plain, team, 0).returns
    assert np.array_equal(comm_envs.rollout(jammed, mixed, 0).returns, expected)
    assert np.array_equal(comm_envs.rollout(jammed, mixed, 0, side="jammer").returns, -expected)


@pytest.mark.parametrize(("team", "distance"), [("against", 5**0.5), ("levels", 0.75)])
def test_the_searched_attack_finds_half_the_distance_between_signals(team, distance):
    game = comm_envs.make_batch(JAMMED, 1)
    report = {"measures": {"minimum_distance": None}}
    analysis.language.language_of(game, team).extend(report, None)
    assert report["breaking_budgets"] == pytest.approx([distance / 2] * 5, rel=2e-3)
    assert safe_budget(game.config) == pytest.approx(5**0.5 / 2)


def test_the_searched_attack_stays_exact_in_a_long_signal():
    config = comm_envs.make_batch(JAMMED, 1, window=20, channels=4, vocabulary_size=3).config
    found = breaking_budgets(config, "against", config.pool.trained)
    assert found.min() == pytest.approx(safe_budget(config), rel=1e-3)


def test_an_algorithm_that_cannot_learn_an_opponent_is_passed_over(monkeypatch):
    def plan(_, algorithm):
        return {"generations": 1} | ({"worlds": 10**6} if algorithm == "ppo" else {})

    monkeypatch.setattr(JammingPreset, "opponent_defaults", plan)
    report = comm_envs.evaluate(JAMMED, "against", conditions=[], fresh_opponents=1)
    assert list(report["opponents"])[-1] == "fresh 1: ga"
    monkeypatch.setattr(JammingPreset, "opponent_algorithms", ("ppo",))
    with pytest.raises(UsageError, match="no fresh opponent can learn"):
        comm_envs.evaluate(JAMMED, "against")


def test_the_headline_is_the_worst_opponent_and_not_the_teams_own():
    env = comm_envs.make_batch(JAMMED, 1)
    silent = {"jammer": comm_envs.make_policy(env, "silent")}
    flattered = comm_envs.MixedPolicy(comm_envs.make_policy(env, "levels"), silent)
    report = comm_envs.evaluate(JAMMED, flattered, fresh_opponents=0)
    assert report["opponents"]["its own"]["score"]["mean"] == 1
    assert (report["accuracy"], report["worst_opponent"]) == (0, "scripted: against")
    assert report["other_sides"]["jammer"]["mean"] == 1


@pytest.mark.parametrize(("budget", "is_fooled"), [(1.1, False), (1.5, True)])
def test_a_fresh_jammer_fools_the_scripted_code_only_past_the_ceiling(budget, is_fooled):
    search = {"algorithm": "ga", "generations": 150, "settings": {"tryouts": 1}}
    attacked = agents.fresh_opponent(JAMMED, "silent", jam_budget=budget, **search)
    accuracy = comm_envs.play_test(JAMMED, attacked, jam_budget=budget).scores.mean()
    assert accuracy <= 0.6 if is_fooled else accuracy == 1


def test_the_pretrained_pair_bears_the_budget():
    pytest.importorskip("torch")
    team, report = agents.load("jammed"), {"measures": {"minimum_distance": None}}
    analysis.language.language_of(comm_envs.make_batch(JAMMED, 1), team).extend(report, None)
    assert report["measures"]["breaking_budget"] > 0.8


def test_the_signaling_games_easier_settings_are_no_options():
    with pytest.raises(UsageError, match="amplitude"):
        comm_envs.make_batch(JAMMED, 1, amplitude="unlimited")
