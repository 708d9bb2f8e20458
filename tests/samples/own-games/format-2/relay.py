"""A user's game with symbols, as format 2 was released with."""

import numpy as np
from gymnasium.spaces import Box, Discrete

import comm_envs


class RelayConfig(comm_envs.GameConfig):
    def roles(self):
        return {
            "teller": comm_envs.Role(1, Box(0, 1, (1,)), Discrete(3), speaks=range(1)),
            "guesser": comm_envs.Role(1, Box(0, 2, (1,)), Box(0, 1, (1,)), hears=range(1)),
        }


class Relay(comm_envs.BatchEnv):
    Config = RelayConfig
    default_seat = "guesser_0"

    def __init__(self, config, num_worlds):
        super().__init__(config, num_worlds)
        self.steps = np.zeros(num_worlds, int)

    def _reset(self, mask, starts):
        self.steps[mask] = 0
        self.observations["teller"][mask, 0] = self.uniform(mask)
        self.observations["guesser"][mask] = 0

    def _step(self):
        live = ~self.finished
        self.observations["guesser"][live] = self.actions["teller"][live]
        self.rewards[:] = (
            -abs(self.actions["guesser"] - self.observations["teller"])[:, 0, 0] * live
        )
        self.steps += live
        self.truncated[:] = self.steps >= 3


comm_envs.register_game("Relay-v0", Relay)
