"""Your own neat-python config and loop, with each generation played in one compiled batch."""

import sys
from pathlib import Path

import neat
import numpy as np

import agents
import comm_envs

GAME, TRIALS = "PioneerNavigation-v0", 32


def main(generations: int = 100) -> float:
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    config = neat.Config(*parts, neat.DefaultStagnation, Path(__file__).with_suffix(".cfg"))
    task, env = agents.make_task(GAME), comm_envs.make_batch(GAME, config.pop_size * TRIALS)
    population = neat.Population(config, seed=0)

    def networks(genome: neat.DefaultGenome) -> dict[str, agents.Network]:
        return {"robot": agents.network_from_genome(genome, config)}

    def score(genomes: list[tuple[int, neat.DefaultGenome]], config: neat.Config) -> None:
        teams = agents.Candidates.of([networks(genome) for _, genome in genomes])
        seeds = np.tile(population.generation * TRIALS + np.arange(TRIALS), len(genomes))
        scores = comm_envs.rollout(env, task.policy(teams), seeds).scores.reshape(-1, TRIALS)
        for (_, genome), trials in zip(genomes, scores, strict=True):
            genome.fitness = float(trials.mean())

    team = agents.Team(GAME, networks(population.run(score, generations)))
    team.save("own_neat.json")  # for `comm-envs watch own_neat.json`
    fitness = team.evaluate(conditions=[])["fitness"]
    print(f"fitness on unseen layouts: {fitness:.3f}")
    return fitness


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
