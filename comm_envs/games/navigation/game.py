"""The navigation task as a batch environment."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from comm_envs.compiled.lanes import WIDTH, world_rows
from comm_envs.compiled.threads import split
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.batch import BatchEnv
from comm_envs.errors import UsageError
from comm_envs.games.navigation import kernels
from comm_envs.games.navigation.actions import speech_levels, wheel_speeds
from comm_envs.games.navigation.config import (
    HEARING,
    SONAR,
    SPEECH,
    NavigationConfig,
)
from comm_envs.games.navigation.crowds import with_crowd
from comm_envs.games.navigation.kernels import DRIVE, MOVE, SENSE, SETTLE
from comm_envs.games.navigation.layouts import check_discs
from comm_envs.games.navigation.obstacles import obstacle_table
from comm_envs.games.navigation.scripted import DesignedProtocol, SilentExplorer
from comm_envs.games.navigation.world import (
    HEADING,
    MORE_SAID,
    SAID,
    pack,
    quantities,
)

# An arena that gives 256 layouts in 100 tries each will not fail 100,000 tries in a row.
_PROBES, _FEW_TRIES, _MANY_TRIES = 256, 100, 100_000
_PAIR_BLOCKS_PER_THREAD = 2048  # about 0.1 ms of work


@functools.lru_cache(maxsize=64)
def _has_room(config: NavigationConfig) -> bool:
    """Whether layouts are found so readily that no later reset will fail, whatever its seed."""
    targets, obstacles = world_rows((config.n_targets, 2), _PROBES), obstacle_table(config)
    if config.target_places:
        targets[:] = np.array(config.target_places)[..., None]
    return kernels.place(
        pack(config),
        obstacles,
        np.ones(_PROBES, np.bool_),
        (False, bool(config.target_places)),
        _FEW_TRIES,
        world_rows((config.n_robots, quantities(config)), _PROBES),
        targets,
        world_rows((), _PROBES),
        np.arange(_PROBES, dtype=np.uint64),
    )


class PioneerNavigation(BatchEnv):
    """Robots with short sonar must spread evenly over targets that they only sense from inside."""

    Config = NavigationConfig
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {
        "protocol": DesignedProtocol,
        "explorer": SilentExplorer,
    }
    start_names = ("robots", "targets")
    viewer = "comm_envs.games.navigation.viewer:NavigationViewer"
    language_analysis = "comm_envs.games.navigation.language:RobotLanguage"
    baseline_preset = "agents.presets.navigation:NavigationPreset"
    score_name = "fitness"
    config: NavigationConfig

    def __init__(self, config: NavigationConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        worlds, robots = self.num_worlds, config.n_robots
        self.backend = config.physics or "compiled"
        config.check_precision()
        self._rules = pack(config)
        self._obstacles = obstacle_table(config)
        self._robots = world_rows((robots, quantities(config)), worlds)
        self._decoded = None
        """The wheels and speech that discrete actions stand for."""
        if not config.continuous_actions:
            self._decoded = world_rows((robots * (SPEECH + config.channels),), worlds)
        self._has_room = False
        if config.target_places:
            self._check_starts({"targets": config.target_places})
        self._targets = world_rows((config.n_targets, 2), worlds)
        self._steps = world_rows((), worlds)
        self._playing = world_rows((), worlds, np.bool_)
        self._spaces = None
        if self.backend == "pymunk":
            from comm_envs.games.navigation.pymunk_physics import PymunkWorlds

            self._spaces = PymunkWorlds(config, worlds)
        self._advance_blocks = with_crowd(kernels.advance, robots)
        self._blocks = -(-worlds // WIDTH)
        self._least_blocks = 1 + _PAIR_BLOCKS_PER_THREAD // robots**2
        size, turn = config.arena_size, math.pi + 1e-5
        low = [0, 0, -turn, 0] * robots + [0, 0] * config.n_targets + [0]
        high = [size, size, turn, 1] * robots + [size, size] * config.n_targets + [1]
        more = robots * (config.channels - 1)
        low, high = low + [0] * more, high + [1] * more
        self.state_space = Box(np.array(low, np.float32), np.array(high, np.float32))

    @property
    def robots(self) -> Array:
        """[worlds, robots, (x, y, heading)]."""
        return self._robots[:, : HEADING + 1, : self.num_worlds].transpose(2, 0, 1)

    @property
    def targets(self) -> Array:
        """[worlds, targets, (x, y)]."""
        return self._targets[:, :, : self.num_worlds].transpose(2, 0, 1)

    @property
    def speech(self) -> Array:
        """[worlds, robots]: what was said in the last step, on the first channel."""
        return self._robots[:, SAID, : self.num_worlds].T

    @property
    def speeches(self) -> Array:
        """[worlds, robots, channels]: a copy of the same for every channel."""
        rows = [SAID, *range(MORE_SAID, self._robots.shape[1])]
        return self._robots[:, rows, : self.num_worlds].transpose(2, 0, 1)

    def state(self) -> Array:
        """Each robot's x, y, heading and speech, each target's x and y, and the time gone by.

        Each robot's speech on any further channels comes last.
        """
        worlds = self.num_worlds
        elapsed = self._steps / self.config.max_cycles
        parts = (self._robots[:, : SAID + 1], self._targets, elapsed, self._robots[:, MORE_SAID:])
        return np.concatenate([part[..., :worlds].reshape(-1, worlds) for part in parts]).T

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        """`occupancy` is 0 off the targets, and on one 1 with room, 2 if full and 3 if crowded."""
        config = self.config
        offsets = self.robots[:, :, None, :2] - self.targets[:, None]
        inside = np.linalg.norm(offsets, axis=-1) <= config.target_radius
        company = (inside * inside.sum(1, keepdims=True)).max(-1)
        on_target = company > 0
        occupancy = on_target * (2 + np.sign(company - config.n_robots // config.n_targets))
        senses = self.observations["robot"][..., SONAR].max(-1) > 0.1
        blocked = np.where(on_target, occupancy > 1, senses)
        return {"robot": {"on target": on_target, "obstacle near": blocked, "occupancy": occupancy}}

    def channel_routes(self) -> dict[str, Array]:
        speakers = np.empty((len(self._robots), len(HEARING), len(self._steps)), np.float32)
        listen = with_crowd(kernels.listen, len(self._robots))
        split(listen, self._blocks, self._least_blocks, None, self._rules, self._robots, speakers)
        numbers = speakers[..., : self.num_worlds]
        has_spoken = self._steps[: self.num_worlds] > 0
        routes = (numbers * has_spoken).astype(np.int32).transpose(2, 0, 1) - 1
        return {field.path: routes for field in self.contract.heard}

    def scores(self, returns: Array) -> Array:
        return returns / self.config.max_cycles

    def score_range(self) -> tuple[float, float]:
        config = self.config
        crowded = 1 - 2 * config.crowding_penalty * (1 - 1 / config.n_targets)
        return min(crowded, 0.5), 1.0

    def _check_starts(self, starts: Mapping[str, Any]) -> dict[str, Any]:
        config, checked = self.config, {}
        for kind, shape, radius in (
            ("robot", (config.n_robots, 3), config.robot_radius),
            ("target", (config.n_targets, 2), config.target_radius),
        ):
            if (name := f"{kind}s") in starts:
                checked[name] = self._per_world(name, starts[name], shape).astype(np.float64)
                check_discs(kind, checked[name], radius, config.arena_size, self._obstacles)
        if "robots" in checked:
            headings = checked["robots"][..., HEADING]
            headings -= 2 * math.pi * np.rint(headings / (2 * math.pi))
        return checked

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        if places := self.config.target_places:
            self.targets[mask] = places
        for name, layout in starts.items():
            getattr(self, name)[mask] = layout[mask]
        given = ("robots" in starts, "targets" in starts or bool(places))
        if not starts and not self._has_room:
            if not _has_room(self.config):
                raise UsageError(self.config.no_room())
            self._has_room = True
        tries = _FEW_TRIES if starts else _MANY_TRIES
        if not kernels.place(
            self._rules,
            self._obstacles,
            mask,
            given,
            tries,
            self._robots,
            self._targets,
            self._steps,
            self.streams,
        ):
            raise UsageError(self.config.no_room())
        if self._spaces:
            self._spaces.reset(mask, self.robots[..., :2])
        self._playing[: self.num_worlds] = mask
        self._advance(SENSE)

    def _decode(self, decoded: Array) -> None:
        contract, played = self.contract, self.actions["robot"]
        actions = np.dstack([wheel_speeds(contract, played), speech_levels(contract, played)])
        decoded[:, : self.num_worlds] = actions.reshape(self.num_worlds, -1).T

    def _step(self) -> None:
        if self._decoded is not None:
            self._decode(self._decoded)
        if self._spaces is None:
            self._advance(DRIVE | MOVE | SENSE | SETTLE)
            return
        self._advance(DRIVE)
        self._spaces.step(self._robots, self._playing)
        self._advance(SENSE | SETTLE)

    def _advance(self, phases: int) -> None:
        split(
            self._advance_blocks,
            self._blocks,
            self._least_blocks,
            None,
            phases,
            self._rules,
            self._obstacles,
            self.action_rows if self._decoded is None else self._decoded,
            self._robots,
            self._targets,
            self._steps,
            self.streams,
            self._playing,
            self.observation_rows,
            self.reward_rows,
            self.flag_rows,
        )
