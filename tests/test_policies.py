"""Asking agents apart, and the random team's draws."""

import threading

import numpy as np
import pettingzoo
import pytest
from games import NAVIGATION, REFERENTIAL, SIGNAL, every_game

import agents
import comm_envs
from agents.team import pretrained_names
from comm_envs import DictPolicy, UsageError


class Restless:
    """One clock and one generator for the whole team, and it needs to see every role."""

    def __init__(self, roles):
        self.roles, self.rng = roles, np.random.default_rng(0)

    def reset(self, mask):
        self.clock = 0

    def act(self, observations):
        self.clock += 1
        return {
            name: self.rng.random((1, role.count, role.action_size)) / self.clock
            + observations[name][..., -1:]
            for name, role in self.roles.items()
        }


def make_team(name, game, options):
    batch = comm_envs.make_batch(game, 1, **options)
    if name in pretrained_names():
        return agents.load(name)
    policy = Restless(batch.roles) if name == "own" else comm_envs.make_policy(batch, name)
    if name == "random":
        policy.seed(0)
    return DictPolicy(policy, batch.config)


@pytest.mark.parametrize(
    ("game", "name", "options"),
    [
        (NAVIGATION, "navigation-best", {}),
        (NAVIGATION, "protocol", {}),
        (NAVIGATION, "random", {"max_cycles": 9}),
        (NAVIGATION, "own", {"max_cycles": 9}),
        (SIGNAL, "signal-regression-limited", {"amplitude": "limited"}),
        (SIGNAL, "scripted", {"alphabet": 2}),
        (SIGNAL, "random", {}),
        (SIGNAL, "own", {}),
        (REFERENTIAL, "scripted", {"noise": 0.2}),
    ],
)
def test_a_team_asked_an_agent_at_a_time_plays_the_parallel_episodes(game, name, options):
    together, apart = make_team(name, game, options), make_team(name, game, options)
    parallel, aec = (pettingzoo.make(api, game, **options) for api in ("parallel", "aec"))
    for seed in range(2):
        observations, _ = parallel.reset(seed=seed)
        aec.reset(seed=seed), together.reset(), apart.reset()
        while parallel.agents:
            actions = together.act(observations)
            for agent, expected in actions.items():
                action = apart.act({agent: aec.observe(agent)})[agent]
                assert np.array_equal(action, expected)
                aec.step(action)
            observations, *_ = parallel.step(actions)


class Counter:
    def reset(self, mask):
        self.calls = 0

    def act(self, observations):
        self.calls += 1
        return {"robot": np.full((1, 4, 3), self.calls)}


def test_only_the_agents_asked_move_on_until_a_reset_rejoins_them():
    team = DictPolicy(Counter(), pettingzoo.make("aec", NAVIGATION).config)

    def calls(*robots):
        actions = team.act({f"robot_{robot}": np.zeros(13) for robot in robots})
        return [action[0] for action in actions.values()]

    assert calls(0, 1, 2, 3) == [1, 1, 1, 1]
    assert calls(0, 1) == [2, 2]
    assert calls() == []
    assert calls(2, 1) == [2, 3]
    assert calls(0, 1, 2, 3) == [3, 4, 3, 2]
    team.reset()
    assert calls(0, 1, 2, 3) == [1, 1, 1, 1]
    team.policy.lock = threading.Lock()
    with pytest.raises(UsageError, match="deepcopy"):
        calls(0)


def test_a_policy_for_one_role_can_be_asked_for_that_role():
    class Receiver:
        def reset(self, mask):
            pass

        def act(self, observations):
            return {role: {"receiver": 2}[role] * seen for role, seen in observations.items()}

    team = DictPolicy(Receiver(), pettingzoo.make("parallel", SIGNAL).config)
    assert team.act({"receiver_0": [1.5]}) == {"receiver_0": 3}


@pytest.mark.parametrize("name", ["scripted", "random"])
def test_a_batched_teams_roles_can_be_asked_apart(name):
    env = comm_envs.make_batch(SIGNAL, 20, alphabet=2)
    expected = comm_envs.record(env, name, seed=3)
    policy = comm_envs.make_policy(env, name)
    if name == "random":
        policy.seed(3)
    policy.reset(np.ones(20, bool))
    for step in range(10):
        for role in ("receiver", "sender"):
            action = policy.act({role: expected.observations[role][step]})[role]
            assert np.array_equal(action, expected.actions[role][step])


@every_game
def test_a_worlds_random_actions_follow_from_its_own_seed(game, options):
    many = comm_envs.record(comm_envs.make_batch(game, 3, **options), "random", [9, 2**63, 9])
    alone = comm_envs.record(comm_envs.make_batch(game, 1, **options), "random", 2**63)
    for role, actions in many.actions.items():
        assert np.array_equal(actions[:, 1], alone.actions[role][:, 0])
        assert np.array_equal(actions[:, 0], actions[:, 2])
        assert not np.array_equal(actions[:, 0], actions[:, 1])


@pytest.mark.parametrize("seed", [0, np.arange(5000)], ids=["one", "each"])
def test_random_actions_are_uniform_and_independent_of_the_game_and_each_other(seed):
    env = comm_envs.make_batch(SIGNAL, 5000, amplitude="limited", decoding="classification")
    played = comm_envs.record(env, "random", seed)
    sent, guessed = (played.actions[role][..., 0, 0] for role in ("sender", "receiver"))
    series = np.vstack([played.observations["sender"][0, :, 0, 0], sent, guessed])
    assert np.abs(np.corrcoef(series) - np.eye(len(series))).max() < 0.06
    assert np.bincount(guessed.astype(int).ravel()) / guessed.size == pytest.approx([0.2] * 5, 0.05)
