"""Pairs with a fixed way to talk. Where symbols or rounds are too few, they guess the rest."""

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.contract import Contract
from comm_envs.core.fields import Field
from comm_envs.games.dialogue.config import DialogueConfig
from comm_envs.games.scripts import ScriptedTeam


def _spoken(field: Field, numbers: Array, count: int) -> Array:
    """One of `count` numbers as a symbol, or as one of as many evenly spaced levels."""
    said = numbers % field.choices[0] if field.choices else numbers / max(count - 1, 1)
    return field.encode(said[:, None])


def _understood(field: Field, seen: Array, count: int) -> Array:
    heard = field.read(seen)[:, 0]
    numbers = heard if field.choices else np.rint(heard * (count - 1)).astype(np.int64)
    return numbers.clip(0, count - 1)


class AskInTurn(ScriptedTeam):
    """Each question names the next wanted attribute, and each answer is that attribute's value."""

    def __init__(self, config: DialogueConfig) -> None:
        self._contract, self._asked = Contract(config.roles()), config.asked
        self._attributes, self._values = len(config.world.sizes), max(config.world.sizes)
        super().__init__(self._contract.roles, np.zeros(self._attributes, np.int64))

    def _play(self, role: str, seen: Array, steps: Array) -> Array:
        return (self._question if role == "questioner" else self._answer)(seen, steps)

    def _topic(self, wanted: Array, rounds: Array) -> Array:
        """The attribute that each world's round is about."""
        return wanted[np.arange(len(wanted)), rounds % self._asked]

    def _topic_answered(self, question: Array, rounds: Array) -> Array:
        return question

    def _question(self, seen: Array, steps: Array) -> Array:
        wanted_field, heard = self._contract.observed["questioner"]
        question, guess = self._contract.acted["questioner"]
        wanted, worlds = wanted_field.read(seen), np.arange(len(seen))
        told, value = self._topic(wanted, steps // 2 - 1), _understood(heard, seen, self._values)
        is_told = (steps > 0) & (steps % 2 == 0)
        self._memory[worlds, told] = np.where(is_told, value, self._memory[worlds, told])
        asking = _spoken(question, self._topic(wanted, steps // 2), self._attributes)
        return np.hstack([asking, guess.encode(self._memory[worlds[:, None], wanted])])

    def _answer(self, seen: Array, steps: Array) -> Array:
        (shown, heard), (answer,) = (
            self._contract.observed["answerer"],
            self._contract.acted["answerer"],
        )
        topic = self._topic_answered(_understood(heard, seen, self._attributes), steps // 2)
        return _spoken(answer, shown.read(seen)[np.arange(len(seen)), topic], self._values)


class OneWay(AskInTurn):
    """The answerer tells the attributes in their own order, whatever it is asked."""

    def _topic(self, wanted: Array, rounds: Array) -> Array:
        return rounds % self._attributes

    def _topic_answered(self, question: Array, rounds: Array) -> Array:
        return rounds % self._attributes
