"""Options of the signaling and referential games."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from comm_envs.compiled.draws import MAX_SIGMAS
from comm_envs.core.config import GameConfig, Role
from comm_envs.core.options import option

MAX_CONCEPTS = 4096
MAX_FEATURES = 64
_PAPER_OBJECTS = (0b011, 0b101, 0b110, 0b010, 0b000, 0b111, 0b001, 0b100)

Concepts = Annotated[tuple[int, ...], Field(min_length=1, max_length=MAX_CONCEPTS)]


class ChannelConfig(GameConfig):
    """What the two games share."""

    concepts: Concepts | None = option(
        None, "The concepts that episodes draw from; the rest are held out. None is all"
    )
    decoding: Literal["regression", "classification"] = option(
        "regression", "Whether the receiver answers with a number to be rounded, or with a choice"
    )
    amplitude: Literal["unlimited", "limited"] = option(
        "unlimited", "Limited clips samples to [0, 1]; unlimited, to max_amplitude either way"
    )
    max_amplitude: float = option(10_000.0, "The bound of unlimited samples", ge=1, le=1e30)
    noise: float = option(
        0.0, "Sigma of the Gaussian noise added to each sample, after clipping", ge=0, le=1e6
    )
    window: int = option(10, "Steps in an episode, and samples in a signal", ge=3, le=10_000)
    channels: int = option(1, "Samples or symbols sent at each step", ge=1, le=64)
    alphabet: int | None = option(
        None, "Send one of this many symbols, heard one-hot, in place of a sample", ge=2, le=256
    )
    continuous_actions: bool = option(
        False, "Take each discrete action as a Box of scores, whose first maximum is played"
    )

    @property
    def size(self) -> int:
        """How many concepts or objects there are."""
        raise NotImplementedError

    def feature_table(self) -> NDArray[np.float32]:
        """What the sender sees of each concept, as [concepts, features]."""
        raise NotImplementedError

    @property
    def shown(self) -> int:
        """How many candidates the receiver sees."""
        return 0

    @property
    def episode_steps(self) -> int:
        return self.window

    @property
    def is_random(self) -> bool:
        return bool(self.noise or self.shown)

    @property
    def answers(self) -> int:
        return self.shown or self.size

    @property
    def drawn(self) -> tuple[int, ...]:
        return self.concepts or tuple(range(self.size))

    @property
    def heard_size(self) -> int:
        return self.channels * (self.alphabet or 1)

    @property
    def sample_range(self) -> tuple[float, float]:
        if self.amplitude == "limited" or self.alphabet:
            return 0.0, 1.0
        return -self.max_amplitude, self.max_amplitude

    @field_validator("concepts", mode="before")
    @classmethod
    def _as_list(cls, concepts: Any) -> Any:
        if isinstance(concepts, str) and concepts.lower() == "all":
            return None
        if isinstance(concepts, int | float):
            raise ValueError("option concepts takes a list, such as [0, 1, 2] for the first three")
        return concepts

    @model_validator(mode="after")
    def _check_concepts(self) -> Self:
        if not all(0 <= concept < self.size for concept in self.drawn):
            raise ValueError(f"option concepts must lie from 0 to {self.size - 1}")
        if len(set(self.drawn)) < len(self.drawn):
            raise ValueError("option concepts names a concept twice")
        return self

    def roles(self) -> dict[str, Role]:
        features = self.feature_table().shape[1]
        low, high = self.sample_range
        margin = MAX_SIGMAS * self.noise
        sizes = [self.heard_size, self.shown * features]
        heard = Box(
            np.repeat([low - margin, 0], sizes).astype(np.float32),
            np.repeat([high + margin, 1], sizes).astype(np.float32),
        )
        if self.alphabet:
            speech = self._choice_space(self.channels, self.alphabet)
        else:
            speech = Box(low, high, (self.channels,))
        if self.decoding == "classification":
            guess = self._choice_space(1, self.answers)
        else:
            guess = Box(-1, self.answers, (1,))  # past both ends, so that clipping gives no help
        spoken = self.heard_size if self.continuous_actions else self.channels
        return {
            "sender": Role(1, Box(0, 1, (features,)), speech, speaks=range(spoken)),
            "receiver": Role(1, heard, guess, hears=range(self.heard_size)),
        }

    def _choice_space(self, groups: int, choices: int) -> Box | Discrete | MultiDiscrete:
        if self.continuous_actions:
            return Box(0, 1, (groups * choices,))
        return Discrete(choices) if groups == 1 else MultiDiscrete([choices] * groups)


class SignalConfig(ChannelConfig):
    vocabulary_size: int = option(
        5, "Concept i shows the sender i / vocabulary_size", ge=2, le=MAX_CONCEPTS
    )

    @property
    def size(self) -> int:
        return self.vocabulary_size

    def feature_table(self) -> NDArray[np.float32]:
        return (np.arange(self.size)[:, None] / self.size).astype(np.float32)


class ReferentialConfig(ChannelConfig):
    objects: int | tuple[tuple[int, ...], ...] = option(
        5, f"How many objects there are (2 to {MAX_CONCEPTS}), or their rows of binary features"
    )
    features: int = option(3, "Binary features of an object, if objects is a count", ge=1, le=12)
    shuffle: bool = option(
        False, "Show the receiver fresh candidates in random order, to pick the object from"
    )
    candidates: int = option(3, "Candidates shown with shuffle, the object included", ge=2, le=64)

    @property
    def size(self) -> int:
        return self.objects if isinstance(self.objects, int) else len(self.objects)

    @property
    def shown(self) -> int:
        return self.candidates if self.shuffle else 0

    def feature_table(self) -> NDArray[np.float32]:
        if not isinstance(self.objects, int):
            return np.array(self.objects, np.float32)
        codes = np.array(_PAPER_OBJECTS if self.features == 3 else range(self.size))[: self.size]
        return (codes[:, None] >> np.arange(self.features)[::-1] & 1).astype(np.float32)

    @field_validator("objects", mode="wrap")
    @classmethod
    def _check_objects(cls, given: Any, convert: Any) -> Any:
        try:
            objects = convert(given)
        except ValueError:
            raise ValueError("option objects must be a count, or rows of 0s and 1s") from None
        if not 2 <= (objects if isinstance(objects, int) else len(objects)) <= MAX_CONCEPTS:
            raise ValueError(f"option objects must give from 2 to {MAX_CONCEPTS} objects")
        if isinstance(objects, int):
            return objects
        if len({len(row) for row in objects}) > 1 or not 1 <= len(objects[0]) <= MAX_FEATURES:
            raise ValueError(f"option objects needs rows of one length, from 1 to {MAX_FEATURES}")
        if not {value for row in objects for value in row} <= {0, 1}:
            raise ValueError("option objects takes binary features: 0 or 1")
        if len(set(objects)) < len(objects):
            raise ValueError("option objects has two equal rows, which no sender could tell apart")
        return objects

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if isinstance(self.objects, int) and self.objects > 2**self.features:
            raise ValueError(
                f"{self.features} features give only {2**self.features} objects, "
                f"not {self.objects}; raise the option features"
            )
        if self.shown > len(self.drawn):
            raise ValueError(
                f"{self.shown} candidates cannot be drawn from {len(self.drawn)} objects"
            )
        return self
