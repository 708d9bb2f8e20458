"""The reference physics: one pymunk space for each world.

pymunk's objects cost several times as much as the physics of four discs. So its engine, Chipmunk,
is called through pymunk's C bindings, and stepped from compiled code.
"""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from pymunk._chipmunk_cffi import ffi, lib
from pymunk.batch import BodyFields

from comm_envs.compiled.jit import intrinsic, kernel
from comm_envs.compiled.threads import split
from comm_envs.core.arrays import Array, Mask
from comm_envs.games.navigation.config import NavigationConfig
from comm_envs.games.navigation.world import VX, VY, X, Y

_SUBSTEP_RADII = 0.2  # the furthest that a robot moves before contacts are solved
_OVERLAP_LEFT = 0.1  # the share of an overlap that survives a substep
_ROBOTS_PER_THREAD = 256  # about 0.1 ms of work

_call_c = intrinsic("comm_envs.compiled.foreign:call")


def _address(pointer: Any) -> int:
    return int(ffi.cast("intptr_t", pointer))


_FUNCTIONS = tuple(
    _address(ffi.addressof(lib, name))
    for name in (
        "cpSpaceStep",
        "cpSpaceEachBody",
        "pmSpaceBodySetIteratorFuncBatched",
        "pmSpaceBodyGetIteratorFuncBatched",
    )
)


def _substeps(config: NavigationConfig) -> tuple[int, float]:
    count = math.ceil(config.stride / _SUBSTEP_RADII)
    return count, config.time_step / count


class _Space:
    """Frictionless discs within four walls, for one episode: only a fresh space repeats exactly."""

    def __init__(self, config: NavigationConfig, places: list[list[float]]) -> None:
        self._space = space = lib.cpSpaceNew()
        self._shapes: list[Any] = []
        self._bodies: list[Any] = []
        self.address = _address(space)
        lib.cpSpaceSetCollisionSlop(space, 0.004 * config.robot_radius)
        bias = max(_OVERLAP_LEFT ** (1 / _substeps(config)[1]), 1e-300)
        lib.cpSpaceSetCollisionBias(space, bias)
        ground, thickness = lib.cpSpaceGetStaticBody(space), 4 * config.robot_radius
        low, high = -thickness, config.arena_size + thickness
        corners = [(low, low), (high, low), (high, high), (low, high)]
        for side in range(4):
            self._add(lib.cpSegmentShapeNew(ground, corners[side - 1], corners[side], thickness))
        for x, y, far_x, far_y, radius in config.obstacles:
            if (x, y) == (far_x, far_y):  # a segment without a length has no normal
                self._add(lib.cpCircleShapeNew(ground, radius, (x, y)))
            else:
                self._add(lib.cpSegmentShapeNew(ground, (x, y), (far_x, far_y), radius))
        for place in places:
            self._bodies.append(body := lib.cpBodyNew(1.0, math.inf))
            lib.cpBodySetPosition(body, place)
            lib.cpSpaceAddBody(space, body)
            self._add(lib.cpCircleShapeNew(body, config.robot_radius, (0.0, 0.0)))

    def _add(self, shape: Any) -> None:
        self._shapes.append(lib.cpSpaceAddShape(self._space, shape))

    def __del__(self, lib: Any = lib) -> None:  # the module's names may be gone at exit
        lib.cpSpaceFree(self._space)
        for shape in self._shapes:
            lib.cpShapeFree(shape)
        for body in self._bodies:
            lib.cpBodyFree(body)


class _Transfer:
    """The numbers that pymunk's batch functions read from the bodies, or write to them."""

    def __init__(self, robots: int, fields: BodyFields) -> None:
        self.values = np.zeros(2 * robots + 2)  # a space may list a static body last
        self._floats = ffi.new("pmFloatArray *")
        self._floats.max = len(self.values)
        self._floats.arr = ffi.cast("cpFloat *", self.values.ctypes.data)
        self._batch = ffi.new("pmBatchedData *")
        self._batch.fields, self._batch.floatArray = fields.value, self._floats
        position = np.frombuffer(ffi.buffer(ffi.addressof(self._floats, "num")), np.intc, 1)
        self.arguments = _address(self._batch), position, self.values


