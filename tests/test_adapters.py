import copy
import pickle
import random
import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest
from games import NAVIGATION, SIGNAL, every_game, every_setting
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

import comm_envs
from comm_envs import UsageError


def parallel_episode(env, seed):
    """The first observations, and each random step's (actions, observations, reward, done)."""
    first, _ = env.reset(seed=seed)
    for index, agent in enumerate(env.agents):
        env.action_space(agent).seed(index)
    steps = []
    while env.agents:
        actions = {agent: env.action_space(agent).sample() for agent in env.agents}
        observations, rewards, *_ = env.step(actions)
        steps.append((actions, observations, rewards[env.possible_agents[0]], not env.agents))
    return first, steps


@every_setting
def test_one_seed_gives_one_episode_through_every_adapter(game, options):
    first, steps = parallel_episode(pettingzoo.make("parallel", game, **options), seed=7)
    aec, batch = pettingzoo.make("aec", game, **options), comm_envs.make_batch(game, 1, **options)
    single = gymnasium.make(game, seat="all", **options)
    vector = gymnasium.make_vec(game, 3, seat="all", **options)

    def joint(by_agent):
        return np.stack(list(by_agent.values())) if game == NAVIGATION else by_agent

    def each(function, value):
        return (
            {k: function(v) for k, v in value.items()}
            if isinstance(value, dict)
            else function(value)
        )

    def check(expected, from_batch, from_single, from_vector):
        for agent, (role, index) in batch.seats.items():
            assert np.array_equal(from_batch[role][0, index], expected[agent])
            assert np.array_equal(aec.observe(agent), expected[agent])
        assert data_equivalence(from_single, joint(expected), exact=True)
        assert data_equivalence(each(lambda v: v[2], from_vector), joint(expected), exact=True)

    aec.reset(seed=7)
    check(first, batch.reset(7), single.reset(seed=7)[0], vector.reset(seed=5)[0])
    for actions, observations, reward, done in steps:
        for agent in actions:
            aec.step(actions[agent])
        by_role = {
            role: np.reshape(
                [actions[f"{role}_{i}"] for i in range(spec.count)], (1, spec.count, -1)
            )
            for role, spec in batch.roles.items()
        }
        step, alone = batch.step(by_role), single.step(joint(actions))
        many = vector.step(each(lambda v: np.stack([v] * 3), joint(actions)))
        check(observations, step.observations, alone[0], many[0])
        assert step.rewards[0] == alone[1] == many[1][2] == reward
        assert aec.rewards[aec.possible_agents[0]] == reward
        assert batch.finished[0] == any(alone[2:4]) == (many[2][2] or many[3][2]) == done


@every_setting
def test_native_vector_equals_gymnasiums_loop_over_envs(game, options):
    native = gymnasium.make_vec(game, 3, **options)
    looped = gymnasium.make_vec(game, 3, vectorization_mode="sync", **options)
    assert type(native).__module__.startswith("comm_envs")
    assert data_equivalence(native.reset(seed=1), looped.reset(seed=1), exact=True)
    native.action_space.seed(0)
    for _ in range(60):
        actions = native.action_space.sample()
        ours = native.step(actions)
        assert ours[0] in native.observation_space
        assert data_equivalence(ours, looped.step(actions), exact=True)


@every_setting
def test_a_finished_world_is_frozen_and_a_mask_resets_only_its_worlds(game, options):
    env = comm_envs.make_batch(game, 20, **options)
    policy = comm_envs.make_policy(env, "random")
    comm_envs.rollout(env, policy, seed=0)
    state, seen, mask = env.state().copy(), copy.deepcopy(env.observations), np.arange(20) % 3 == 0
    env.reset(mask=mask)
    step = env.step(policy.act(env.observations))
    assert np.array_equal(env.state()[~mask], state[~mask])
    assert all(np.array_equal(step.observations[role][~mask], seen[role][~mask]) for role in seen)
    assert not step.rewards[~mask].any()
    assert env.finished[~mask].all()
    assert (env.state()[mask] != state[mask]).any(1).all()


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_goes_on_like_the_original(game, options, clone):
    """In PettingZoo 1271, a deep copy of an MPE env lost its particles' positions and velocities.

    The arena is small, so that robots are in contact.
    """
    options = options | ({"arena_size": 3.5, "max_cycles": 60} if game == NAVIGATION else {})
    env = gymnasium.make(game, render_mode="rgb_array", **options)
    env.reset(seed=3)
    forward = np.ones(env.action_space.shape, np.float32)
    for _ in range(30 if game == NAVIGATION else 4):
        env.step(forward)
    env.render()
    twin, done = clone(env), False
    while not done:
        step = env.step(forward)
        assert data_equivalence(step, twin.step(forward), exact=True)
        done = step[2] or step[3]
    assert np.array_equal(env.render(), twin.render())
    assert data_equivalence(env.reset(), twin.reset(), exact=True)


