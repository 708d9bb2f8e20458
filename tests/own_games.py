"""Games as a user would write them, in the short form of `Role`."""

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

import comm_envs
from comm_envs import BatchEnv, GameConfig, Role


class PointConfig(GameConfig):
    steps: int = 2

    def roles(self):
        return {
            "teller": Role(1, Box(0, 1, (2,)), Discrete(4), speaks=range(1)),
            "pointer": Role(1, Box(0, 1, (4,)), MultiDiscrete([2, 5]), hears=range(4)),
        }


class Point(BatchEnv):
    """A teller sees a coin, and a pointer must show it. It assigns where it could fill."""

    Config = PointConfig
    default_seat = "pointer_0"
    state_space = Box(0, 1, (1,))

    def __init__(self, config, num_worlds):
        super().__init__(config, num_worlds)
        self.coin, self.steps = np.zeros((2, num_worlds), int)

    def state(self):
        return self.coin[:, None].astype(np.float32)

    def _reset(self, mask, starts):
        self.coin[mask], self.steps[mask] = self.uniform(mask)[:, 0] < 0.5, 0
        self.observations["teller"][mask, 0] = np.eye(2)[self.coin[mask]]
        self.observations["pointer"][mask] = 0

    def _step(self):
        live = ~self.finished
        heard = np.eye(4)[self.actions["teller"][:, :, 0].astype(int)]
        self.observations["pointer"] = np.where(
            live[:, None, None], heard, self.observations["pointer"]
        )
        self.steps += live
        self.truncated = self.steps >= self.config.steps
        right = live & self.truncated & (self.actions["pointer"][:, 0, 0] == self.coin)
        self.rewards = right * 1.0
        self.success = self.success | right


class Knowing:
    def __init__(self, config):
        pass

    def reset(self, mask):
        pass

    def act(self, observations):
        picks = {role: seen.argmax(-1, keepdims=True) for role, seen in observations.items()}
        return picks | {"pointer": (picks["pointer"] % 2).repeat(2, -1)}


comm_envs.register_game("Point-v0", Point)
