"""Options of the navigation task."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from comm_envs.core.config import GameConfig
from comm_envs.core.options import option
from comm_envs.core.roles import Choice, Numbers, Role
from comm_envs.errors import UsageError

SONAR, ON_TARGET, HEARING = range(8), 8, range(9, 13)  # features of an observation
LEFT, RIGHT, SPEECH = range(3)  # features of an action
QUADRANTS = ("front", "left", "back", "right")
MOVES = {"stop": (0, 0), "forward": (1, 1), "back": (-1, -1), "left": (-1, 1), "right": (1, -1)}
"""The wheels of each discrete move."""
SPOKEN_LEVELS = 3  # of discrete speech, from 0 to 1
MAX_ROBOTS = MAX_TARGETS = 256
MAX_OBSTACLES = 1000
MAX_STRIDE = 20  # body radii that a robot may cover in a step; substeps grow with it
_FINEST = 1e-5  # of the arena's side, or of half a turn: about 100 of float32's smallest steps
_MAX_SONAR_RADII = 500  # further off, the square of a body is lost beside that of its distance


Coordinate = Annotated[float, Field(ge=-1000, le=2000)]
Obstacle = tuple[
    Coordinate, Coordinate, Coordinate, Coordinate, Annotated[float, Field(ge=0, le=1000)]
]


class NavigationConfig(GameConfig):
    arena_size: float = option(7.0, "Side of the square arena, in m", gt=0, le=1000)
    target_radius: float = option(0.75, "In m", gt=0, le=500)
    robot_radius: float = option(0.25, "In m; robots are discs", ge=0.01, le=100)
    sonar_range: float = option(0.75, "In m beyond the body", ge=0.001, le=2000)
    hearing_radius: float = option(2.59, "In m, center to center; 0 is deaf", ge=0, le=2000)
    time_step: float = option(0.25, "Seconds in a step", ge=0.001, le=10)
    max_speed: float = option(1.0, "In m/s, with both wheels at 1", gt=0, le=1000)
    max_turn_rate: float = option(2.0, "In rad/s, with the wheels opposed", gt=0, le=100)
    max_cycles: int = option(200, "Steps until an episode is truncated", ge=1, le=1_000_000)
    n_robots: int = option(4, "Must divide evenly among the targets", ge=1, le=MAX_ROBOTS)
    n_targets: int = option(2, "Each holds n_robots / n_targets robots", ge=1, le=MAX_TARGETS)
    target_places: tuple[tuple[Coordinate, Coordinate], ...] | None = option(
        None, "A row of [x, y] for each target, in m; none draws them for each episode"
    )
    obstacles: tuple[Obstacle, ...] = option(
        (),
        "Rows of [x1, y1, x2, y2, radius], in m: a wall with round ends, or a post",
        max_length=MAX_OBSTACLES,
    )
    channels: int = option(1, "Values that each robot says in a step", ge=1, le=8)
    hear_self: bool = option(False, "Let each robot observe what it last said")
    continuous_actions: bool = option(True, "If false, a robot picks a move and speech levels")
    crowding_penalty: float = option(
        1.0, "Scales what a robot too many in a target costs; 1 is the paper's", ge=0, le=100
    )
    local_ratio: float = option(
        0.0, "The share of a robot's reward that is its own, and not the team's", ge=0, le=1
    )
    stall_limit: int | None = option(
        None, "End an episode when this many robots stall at once; the paper has 2", ge=1, le=256
    )
    sensor_noise: float = option(0.0, "Sigma of Gaussian noise on the sonar values", ge=0, le=10)
    motor_noise: float = option(0.0, "Sigma of Gaussian noise on the wheels", ge=0, le=10)
    hearing_noise: float = option(0.0, "Sigma of Gaussian noise on the hearing values", ge=0, le=10)
    hearing_dropout: float = option(
        0.0, "The chance that a listener misses a speaker in a step", ge=0, le=1
    )
    beacon: bool = option(False, "Hold every robot's speech at 1")
    physics: Literal["pymunk", "compiled"] | None = option(
        None, "None is pymunk for single envs and test scores, and compiled for batches"
    )

    @property
    def episode_steps(self) -> int:
        return self.max_cycles

    @property
    def stride(self) -> float:
        """The most that a robot can cover in a step, in body radii."""
        return self.max_speed * self.time_step / self.robot_radius

    @property
    def hearing(self) -> range:
        """The features of an observation that hold what is heard, channel after channel."""
        return range(HEARING.start, HEARING.start + len(HEARING) * self.channels)

    @field_validator("obstacles", mode="before")
    @classmethod
    def _as_rows(cls, obstacles: Any) -> Any:
        rows = obstacles if isinstance(obstacles, list | tuple) else [obstacles]
        if any(not hasattr(row, "__len__") or len(row) != 5 for row in rows):
            raise ValueError("option obstacles takes rows of five: [[x1, y1, x2, y2, radius], ...]")
        return [list(row) for row in rows]

    @model_validator(mode="after")
    def _check_geometry(self) -> Self:
        if self.n_robots % self.n_targets:
            raise ValueError(
                f"{self.n_robots} robots do not divide evenly among {self.n_targets} targets"
            )
        if self.target_places is not None and len(self.target_places) != self.n_targets:
            raise ValueError(
                f"option target_places needs a row for each of {self.n_targets} targets"
            )
        area = math.pi * (
            self.n_robots * self.robot_radius**2 + self.n_targets * self.target_radius**2
        )
        widest = 2 * max(self.robot_radius, self.target_radius)
        if area > self.arena_size**2 or widest >= self.arena_size:
            raise ValueError(self.no_room())
        if (self.stall_limit or 0) > self.n_robots:
            raise ValueError(f"stall_limit cannot be above the {self.n_robots} robots")
        if self.stride > MAX_STRIDE:
            raise ValueError(f"max_speed * time_step must be at most {MAX_STRIDE} robot radii")
        return self

    def check_precision(self) -> None:
        """Refuse motions and distances that float32, in which worlds are held, would round away."""
        least = _FINEST * self.arena_size
        lengths = {
            "max_speed * time_step": self.max_speed * self.time_step,
            "target_radius": self.target_radius,
            "sonar_range": self.sonar_range,
        }
        for name, length in lengths.items():
            if length < least:
                raise UsageError(
                    f"{name} is {length:g} m, too small for float32 in an arena of "
                    f"{self.arena_size:g} m; it must be at least {least:g}"
                )
        if self.max_turn_rate * self.time_step < _FINEST * math.pi:
            raise UsageError(
                "max_turn_rate * time_step is too small for float32; "
                f"it must be at least {_FINEST * math.pi:.2g} rad"
            )
        if min(self.sonar_range, self.arena_size) > _MAX_SONAR_RADII * self.robot_radius:
            raise UsageError(
                f"sonar_range must be at most {_MAX_SONAR_RADII} robot radii: "
                "in float32 a ray cannot find a robot that is further off"
            )

    def world_bytes(self) -> int:
        size = (48 + 4 * self.channels) * self.n_robots + 8 * self.n_targets
        if self.physics == "pymunk":  # a space with its contacts, and the log that copies replay
            size += (
                500_000 + 2000 * len(self.obstacles) + self.n_robots * (6000 + 18 * self.max_cycles)
            )
        return size

    def idle_interventions(self) -> dict[str, str]:
        if self.hearing_radius == 0 or self.n_robots == 1 or self.hearing_dropout == 1:
            return dict.fromkeys(("deafened", "shuffled", "held"), "no robot can hear another")
        if self.beacon:
            return dict.fromkeys(("shuffled", "held"), "the option beacon holds all speech at 1")
        return {}

    def no_room(self) -> str:
        return (
            f"{self.n_targets} targets of radius {self.target_radius:g} and {self.n_robots} robots "
            f"of radius {self.robot_radius:g} cannot be placed in a {self.arena_size:g} m arena; "
            f"raise arena_size{', or remove obstacles' * bool(self.obstacles)}"
        )

    def roles(self) -> dict[str, Role]:
        suffixes = ["", *(f"_{channel}" for channel in range(1, self.channels))]
        observes = [Numbers("sonar", size=len(SONAR)), Numbers("on_target", labels=["on target"])]
        for suffix in suffixes:
            ears = [f"hears{suffix} {quadrant}" for quadrant in QUADRANTS]
            path = f"robot.speech{suffix}"
            observes.append(Numbers(f"heard{suffix}", size=len(ears), hears=path, labels=ears))
        if self.hear_self:
            observes.append(Numbers("said", size=self.channels))
        acts: list[Numbers | Choice]
        if self.continuous_actions:
            acts = [Numbers("wheels", -1, 1, 2, labels=["left wheel", "right wheel"])]
            acts += [Numbers(f"speech{suffix}") for suffix in suffixes]
        else:
            acts = [Choice("move", len(MOVES))]
            acts += [Choice(f"speech{suffix}", SPOKEN_LEVELS) for suffix in suffixes]
        is_paid, joint = self.local_ratio > 0, not self.continuous_actions
        return {"robot": Role.of(self.n_robots, observes, acts, own_reward=is_paid, joint=joint)}

    def reference(self) -> Self:
        return self if self.physics else self.model_copy(update={"physics": "pymunk"})