def test_unseeded_copies_get_their_own_episodes():
    env = pettingzoo.make("parallel", NAVIGATION)
    twin = pickle.loads(pickle.dumps(env))
    env.reset(), twin.reset()
    assert not np.array_equal(env.state(), twin.state())


@every_game
def test_a_seed_fixes_every_draw_and_leaves_global_generators_alone(game, options):
    """MPE2 drew its noise from NumPy's global generator, which a reset's seed did not fix."""

    def episode(global_seed):
        random.seed(global_seed), np.random.seed(global_seed)  # noqa: NPY002
        env = gymnasium.make(game, partner="random", **options)
        env.reset(seed=4)
        steps = [env.step(env.action_space.low) for _ in range(8)]
        assert np.random.random() == np.random.RandomState(global_seed).random()  # noqa: NPY002
        return steps

    assert data_equivalence(episode(1), episode(2), exact=True)


@every_game
def test_infos_have_the_same_numeric_keys_at_every_step(game, options):
    env = pettingzoo.make("parallel", game, **options)
    infos = [env.reset(seed=0)[1]]
    while env.agents:
        infos.append(env.step({agent: env.action_space(agent).sample() for agent in env.agents})[4])
    assert all(info == {"success": False} for step in infos[:-1] for info in step.values())
    assert all(type(info["success"]) is bool for info in infos[-1].values())


def test_assigning_max_cycles_takes_effect():
    env = pettingzoo.make("parallel", NAVIGATION)
    env.max_cycles = 7
    assert len(parallel_episode(env, 0)[1]) == 7


def test_max_cycles_assigned_on_an_aec_env_or_inside_it_outlasts_resets():
    env = pettingzoo.make("aec", NAVIGATION)
    for holder, cycles in ((env.unwrapped, 5), (env, 3), (env.unwrapped, 4)):
        holder.max_cycles = cycles
        for _ in range(2):
            env.reset()
            turns = 0
            while not env.last()[3]:
                env.step(np.zeros(3))
                turns += 1
            assert turns / 4 == env.max_cycles == env.unwrapped.max_cycles == cycles


