"""World steps a second through each interface, over whole episodes with their resets."""

import importlib.util
import math
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from timing import parallel_rate, per_second

import agents
import comm_envs
from agents.evolution.scoring import team_episodes


def _episodes(
    env: Any, step: Callable[[Any], object], sample: Callable[[], Any], reset: bool
) -> float:
    batch, pool = env.unwrapped.batch, [sample() for _ in range(4)]
    steps = batch.config.episode_steps
    env.reset()

    def episode() -> None:
        for index in range(steps):
            step(pool[index % 4])
        if reset:
            env.reset()

    return per_second(episode, steps * batch.num_worlds)


def parallel(game: str, **options: Any) -> float:
    return parallel_rate(pettingzoo.make("parallel", game, **options))


def aec(game: str, **options: Any) -> float:
    env = pettingzoo.make("aec", game, **options)

    def turns(actions: list[Any]) -> None:
        for action in actions:
            env.last()
            env.step(action)

    return _episodes(
        env, turns, lambda: [env.action_space(a).sample() for a in env.possible_agents], True
    )


def single(game: str, **options: Any) -> float:
    env = gymnasium.make(game, **options)
    return _episodes(env, env.step, env.action_space.sample, True)


def vector(game: str, worlds: int, **options: Any) -> float:
    """The steps that only reset a world are timed, but not counted."""
    env = gymnasium.make_vec(game, worlds, **options)
    batch = getattr(env, "envs", [env])[0].unwrapped.batch
    pool, steps = [env.action_space.sample() for _ in range(4)], batch.config.episode_steps
    env.reset(seed=0)

    def episode() -> None:
        for index in range(steps + 1):
            env.step(pool[index % 4])

    return per_second(episode, steps * worlds)


def sb3(game: str, worlds: int, **options: Any) -> float | None:
    if not importlib.util.find_spec("stable_baselines3"):
        return None
    from comm_envs.adapters.sb3 import SB3VecEnv

    env = SB3VecEnv(game, worlds, **options)
    space = gymnasium.vector.utils.batch_space(env.action_space, env.num_envs)
    return _episodes(env, env.step, space.sample, False)


def batch(game: str, worlds: int, **options: Any) -> float:
    env = comm_envs.make_batch(game, worlds, **options)
    random = comm_envs.make_policy(env, "random").act(env.reset(0))
    actions = {role: np.empty_like(env.actions[role]) for role in random}  # in the batch's order
    for role in actions:
        actions[role][...] = random[role]

    def episode() -> None:
        env.reset()
        for _ in range(env.config.episode_steps):
            env.step(actions)

    return per_second(episode, env.config.episode_steps * worlds)


def evolution(game: str, warm_up: int = 0, span: int = 1, **request: Any) -> tuple[float, float]:
    """Whole generations a second, and the training steps a second that they make."""
    run = agents.Run(agents.make_spec({"env": game, **request}))
    for _ in range(warm_up):
        run.step()
    rate = per_second(lambda: [run.step() for _ in range(span)], span)
    episodes = (
        run.learner.searches[0].evolver.ask().size
        * team_episodes(run.task, run.learner.settings.trials)[1]
    )
    return rate, rate * episodes * run.task.config.episode_steps


def training(game: str, **request: Any) -> float:
    """Agent steps a second in a whole generation of PPO, with its validation and measures."""
    brief = {"settings": {"updates": 50}}
    agents.Run({"env": game, "algorithm": "ppo", **request, **brief}).step()  # to warm up
    run = agents.Run({"env": game, "algorithm": "ppo", **request})
    settings = run.learner.settings
    steps = settings.updates * settings.segment * settings.worlds * len(run.task.contract.seats)
    started = time.perf_counter()
    run.step()
    return steps / (time.perf_counter() - started)


def seconds_to_generalize(game: str, seed: int, **options: Any) -> float:
    """Until the champion names 90% of the held-out objects. Building and testing it count."""
    started = time.perf_counter()
    run = agents.Run({"env": game, "algorithm": "ppo", "seed": seed, "options": options})
    while not run.finished:
        run.step()
        if run.team().evaluate(conditions=[])["held_out_accuracy"] >= 0.9:
            return time.perf_counter() - started
    return math.inf


def frames(game: str, **options: Any) -> float:
    env = gymnasium.make(game, render_mode="rgb_array", **options)
    env.reset(seed=0)
    for _ in range(min(60, env.unwrapped.batch.config.episode_steps)):
        env.step(env.action_space.sample())
    return per_second(env.render)
