"""The native vector env, against Gymnasium's loop over single envs."""

import gymnasium
import numpy as np
import pytest
from games import NAVIGATION, REFERENTIAL, SIGNAL, over
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from comm_envs import UsageError

STALLING = {"max_cycles": 12, "stall_limit": 1, "arena_size": 4, "physics": "compiled"}
noisy_games = over(
    [
        (SIGNAL, {"noise": 0.3, "partner": "random", "decoding": "classification"}),
        (SIGNAL, {"noise": 0.3, "alphabet": 2, "seat": "sender_0"}),
        (REFERENTIAL, {"noise": 0.3, "seat": "all"}),
        (NAVIGATION, STALLING | {"sensor_noise": 0.1, "partner": "random"}),
    ]
)


def both(game, mode=AutoresetMode.NEXT_STEP, **options):
    native = gymnasium.make_vec(game, 3, autoreset_mode=mode, **options)
    looped = gymnasium.make_vec(game, 3, "sync", {"autoreset_mode": mode}, **options)
    return native, looped


def agreed(envs, call):
    ours, theirs = map(call, envs)
    assert data_equivalence(ours, theirs, exact=True), (ours, theirs)
    return ours


def reset(envs, seed, mask=None):
    agreed(
        envs,
        lambda env: env.reset(
            seed=seed, options=None if mask is None else {"reset_mask": np.array(mask)}
        ),
    )


@noisy_games
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("limit", [None, 4, 10])
def test_episodes_agree_over_every_kind_of_reset(game, options, mode, limit):
    envs = both(game, mode, max_episode_steps=limit, **options)
    envs[0].action_space.seed(0)
    for seed, mask in [
        (5, None),
        (None, [False, True, False]),
        (20, [False, False, True]),
        ([7, None, 2**63], None),
        ([None, 3, 4], [True, True, False]),
        (None, None),
    ]:
        reset(envs, seed, mask)
        agreed(envs, lambda env: env.np_random_seed)
        for _ in range(21):
            actions = envs[0].action_space.sample()
            _, _, terminated, truncated, _ = agreed(envs, lambda env, a=actions: env.step(a))
            if mode is AutoresetMode.DISABLED and any(terminated | truncated):
                reset(envs, None, terminated | truncated)


def test_a_first_reset_may_seed_only_some_envs():
    envs = both(NAVIGATION, **STALLING)
    agreed(envs, lambda env: env.reset(seed=[None, 4, None])[0][1])


def test_a_partial_reset_reports_only_its_envs():
    envs = both(SIGNAL, seat="sender_0")
    reset(envs, 0)
    for _ in range(10):
        concepts = envs[0].batch.concepts[:, None].astype(np.float32)
        *_, info = agreed(envs, lambda env, a=concepts: env.step(a))
    assert info["success"].all()
    reset(envs, None, [True, False, False])


def test_a_finished_env_ignores_its_action_or_waits_for_its_reset():
    envs, actions = both(SIGNAL, max_episode_steps=1), np.zeros((3, 1), np.float32)
    reset(envs, 0)
    agreed(envs, lambda env: env.step(actions))
    agreed(envs, lambda env: env.step(actions + np.nan))
    waiting = gymnasium.make_vec(SIGNAL, 3, max_episode_steps=1, autoreset_mode="Disabled")
    waiting.reset(), waiting.step(actions)
    with pytest.raises(ResetNeeded, match="env 0"):
        waiting.step(actions)


@pytest.mark.parametrize("render_mode", [None, "rgb_array"])
def test_attributes_and_calls_agree(render_mode):
    envs = both(SIGNAL, render_mode=render_mode, disable_env_checker=True)
    reset(envs, 3)
    for name in ("render_mode", "observation_space", "action_space", "np_random_seed"):
        assert envs[0].get_attr(name) == envs[1].get_attr(name)
    agreed(envs, lambda env: [spec.max_episode_steps for spec in env.get_attr("spec")])
    agreed(envs, lambda env: [generator.random() for generator in env.np_random])
    agreed(envs, lambda env: (env.call("render"), env.render(), env.metadata))
    for values in ("same", [1, 2, 3]):
        agreed(envs, lambda env, v=values: (env.set_attr("label", v), env.get_attr("label")))
    agreed(envs, lambda env: env.call("get_wrapper_attr", "label"))
    with pytest.raises(AttributeError):
        envs[0].get_attr("missing")


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda env: gymnasium.make_vec(SIGNAL, 2, autoreset_mode="same_step"), "'SameStep'"),
        (lambda env: gymnasium.make_vec(SIGNAL, 2, max_episode_steps=0), "max_episode_steps"),
        (lambda env: env.reset(seed=[1, None, 3]), "one for each world"),
        (lambda env: env.reset(options={"reset_mask": np.zeros(2, bool)}), "at least one"),
        (lambda env: env.set_attr("label", [1, 2, 3]), "3 values for 2 envs"),
        (lambda env: env.set_attr("noise", 1), "fixed when it is made"),
        (lambda env: env.call("reset"), "no separate envs"),
    ],
)
def test_bad_use_names_its_cause(use, message):
    with pytest.raises(UsageError, match=message):
        use(gymnasium.make_vec(SIGNAL, 2))
