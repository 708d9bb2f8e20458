"""The dialogue game as a batch environment."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from comm_envs.compiled.channel import Line
from comm_envs.core.arrays import Array, Mask
from comm_envs.errors import UsageError
from comm_envs.games.dialogue import bounds, rules
from comm_envs.games.dialogue.config import DialogueConfig
from comm_envs.games.dialogue.scripted import AskInTurn, OneWay
from comm_envs.games.guessing import GuessingGame
from comm_envs.objects.pools import checked_numbers


class DialogueGame(GuessingGame):
    """A questioner must learn some attributes of an object, from answers too short to tell all."""

    Config = DialogueConfig
    scripted: ClassVar[dict[str, Callable[[Any], Any]]] = {"scripted": AskInTurn, "one-way": OneWay}
    start_names = ("object", "wanted")
    viewer = "comm_envs.games.dialogue.viewer:DialogueViewer"
    language_analysis = "comm_envs.games.dialogue.language:DialogueLanguage"
    baseline_preset = "agents.presets.dialogue:DialoguePreset"
    config: DialogueConfig

    def __init__(self, config: DialogueConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self._world, self._pool = config.world, config.pool
        self._progress = np.zeros((rules.WANTED + config.asked, self.num_worlds), np.int32)
        self._scratch = np.zeros(self.num_worlds, np.bool_)
        questioner, (question, guess) = self.roles["questioner"], self.contract.acted["questioner"]
        self._first_rows = questioner.observation_size + np.cumsum([0, *self._world.sizes[:-1]])

        def line(action: int, heard: int, alphabet: int | None, scores: int) -> tuple[Any, ...]:
            return tuple(Line(action, heard, 1, alphabet or 0, scores, 0.0, 1.0, config.noise))

        after_object = questioner.observation_size + sum(self._world.sizes)
        after_wanted = config.asked * len(self._world.sizes)
        self._rules = (
            line(0, after_object, config.question_alphabet, question.width),
            line(questioner.action_size, after_wanted, config.answer_alphabet, 1),
            2 * config.rounds,
            guess.width // config.asked,
        )

    @property
    def objects(self) -> Array:
        """Each world's object, by its number."""
        return self._progress[rules.OBJECT]

    @property
    def wanted(self) -> Array:
        """[worlds, asked]: the attributes that the questioner must name, in order."""
        return self._progress[rules.WANTED :].T

    def _check_starts(self, starts: Mapping[str, Any]) -> dict[str, Any]:
        checked = {}
        if "object" in starts:
            objects = self._per_world("object", starts["object"], ())
            checked["object"] = checked_numbers("object", objects, self._pool.count)
        if "wanted" in starts:
            wanted = self._per_world("wanted", starts["wanted"], (self.config.asked,))
            checked["wanted"] = checked_numbers("wanted", wanted, len(self._world.sizes))
            if not np.diff(np.sort(wanted)).all():
                raise UsageError("wanted names an attribute twice")
        return checked

    def _reset(self, mask: Mask, starts: dict[str, Any]) -> None:
        if "object" in starts:
            np.copyto(self.objects, starts["object"], where=mask)
        else:
            self._pool.draw(self.streams, mask, self.objects)
        if "wanted" in starts:
            np.copyto(self.wanted, starts["wanted"], where=mask[:, None])
        else:
            rules.draw_tasks(mask, len(self._world.sizes), self.streams, self.wanted.T)
        rules.start_episodes(
            mask, self._world.codes, self._first_rows, self._progress, self.observation_rows
        )

    def _step(self) -> None:
        rules.step_episodes(
            *self._rules,
            self._world.codes,
            self.action_rows,
            self.streams,
            self._progress,
            self._scratch,
            self.observation_rows,
            self.reward_row,
            self.flag_rows,
        )

    @property
    def steps_taken(self) -> Array:
        return self._progress[rules.STEPS]

    def chance(self, held_out: bool = False) -> float | None:
        return bounds.chance(self.config, held_out)

    def speaker_meanings(self) -> dict[str, dict[str, Array]]:
        values = self._world.codes[self.objects].T
        return {
            "questioner": {f"wanted {place}": each for place, each in enumerate(self.wanted.T)},
            "answerer": dict(zip(self._world.names, values, strict=True)),
        }

    def right_answers(self) -> dict[str, Array]:
        return {"questioner.guess": self._world.codes[self.objects[:, None], self.wanted]}

    def channel_routes(self) -> dict[str, Array]:
        steps = self._progress[rules.STEPS][:, None, None]
        is_talking = (steps > 0) & (steps < self.config.episode_steps)
        return {
            f"{role}.heard": np.where(is_talking & (steps % 2 == parity), 0, -1)
            for parity, role in enumerate(self.roles)
        }

    def test_starts(self) -> dict[str, Array]:
        return self._with_every_task(self._pool.trained) if self.config.is_listed else {}

    def held_out_starts(self) -> dict[str, Array]:
        if not len(objects := self._pool.tested_held_out):
            return {}
        return self._with_every_task(objects) if self.config.is_listed else {"object": objects}

    def _with_every_task(self, objects: Array) -> dict[str, Array]:
        tasks = list(itertools.permutations(range(len(self._world.sizes)), self.config.asked))
        return {"object": objects.repeat(len(tasks)), "wanted": np.tile(tasks, (len(objects), 1))}
