"""Slow, obvious code that the kernels are held to."""

import math

import numpy as np
import pymunk
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet

RAY_PAIRS = [
    (90, 50),
    (30, 10),
    (-10, -30),
    (-50, -90),
    (-90, -130),
    (-150, -170),
    (170, 150),
    (130, 90),
]


def ctrnn_trace(network, inputs):
    """Equations 1 and 2 of the signaling paper: the outputs after each row of inputs."""
    activations, aggregations = ActivationFunctionSet(), AggregationFunctionSet()
    state, trace = {neuron.key: 0.0 for neuron in network.neurons}, []
    for row in inputs:
        state |= {-1 - i: float(value) for i, value in enumerate(row)}
        read = state if network.update == "in_order" else dict(state)
        for neuron in network.neurons:
            terms = [
                read[c.source] * c.weight for c in network.connections if c.target == neuron.key
            ]
            if terms or network.update == "in_order":
                total = aggregations.get(neuron.aggregation)(terms)
                drive = activations.get(neuron.activation)(neuron.bias + neuron.response * total)
                state[neuron.key] += network.dt / neuron.time_constant * (drive - state[neuron.key])
        trace.append([state[key] for key in range(network.outputs)])
    return np.array(trace)


def sonar(config, robots, robot):
    """By pymunk's own ray queries."""
    space, size = pymunk.Space(), config.arena_size
    corners = [(0, 0), (size, 0), (size, size), (0, size)]
    space.add(*(pymunk.Segment(space.static_body, corners[i - 1], corners[i], 0) for i in range(4)))
    for x, y, _ in (*robots[:robot], *robots[robot + 1 :]):
        space.add(pymunk.Circle(space.static_body, config.robot_radius, (x, y)))
    x, y, heading = robots[robot]
    reach = config.robot_radius + config.sonar_range

    def ray(degrees):
        end = pymunk.Vec2d(x, y) + pymunk.Vec2d(reach, 0).rotated(heading + math.radians(degrees))
        hit = space.segment_query_first((x, y), end, 0, pymunk.ShapeFilter())
        return (
            min(1, 1 - (hit.alpha * reach - config.robot_radius) / config.sonar_range) if hit else 0
        )

    return [(ray(one) + ray(other)) / 2 for one, other in RAY_PAIRS]


def hearing(config, robots, speech, robot):
    x, y, heading = robots[robot]
    heard, nearest = [0.0] * 4, [math.inf] * 4
    for other, (other_x, other_y, _) in enumerate(robots):
        distance = math.hypot(other_x - x, other_y - y)
        bearing = math.degrees(math.atan2(other_y - y, other_x - x) - heading) % 360
        side = (
            0
            if bearing >= 315 or bearing < 45
            else 1
            if bearing < 135
            else 2
            if bearing < 225
            else 3
        )
        if other != robot and distance <= config.hearing_radius and distance < nearest[side]:
            heard[side], nearest[side] = speech[other], distance
    return heard


def reward(config, robots, targets):
    counts = [
        sum(math.dist(r[:2], target) <= config.target_radius for r in robots) for target in targets
    ]
    excess = sum(max(0, count - len(robots) // len(targets)) for count in counts)
    return (
        0.5 + 0.5 / len(robots) * sum(counts) - config.crowding_penalty * 2 / len(robots) * excess
    )


def space_of(config, places):
    """An arena as a program would build it with pymunk's own classes."""
    space, ground = pymunk.Space(), 4 * config.robot_radius
    space.collision_slop = 0.004 * config.robot_radius
    space.collision_bias = 0.1 ** (math.ceil(config.stride / 0.2) / config.time_step)
    low, high = -ground, config.arena_size + ground
    corners = [(low, low), (high, low), (high, high), (low, high)]
    for side in range(4):
        space.add(pymunk.Segment(space.static_body, corners[side - 1], corners[side], ground))
    for x, y, far_x, far_y, radius in config.obstacles:
        if (x, y) == (far_x, far_y):
            space.add(pymunk.Circle(space.static_body, radius, (x, y)))
        else:
            space.add(pymunk.Segment(space.static_body, (x, y), (far_x, far_y), radius))
    for place in places:
        body = pymunk.Body(1.0, math.inf)
        body.position = place
        space.add(body, pymunk.Circle(body, config.robot_radius))
    return space
