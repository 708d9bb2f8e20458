"""A new game, written once in NumPy. Every interface and evolver then works with it."""

import sys

import numpy as np
import pettingzoo
from gymnasium.spaces import Box

import agents
import comm_envs
from comm_envs import BatchEnv, GameConfig, Role


class GuideConfig(GameConfig):
    steps: int = 12

    def roles(self) -> dict[str, Role]:
        number = Box(-1, 1, (1,))
        return {
            "guide": Role(1, number, number, speaks=range(1)),
            "walker": Role(1, number, number, hears=range(1)),
        }


class Guide(BatchEnv):
    """A guide sees how far a blind walker is from a goal on a line, and may tell it."""

    Config = GuideConfig
    default_seat = "walker_0"
    state_space = Box(-1, 1, (1,))

    def __init__(self, config: GuideConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self.steps = np.zeros(num_worlds, int)

    def state(self) -> np.ndarray:
        return self.observations["guide"][:, 0]

    def _reset(self, mask: np.ndarray, starts: dict) -> None:
        self.steps[mask] = 0
        self.observations["guide"][mask, 0] = 2 * self.uniform(mask) - 1
        self.observations["walker"][mask] = 0

    def _step(self) -> None:
        live = ~self.finished  # finished worlds stay frozen and earn nothing
        said, walked = (self.actions[role][live].clip(-1, 1) for role in ("guide", "walker"))
        gap = (self.observations["guide"][live] - 0.2 * walked).clip(-1, 1)
        self.observations["guide"][live], self.observations["walker"][live] = gap, said
        self.steps += live
        self.truncated[:] = self.steps >= self.config.steps
        distance = np.abs(self.state()[:, 0])
        self.rewards[:] = -distance * live
        self.success[:] = self.truncated & (distance < 0.1)


comm_envs.register_game("Guide-v0", Guide)


def main(generations: int = 100) -> float:
    print(pettingzoo.make("parallel", "Guide-v0").reset(seed=0)[0])
    run = agents.Run(agents.make_spec({"env": "Guide-v0", "generations": generations}))
    while not run.finished:
        run.step()
    report = run.team().evaluate(conditions=["deafened"])
    for condition, result in report["conditions"].items():
        print(f"{condition}: {result['solved']['mean']:.0%} reach the goal")
    return report["solved"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
