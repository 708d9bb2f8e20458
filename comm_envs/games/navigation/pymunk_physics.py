"""The reference physics: one pymunk space for each world."""

import math
import threading
from typing import Any

import numpy as np
import pymunk
from pymunk import batch

from comm_envs.core.arrays import Array
from comm_envs.games.navigation.config import NavigationConfig

_SUBSTEP_RADII = 0.2  # the furthest that a robot moves before contacts are solved
_OVERLAP_LEFT = 0.1  # the share of an overlap that survives a substep


class _Buffers(threading.local):
    """pymunk never frees a Buffer, so each thread makes its two only once."""

    def __init__(self) -> None:
        self.velocities, self.positions = batch.Buffer(), batch.Buffer()


_buffers = _Buffers()


class PymunkWorld:
    """Frictionless discs within four walls, for one episode: only a fresh space repeats exactly."""

    def __init__(self, config: NavigationConfig, places: list[list[float]]) -> None:
        self._config, self._start = config, places
        self._substeps = math.ceil(config.stride / _SUBSTEP_RADII)
        self._dt = config.time_step / self._substeps
        self._commands = bytearray()
        self.space = space = pymunk.Space()
        space.collision_slop = 0.004 * config.robot_radius
        space.collision_bias = max(_OVERLAP_LEFT ** (1 / self._dt), 1e-300)
        thickness = 4 * config.robot_radius
        low, high = -thickness, config.arena_size + thickness
        corners = [(low, low), (high, low), (high, high), (low, high)]
        for side in range(4):
            space.add(
                pymunk.Segment(space.static_body, corners[side - 1], corners[side], thickness)
            )
        for x, y, far_x, far_y, radius in config.obstacles:
            if (x, y) == (far_x, far_y):  # a segment without a length has no normal
                space.add(pymunk.Circle(space.static_body, radius, (x, y)))
            else:
                space.add(pymunk.Segment(space.static_body, (x, y), (far_x, far_y), radius))
        for x, y in places:
            body = pymunk.Body(1.0, math.inf)
            body.position = x, y
            space.add(body, pymunk.Circle(body, config.robot_radius))

    def step(self, velocities: Array) -> Array:
        """Take each robot's (vx, vy), and return its new (x, y)."""
        command = velocities.astype(np.float64).tobytes()
        self._commands += command
        space, given, read = self.space, _buffers.velocities, _buffers.positions
        given.set_float_buf(command + bytes(16))  # the static body is listed last
        batch.set_space_bodies(space, batch.BodyFields.VELOCITY, given)
        for _ in range(self._substeps):
            space.step(self._dt)
        read.clear()
        batch.get_space_bodies(space, batch.BodyFields.POSITION, read)
        return np.ndarray(velocities.shape, np.float64, read.float_buf()[:])

    def __getstate__(self) -> tuple[Any, ...]:
        return self._config, self._start, self._commands

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """Replay the episode, since a space that is copied during a contact drifts."""
        config, places, commands = state
        PymunkWorld.__init__(self, config, places)
        for command in np.frombuffer(commands).reshape(-1, len(places), 2):
            self.step(command)
