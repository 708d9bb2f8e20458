"""How everything here is timed."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

SAMPLE_SECONDS = 0.25
SAMPLES = 3


def per_second(work: Callable[[], object], units: float = 1) -> float:
    """The median rate of a call that does `units` of work, after one call to warm up."""
    work()
    rates = []
    for _ in range(SAMPLES):
        calls, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < SAMPLE_SECONDS or not calls:
            work()
            calls += 1
        rates.append(units * calls / elapsed)
    return statistics.median(rates)


def parallel_rate(env: Any) -> float:
    """Steps a second over whole episodes of a PettingZoo Parallel env, resets included."""
    env.reset(seed=0)
    pool = [{agent: env.action_space(agent).sample() for agent in env.agents} for _ in range(16)]

    def episode() -> int:
        env.reset()
        steps = 0
        while env.agents:
            env.step(pool[steps % 16])
            steps += 1
        return steps

    return per_second(episode, episode())


def random_corpus(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Meanings of 3 attributes with 10 values, and messages of 10 symbols out of 20."""
    rng = np.random.default_rng(0)
    return rng.integers(10, size=(rows, 3)), rng.integers(20, size=(rows, 10))