@pytest.mark.parametrize(
    ("game", "options", "steps", "truncated"),
    [
        (NAVIGATION, {}, 200, True),
        (NAVIGATION, {"max_cycles": 230}, 230, True),
        (NAVIGATION, {"max_episode_steps": 6}, 6, True),
        (SIGNAL, {"window": 4}, 4, False),
    ],
)
def test_wrappers_find_the_episodes_length(game, options, steps, truncated):
    env = gymnasium.wrappers.TimeAwareObservation(
        gymnasium.make(game, **options), normalize_time=True
    )
    env.reset(seed=0)
    played = [env.step(env.action_space.sample()) for _ in range(steps)]
    assert env.spec.max_episode_steps == steps
    assert played[-1][0][-1] == 1
    assert played[-1][2:4] == (not truncated, truncated)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: comm_envs.make_batch("SignalGam-v0", 1), "did you mean 'SignalGame-v0'"),
        (lambda: gymnasium.make(SIGNAL, vocab_size=3), "did you mean 'vocabulary_size'"),
        (
            lambda: pettingzoo.make("aec", SIGNAL, window=2),
            "window = 2.*greater than or equal to 3",
        ),
        (lambda: gymnasium.make_vec(SIGNAL, 2, noise=float("nan")), "noise"),
        (lambda: gymnasium.make(SIGNAL, decoding="guess"), "'regression' or 'classification'"),
        (lambda: gymnasium.make(SIGNAL, concepts=[5]), "from 0 to 4"),
        (lambda: gymnasium.make(SIGNAL, seat="receiver"), "did you mean 'receiver_0'"),
        (lambda: gymnasium.make(SIGNAL, partner=3), "needs reset"),
        (lambda: gymnasium.make(SIGNAL).reset(options={"concpet": 1}), "did you mean 'concept'"),
        (lambda: gymnasium.make(SIGNAL).reset(options={"concept": 5}), "from 0 to 4"),
        (lambda: gymnasium.make(SIGNAL).reset(seed=-1), "negative"),
        (lambda: pettingzoo.make("parallel", SIGNAL, render_mode="rgb"), "render_mode"),
        (lambda: comm_envs.make_batch(SIGNAL, 0), "number of worlds"),
        (lambda: comm_envs.make_batch(SIGNAL, 10**12), "number of worlds"),
        (lambda: comm_envs.make_batch(NAVIGATION, 10**7), "use fewer worlds"),
        (lambda: comm_envs.make_batch(SIGNAL, 2).reset(mask=[1, 0]), "booleans"),
        (lambda: comm_envs.make_batch(SIGNAL, 2).reset(mask=[True, False]), "first reset"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(UsageError, match=message):
        make()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"sender_0": [np.nan], "receiver_0": 0}, "sender_0 contains NaN"),
        ({"sender_0": [1, 2], "receiver_0": 0}, r"shape \(2,\)"),
        ({"sender_0": "loud", "receiver_0": 0}, "must be numbers"),
        ({"sender_0": [0], "receiver_0": 5}, "receiver_0 must be a whole number from 0 to 4"),
        ({"sender_0": [0], "receiver_0": 0.5}, "whole number"),
        ({"sender_0": [0]}, "no action was given for receiver_0"),
        ({"sender_0": [0], "reciever_0": 0}, "did you mean 'receiver_0'"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(actions, message):
    env = pettingzoo.make("parallel", SIGNAL, decoding="classification", noise=1)
    env.reset(seed=0)
    twin, good = copy.deepcopy(env), {"sender_0": [1], "receiver_0": 0}
    with pytest.raises(UsageError, match=message):
        env.step(actions)
    assert data_equivalence(env.step(good), twin.step(good), exact=True)


def test_an_aec_agent_can_try_again_after_a_bad_action():
    env = pettingzoo.make("aec", SIGNAL)
    env.reset(seed=0)
    with pytest.raises(UsageError, match="sender_0 contains NaN"):
        env.step([np.nan])
    env.step([2.0]), env.step([0.0])
    assert env.observe("receiver_0") == 2


@pytest.mark.parametrize(
    "step",
    [
        lambda: comm_envs.make_batch(SIGNAL, 1).step({}),
        lambda: pettingzoo.make("parallel", SIGNAL).step({}),
        lambda: pettingzoo.make("aec", SIGNAL).step([0]),
        lambda: gymnasium.make(SIGNAL).unwrapped.step([0]),
        lambda: gymnasium.make_vec(SIGNAL, 1).step([[0]]),
    ],
)
def test_stepping_before_reset_is_refused(step):
    with pytest.raises(ResetNeeded, match="reset"):
        step()


def test_importing_only_registers_and_never_reaches_agents():
    script = """
import sys, comm_envs
assert not {"numba", "pymunk", "pygame", "matplotlib", "pydantic"} & sys.modules.keys()
import gymnasium
gymnasium.make("SignalGame-v0").reset()
assert "pygame" not in sys.modules
for name in comm_envs.__all__: getattr(comm_envs, name)
for name in comm_envs.analysis.__all__: getattr(comm_envs.analysis, name)
assert "agents" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_policy_cannot_corrupt_a_batch_through_its_observations():
    env = comm_envs.make_batch(SIGNAL, 1)
    observations = env.reset(0)
    with pytest.raises(ValueError, match="read-only"):
        observations["sender"] *= 5
    observations["receiver"] = observations["receiver"].astype(float)
    assert env.step({"sender": [[[2]]], "receiver": [[[0]]]}).observations["receiver"] == 2
