"""An outside evolver, pycma, on the batch API. Needs `pip install cma`."""

import sys

import cma
import numpy as np

import comm_envs

POPULATION, TRIALS = 32, 32


class LinearTeams:
    """Genome g drives every robot in the g-th share of the worlds."""

    def __init__(self, genomes: np.ndarray) -> None:
        self.layers = np.reshape(genomes, (-1, 14, 3))  # 13 inputs and a bias

    def reset(self, mask: np.ndarray) -> None:
        """They have no memory."""

    def act(self, observations: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        seen = observations["robot"]
        by_genome = seen.reshape(len(self.layers), -1, 13)
        actions = by_genome @ self.layers[:, :13] + self.layers[:, 13:]
        return {"robot": actions.reshape(*seen.shape[:2], 3)}


def main(generations: int = 150) -> float:
    env = comm_envs.make_batch("PioneerNavigation-v0", POPULATION * TRIALS)
    options = {"popsize": POPULATION, "seed": 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.zeros(14 * 3), 0.5, options)
    for generation in range(generations):
        genomes = search.ask()
        # Worlds with equal seeds get equal layouts, so every genome meets the same trials.
        seeds = np.tile(generation * TRIALS + np.arange(TRIALS), POPULATION)
        scores = comm_envs.rollout(env, LinearTeams(np.array(genomes)), seeds).scores
        search.tell(genomes, (-scores.reshape(POPULATION, TRIALS).mean(axis=1)).tolist())
    fitness = comm_envs.play_test("PioneerNavigation-v0", LinearTeams(search.mean)).scores.mean()
    print(f"fitness on unseen layouts: {fitness:.3f}")
    return fitness


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