@kernel
def _step(
    start: int,
    stop: int,
    functions: tuple[int, int, int, int],
    given: tuple[int, Array, Array],
    read: tuple[int, Array, Array],
    substeps: int,
    dt: float,
    spaces: Array,
    steps: Array,
    log: Array,
    playing: Mask,
    robots: Array,
) -> None:
    step_space, each_body, set_body, get_body = functions
    given_batch, given_position, velocities = given
    read_batch, read_position, places = read
    for world in range(start, stop):
        if not playing[world] or steps[world] == len(log):
            continue
        for robot in range(len(robots)):
            for axis in range(2):
                velocity = robots[robot, VX + axis, world]
                velocities[2 * robot + axis] = log[steps[world], world, robot, axis] = velocity
        steps[world] += 1
        given_position[0] = read_position[0] = 0
        _call_c(each_body, (spaces[world], set_body, given_batch))
        for _ in range(substeps):
            _call_c(step_space, (spaces[world], dt))
        _call_c(each_body, (spaces[world], get_body, read_batch))
        for robot in range(len(robots)):
            robots[robot, X, world] = places[2 * robot]
            robots[robot, Y, world] = places[2 * robot + 1]


class PymunkWorlds:
    """The spaces of a batch."""

    def __init__(self, config: NavigationConfig, worlds: int) -> None:
        self._config, self._substeps = config, _substeps(config)
        self._spaces: dict[int, _Space] = {}
        self._addresses = np.zeros(worlds, np.intp)
        self._least = 1 + _ROBOTS_PER_THREAD // config.n_robots
        self._transfers: dict[int, tuple[_Transfer, _Transfer]] = defaultdict(
            lambda: (
                _Transfer(config.n_robots, BodyFields.VELOCITY),
                _Transfer(config.n_robots, BodyFields.POSITION),
            )
        )
        """By the first world of a thread's share."""
        self._starts = np.zeros((worlds, config.n_robots, 2))
        self._steps = np.zeros(worlds, np.intp)
        self._log = np.empty((config.max_cycles, worlds, config.n_robots, 2), np.float32)
        """Each episode's velocities, since a copy must replay them to get the same contacts."""

    def reset(self, mask: Mask, places: Array) -> None:
        """Take the [worlds, robots, (x, y)] of new episodes."""
        self._starts[mask], self._steps[mask] = places[mask], 0
        for world in mask.nonzero()[0].tolist():
            self._spaces[world] = space = _Space(self._config, places[world].tolist())
            self._addresses[world] = space.address

    def step(self, robots: Array, playing: Mask) -> None:
        """Move the robots, as `world` lays them out, by their velocities."""
        split(self._step_share, len(self._addresses), self._least, robots, playing)

    def _step_share(self, start: int, stop: int, robots: Array, playing: Mask) -> None:
        given, read = self._transfers[start]
        _step(
            start,
            stop,
            _FUNCTIONS,
            given.arguments,
            read.arguments,
            *self._substeps,
            self._addresses,
            self._steps,
            self._log,
            playing,
            robots,
        )

    def __getstate__(self) -> tuple[Any, ...]:
        begun = self._addresses != 0
        return self._config, begun, self._starts, self._steps, self._log[: self._steps.max()]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        config, begun, starts, steps, log = state
        PymunkWorlds.__init__(self, config, len(starts))
        self.reset(begun, starts)
        robots = np.zeros((config.n_robots, VY + 1, len(starts)), np.float32)
        for step, velocities in enumerate(log):
            robots[:, VX : VY + 1] = velocities.transpose(1, 2, 0)
            self.step(robots, step < steps)
