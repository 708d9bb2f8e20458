"""Options of the signaling game, and those that it shares with the referential game."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from comm_envs.compiled.draws import MAX_SIGMAS
from comm_envs.core.config import GameConfig
from comm_envs.core.options import option
from comm_envs.core.roles import Choice, Numbers, Role
from comm_envs.objects.pools import Pool

MAX_CONCEPTS = 4096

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
    def episode_steps(self) -> int:
        return self.window

    @property
    def is_random(self) -> bool:
        return self.noise > 0

    @property
    def answers(self) -> int:
        """How many guesses the receiver can make."""
        return self.size

    @property
    def pool(self) -> Pool:
        """The concepts that training draws, and those that it never sees."""
        return Pool(self.size, np.array(self.concepts or range(self.size)))

    @property
    def is_listed(self) -> bool:
        """Whether training and tests cycle through the concepts, and do not sample them."""
        return True

    @property
    def heard_size(self) -> int:
        return self.channels * (self.alphabet or 1)

    @property
    def sample_range(self) -> tuple[float, float]:
        if self.amplitude == "limited" or self.alphabet:
            return 0.0, 1.0
        return -self.max_amplitude, self.max_amplitude

    @property
    def largest_disturbance(self) -> float:
        """How far what is heard can lie from what was sent."""
        return MAX_SIGMAS * self.noise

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
        if not all(0 <= concept < self.size for concept in self.concepts or ()):
            raise ValueError(f"option concepts must lie from 0 to {self.size - 1}")
        if self.concepts and len(set(self.concepts)) < len(self.concepts):
            raise ValueError("option concepts names a concept twice")
        return self

    def idle_options(self) -> dict[str, str]:
        idle = super().idle_options()
        if self.alphabet:
            idle |= dict.fromkeys(("amplitude", "max_amplitude"), "with an alphabet")
        elif self.amplitude == "limited":
            idle["max_amplitude"] = "with a limited amplitude"
        return idle

    def roles(self) -> dict[str, Role]:
        (low, high), margin, channels = self.sample_range, self.largest_disturbance, self.channels
        speech: Numbers | Choice
        heard: Numbers | Choice
        if self.alphabet:
            speech = Choice("speech", self.alphabet, channels)
            heard = Choice("heard", self.alphabet, channels, hears="sender.speech", margin=margin)
        else:
            speech = Numbers("speech", low, high, channels)
            heard = Numbers("heard", low - margin, high + margin, channels, hears="sender.speech")
        # A number reaches past both ends, so that clipping gives no help.
        is_number = self.decoding == "regression"
        guess = Numbers("guess", -1, self.answers) if is_number else Choice("guess", self.answers)
        scores = self.continuous_actions
        return {
            "sender": Role.of(1, [self.sender_sees()], [speech], scores=scores),
            "receiver": Role.of(1, [heard, *self.receiver_sees()], [guess], scores=scores),
        }

    def sender_sees(self) -> Numbers:
        return Numbers("concept")

    def receiver_sees(self) -> list[Numbers]:
        """The fields after what it hears."""
        return []


class SignalConfig(ChannelConfig):
    vocabulary_size: int = option(
        5, "Concept i shows the sender i / vocabulary_size", ge=2, le=MAX_CONCEPTS
    )

    @property
    def size(self) -> int:
        return self.vocabulary_size

    def feature_table(self) -> NDArray[np.float32]:
        table = (np.arange(self.size)[:, None] / self.size).astype(np.float32)
        table.flags.writeable = False  # as a user's is, so that one compiled kernel serves both
        return table
