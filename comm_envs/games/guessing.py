"""What the games share whose episodes have a fixed length, and end in a guess."""

import functools

import numpy as np
from gymnasium.spaces import Box

from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv


class GuessingGame(BatchEnv):
    score_name = "accuracy"

    @property
    def steps_taken(self) -> Array:
        raise NotImplementedError

    def state(self) -> Array:
        """All observations, and the share of the episode that has passed."""
        elapsed = self.steps_taken / self.config.episode_steps
        return np.column_stack([super().state(), elapsed.astype(np.float32)])

    @functools.cached_property
    def state_space(self) -> Box:
        observed = super().state_space
        return Box(np.append(observed.low, np.float32(0)), np.append(observed.high, np.float32(1)))

    def scores(self, returns: Array) -> Array:
        """Accuracy needs the whole guess right, and leaves out any cost."""
        return self.success.astype(np.float64)

    def score_range(self) -> tuple[float, float]:
        return 0.0, 1.0
