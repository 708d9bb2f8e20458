"""Outside libraries. Each test is skipped where its library is not installed."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from games import NAVIGATION, SIGNAL

import comm_envs
from comm_envs import UsageError


@pytest.fixture
def sb3_env():
    pytest.importorskip("stable_baselines3")
    from comm_envs.adapters.sb3 import SB3VecEnv

    return SB3VecEnv


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (SIGNAL, {"decoding": "classification", "noise": 0.5}),
        (NAVIGATION, {"max_cycles": 12, "stall_limit": 1, "physics": "compiled"}),
        (SIGNAL, {"partner": "random", "noise": 0.5, "max_episode_steps": 10}),
        (
            NAVIGATION,
            {"max_episode_steps": 7, "stall_limit": 1, "physics": "compiled", "partner": "random"},
        ),
    ],
)
def test_the_native_vec_env_equals_sb3s_loop_over_envs(sb3_env, game, options):
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import DummyVecEnv

    native = sb3_env(game, 4, **options)
    looped = DummyVecEnv([lambda: Monitor(gymnasium.make(game, **options))] * 4)
    native.seed(3), looped.seed(3), native.action_space.seed(0)
    assert np.array_equal(native.reset(), looped.reset())
    ends = set()
    for _ in range(100):
        actions = np.array([native.action_space.sample() for _ in range(4)])
        ours, theirs = native.step(actions), looped.step(actions)
        assert all(np.array_equal(*pair) for pair in zip(ours[:3], theirs[:3], strict=True))
        for env in np.flatnonzero(ours[2]):
            info, expected = ours[3][env], theirs[3][env]
            ends.add(info["TimeLimit.truncated"])
            for key in ("terminal_observation", "TimeLimit.truncated", "success"):
                assert np.array_equal(info[key], expected[key])
            assert info["episode"] == {key: expected["episode"][key] for key in "rl"}
    assert ends == {False, game == NAVIGATION}


def test_the_native_vec_env_answers_about_its_envs_as_sb3s_loop_does(sb3_env):
    from stable_baselines3.common.vec_env import DummyVecEnv

    native = sb3_env(SIGNAL, 3, render_mode="rgb_array")
    looped = DummyVecEnv([lambda: gymnasium.make(SIGNAL, render_mode="rgb_array")] * 3)
    for env in (native, looped):
        env.seed(4), env.reset(), env.set_attr("label", "last", -1)
        assert env.get_attr("np_random_seed") == [4, 5, 6]
        assert env.get_attr("label", [2]) == ["last"]
        assert env.get_attr("spec")[0].max_episode_steps == 10
        assert env.metadata["render_fps"] == 4
        assert not env.has_attr("missing")
    assert np.array_equal(*(env.env_method("render", indices=1) for env in (native, looped)))


def test_each_robot_is_an_env_of_its_own(sb3_env):
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy

    env, stacked = (
        sb3_env(NAVIGATION, 3, seat="all", max_cycles=9),
        gymnasium.make_vec(NAVIGATION, 3, seat="all"),
    )
    env.seed(0)
    assert np.array_equal(env.reset(), stacked.reset(seed=0)[0].reshape(12, 13))
    actions = stacked.action_space.sample()
    assert np.array_equal(
        env.step(actions.reshape(12, 3))[0], stacked.step(actions)[0].reshape(12, 13)
    )
    model = PPO("MlpPolicy", env, n_steps=16, seed=0).learn(100)
    assert evaluate_policy(model, env, 12, return_episode_rewards=True)[1] == [9] * 12
    with pytest.raises(UsageError, match="pick a seat"):
        sb3_env(SIGNAL, 2, seat="all")


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (NAVIGATION, {"max_cycles": 5}),
        (SIGNAL, {"decoding": "classification", "continuous_actions": True, "noise": 1}),
    ],
)
def test_supersuit_pads_and_copies_envs_that_then_differ(game, options):
    supersuit = pytest.importorskip("supersuit")
    env = pettingzoo.make("parallel", game, **options)
    env = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env))
    vector = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8)
    vector.reset()
    actions, seen, ended = (
        np.zeros((vector.num_envs, *vector.action_space.shape), np.float32),
        [],
        0,
    )
    for _ in range(10):
        observations, _, terminated, truncated, _ = vector.step(actions)
        seen.append(observations.reshape(8, -1).copy())
        ended += (terminated | truncated).sum()
    assert len(np.unique(np.hstack(seen), axis=0)) > 1
    assert ended >= vector.num_envs


@pytest.mark.parametrize("game", [SIGNAL, NAVIGATION])
def test_torchrl_accepts_the_specs_and_keeps_success(game):
    envs = pytest.importorskip("torchrl.envs")
    env = envs.PettingZooWrapper(pettingzoo.make("parallel", game), return_state=True)
    envs.check_env_specs(env)
    steps = env.rollout(300)
    assert len(steps) == (10 if game == SIGNAL else 200)
    assert ("next", next(iter(env.group_map)), "info", "success") in steps.keys(True)


@pytest.mark.parametrize("game", [SIGNAL, NAVIGATION])
def test_rllibs_wrappers_play_whole_episodes(game):
    wrappers = pytest.importorskip("ray.rllib.env.wrappers.pettingzoo_env")
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    for wrapper, api in (
        (wrappers.ParallelPettingZooEnv, "parallel"),
        (wrappers.PettingZooEnv, "aec"),
    ):
        env = wrapper(pettingzoo.make(api, game))
        check_multiagent_environments(env)
        for seed in range(2):
            observations, _ = env.reset(seed=seed)
            steps, done = 0, False
            while not done:
                actions = {agent: env.get_action_space(agent).sample() for agent in observations}
                observations, _, terminated, truncated, _ = env.step(actions)
                steps += len(actions)
                done = terminated["__all__"] or truncated["__all__"]
            assert steps == (20 if game == SIGNAL else 800)


@pytest.mark.parametrize("recurrent", [False, True])
def test_a_trained_model_plays_as_a_policy_as_it_does_in_its_own_loop(sb3_env, recurrent):
    options = {"max_cycles": 8, "physics": "compiled"}
    env = sb3_env(NAVIGATION, 3, seat="all", **options)
    if recurrent:
        model = pytest.importorskip("sb3_contrib").RecurrentPPO("MlpLstmPolicy", env, seed=0)
    else:
        model = pytest.importorskip("stable_baselines3").PPO("MlpPolicy", env, seed=0)
    policy = comm_envs.sb3_policy(NAVIGATION, model, **options)
    batch = comm_envs.make_batch(NAVIGATION, 3, **options)
    comm_envs.rollout(batch, policy, 9)  # whose memory must be gone
    played = comm_envs.record(batch, policy, np.arange(3)).actions["robot"]
    env.seed(0)
    seen, memory = env.reset(), None
    for ours in played:
        actions, memory = model.predict(seen, memory, deterministic=True)
        assert ours.reshape(12, 3) == pytest.approx(actions, abs=1e-7)
        seen = env.step(actions)[0]
    gymnasium.make(NAVIGATION, partner=policy, **options).reset(seed=0)
    with pytest.raises(UsageError, match="no role"):
        comm_envs.sb3_policy(SIGNAL, model)
