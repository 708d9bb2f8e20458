"""The obvious way to write each job, with the same libraries and none of this package's kernels."""

import math
import random
from types import SimpleNamespace

import neat
import pymunk
from timing import per_second

import agents
from agents.evolvers.neat.population import genome_config
from comm_envs.games.navigation.sonar import SONAR_ANGLES


def neat_generations(options: dict[str, object], concepts: int = 5) -> float:
    """Generations a second of a loop over 400 pairs with neat-python's CTRNN.

    It plays a first generation, whose networks are the smallest, and leaves out reproduction.
    """
    spec = agents.make_spec({"env": "SignalGame-v0", "options": options})
    populations = []
    for role, wiring in agents.make_task(spec.env, **options).wirings.items():
        config = SimpleNamespace(genome_config=genome_config(wiring, spec.settings["neat"][role]))
        config.genome_config.innovation_tracker = neat.InnovationTracker()
        genomes = [neat.DefaultGenome(key) for key in range(20)]
        for genome in genomes:
            genome.configure_new(config.genome_config)
        populations.append((genomes, config))

    def generation() -> list[int]:
        senders, receivers = (
            [neat.ctrnn.CTRNN.create(genome, config) for genome in genomes]
            for genomes, config in populations
        )
        return [errors(sender, receiver) for sender in senders for receiver in receivers]

    def errors(sender: neat.ctrnn.CTRNN, receiver: neat.ctrnn.CTRNN) -> int:
        wrong = 0
        for concept in range(concepts):
            sender.reset()
            receiver.reset()
            for _ in range(10):
                scores = receiver.advance(sender.advance([concept / concepts], 1, 1), 1, 1)
            odds = neat.math_util.softmax(scores)
            wrong += odds.index(max(odds)) != concept
        return wrong

    return per_second(generation)


def pymunk_steps() -> float:
    """World steps a second of four robots with 64 ray queries from Python, and nothing else."""
    space, bodies = pymunk.Space(), []
    corners = [(0, 0), (7, 0), (7, 7), (0, 7)]
    space.add(
        *(pymunk.Segment(space.static_body, corners[i - 1], corners[i], 0.1) for i in range(4))
    )
    for robot in range(4):
        body = pymunk.Body(1, math.inf)
        body.position = 1.5 + robot, 3.5
        shape = pymunk.Circle(body, 0.25)
        shape.filter = pymunk.ShapeFilter(group=robot + 1)
        space.add(body, shape)
        bodies.append((body, shape.filter))
    angles = [math.radians(angle) for pair in SONAR_ANGLES for angle in pair]

    def step() -> None:
        for body, others in bodies:
            (x, y), heading = body.position, random.uniform(-math.pi, math.pi)
            body.velocity = math.cos(heading), math.sin(heading)
            for angle in angles:
                end = x + math.cos(heading + angle), y + math.sin(heading + angle)
                space.segment_query_first((x, y), end, 0, others)
        for _ in range(5):
            space.step(0.05)

    return per_second(step)
