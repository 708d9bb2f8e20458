"""Options of the dialogue game."""

import math
from typing import Self

from pydantic import model_validator

from comm_envs.compiled.draws import MAX_SIGMAS
from comm_envs.core.options import option
from comm_envs.core.roles import Choice, Numbers, Role
from comm_envs.objects.attributes import MAX_VALUES, AttributeOptions
from comm_envs.objects.options import HeldOut

_MOST_LISTED_CASES = 2048  # pairs of an object and a task; more are sampled


class DialogueConfig(AttributeOptions):
    held_out: HeldOut = option(
        0.2, "The share of objects that training never shows, or a list of them"
    )
    values: int = option(
        4, "Values of each attribute; all combinations are objects", ge=2, le=MAX_VALUES
    )
    asked: int = option(2, "Attributes whose values the questioner must name", ge=1, le=19)
    rounds: int = option(2, "Questions, each followed by its answer", ge=1, le=500)
    question_alphabet: int | None = option(
        3, "Symbols that a question can be; none sends a number from 0 to 1", ge=2, le=10_000
    )
    answer_alphabet: int | None = option(4, "The same for an answer", ge=2, le=10_000)
    noise: float = option(
        0.0, "Sigma of the Gaussian noise on each number or one-hot entry heard", ge=0, le=1e6
    )

    @property
    def episode_steps(self) -> int:
        return 2 * self.rounds + 1

    @property
    def tasks(self) -> int:
        """How many lists of wanted attributes there are."""
        return math.perm(len(self.world.sizes), self.asked)

    @property
    def is_listed(self) -> bool:
        """Whether training and tests cycle through every task for every object."""
        return self.pool.weights is None and self.pool.count * self.tasks <= _MOST_LISTED_CASES

    @property
    def is_random(self) -> bool:
        return self.noise > 0 or not self.is_listed

    @model_validator(mode="after")
    def _check_asked(self) -> Self:
        if self.asked > (attributes := len(self.world.sizes)):
            raise ValueError(f"option asked cannot be above the {attributes} attributes")
        return self

    def roles(self) -> dict[str, Role]:
        sizes, names = self.world.sizes, self.world.names
        question, hears_question = self._channel("questioner", "question", self.question_alphabet)
        answer, hears_answer = self._channel("answerer", "answer", self.answer_alphabet)
        wanted = Choice("wanted", len(sizes), self.asked)
        guess = Choice("guess", max(sizes), self.asked)
        return {
            "questioner": Role.of(1, [wanted, hears_answer], [question, guess]),
            "answerer": Role.of(
                1, [Choice("object", sizes, labels=names), hears_question], [answer]
            ),
        }

    def _channel(
        self, role: str, name: str, alphabet: int | None
    ) -> tuple[Numbers | Choice, Numbers | Choice]:
        """The speaker's field and the listener's."""
        margin, path = MAX_SIGMAS * self.noise, f"{role}.{name}"
        if alphabet:
            return Choice(name, alphabet), Choice("heard", alphabet, hears=path, margin=margin)
        return Numbers(name), Numbers("heard", -margin, 1 + margin, hears=path)
