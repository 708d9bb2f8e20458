"""What each question and each answer means, read from test episodes."""

import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from comm_envs.analysis.information import mutual_information
from comm_envs.analysis.language import Language, Picture
from comm_envs.analysis.symbol_plots import plot_shares
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.tables import Rows
from comm_envs.games.dialogue.bounds import one_way_ceiling
from comm_envs.games.dialogue.config import DialogueConfig

_LEVELS = 8  # that a real-valued channel is cut into
_FEWEST_EPISODES = 2000
_FEWEST_USES = 10  # of a word, before anything is said of its meaning
_NEARLY_ALWAYS = 0.95
_LEAST_BITS = 0.05
_MOST_ROWS, _MOST_COLUMNS = 40, 24  # of a picture


class _Conversations:
    """Episodes as arrays with a row for each."""

    def __init__(self, transcript: Transcript) -> None:
        contract, seen = transcript.env.contract, transcript.recording.observations
        self.world = transcript.env.config.world
        self.wanted = contract.observed_field("questioner.wanted").read(seen["questioner"][0, :, 0])
        self.objects = contract.observed_field("answerer.object").read(seen["answerer"][0, :, 0])
        self.questions = _words(transcript, "questioner.question")[:-1:2]
        self.answers = _words(transcript, "answerer.answer")[1::2]
        """[rounds, episodes], as text."""

    def question_groups(self) -> Iterator[tuple[dict[str, Any], Mask]]:
        for number, said in enumerate(self.questions):
            for question in _frequent(said):
                yield {"round": number + 1, "question": question}, said == question

    def answer_groups(self) -> Iterator[tuple[dict[str, Any], Mask]]:
        for names, asked in self.question_groups():
            said = self.answers[names["round"] - 1]
            for answer in _frequent(said[asked]):
                yield names | {"answer": answer}, asked & (said == answer)

    def task_names(self, picked: Mask) -> list[str]:
        tasks = np.unique(self.wanted[picked], axis=0).tolist()
        return [" then ".join(self.world.names[each] for each in task) for task in tasks]

    def told_of(self, number: int, picked: Mask) -> str:
        """The attributes that a round's answer tells of in these episodes, the best told first."""
        answers = np.unique(self.answers[number][picked], return_inverse=True)[1][:, None]
        bits = [mutual_information(values, answers) for values in self.objects[picked].T]
        told = [each for each in np.argsort(bits)[::-1] if bits[each] > _LEAST_BITS]
        return ", ".join(f"{self.world.names[each]} ({bits[each]:.2f} bits)" for each in told)

    def certain_values(self, picked: Mask) -> str:
        facts = []
        for name, values, codes in zip(
            self.world.names, self.world.values, self.objects[picked].T, strict=True
        ):
            if (counts := np.bincount(codes)).max() >= _NEARLY_ALWAYS * len(codes):
                facts.append(f"{name} = {values[counts.argmax()]}")
        return ", ".join(facts)


def _words(transcript: Transcript, path: str) -> Array:
    """[steps, episodes]: each symbol, or the range that each number lies in."""
    field = transcript.env.contract.acted_field(path)
    said = transcript.said(field)[:, :, 0, 0]
    if field.choices:
        return said.astype(str)
    ranges = [f"{level / _LEVELS:.2f}-{(level + 1) / _LEVELS:.2f}" for level in range(_LEVELS)]
    return np.array(ranges)[(said * _LEVELS).astype(int).clip(max=_LEVELS - 1)]


def _frequent(words: Array) -> list[str]:
    distinct, counts = np.unique(words, return_counts=True)
    return sorted(distinct[counts >= _FEWEST_USES].tolist(), key=lambda word: (len(word), word))


def _label(names: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in names.items())


class DialogueLanguage(Language):
    noise_option = "noise"
    noise_levels = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0)
    config: DialogueConfig

    @functools.cached_property
    def _talks(self) -> _Conversations:
        return _Conversations(Transcript(self.game, self.policy, _FEWEST_EPISODES))

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        talks = self._talks
        report["measures"]["one_way_ceiling"] = one_way_ceiling(self.config)
        report["lexicon"] = {
            "questions": [
                names
                | {
                    "share": float(picked.mean()),
                    "asked when wanting": "; ".join(talks.task_names(picked)[:_MOST_COLUMNS]),
                    "its answer tells of": talks.told_of(names["round"] - 1, picked),
                }
                for names, picked in talks.question_groups()
            ],
            "answers": [
                names | {"share": float(picked.mean()), "means": talks.certain_values(picked)}
                for names, picked in talks.answer_groups()
            ],
        }

    def tables(self, report: Mapping[str, Any]) -> dict[str, Rows]:
        return report["lexicon"]

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        return list(filter(None, [self._questions_picture(), self.portrait()]))

    def _questions_picture(self) -> Picture | None:
        talks = self._talks
        groups = list(itertools.islice(talks.question_groups(), _MOST_COLUMNS))
        tasks = np.unique(talks.wanted, axis=0)[:_MOST_ROWS]
        shares = [
            [picked[(talks.wanted == task).all(1)].mean() for _, picked in groups] for task in tasks
        ]
        rows = talks.task_names(np.ones(len(talks.wanted), np.bool_))[:_MOST_ROWS]
        caption = "The questions that are asked for each list of wanted attributes."
        return _shares_picture("questions", caption, shares, rows, [_label(n) for n, _ in groups])

    def portrait(self) -> Picture | None:
        talks, world = self._talks, self.config.world
        groups = list(itertools.islice(talks.answer_groups(), _MOST_ROWS))
        facts = [(each, code) for each, size in enumerate(world.sizes) for code in range(size)]
        facts = facts[:_MOST_COLUMNS]
        shares = [
            [(talks.objects[picked, each] == code).mean() for each, code in facts]
            for _, picked in groups
        ]
        columns = [f"{world.names[each]} = {world.values[each][code]}" for each, code in facts]
        caption = "How often the object has each value, given a question and its answer."
        return _shares_picture("answers", caption, shares, [_label(n) for n, _ in groups], columns)


def _shares_picture(
    name: str, caption: str, shares: list[list[float]], rows: list[str], columns: list[str]
) -> Picture | None:
    if not rows or not columns:
        return None
    size = (4.2 + 0.4 * len(columns), 2 + 0.24 * len(rows))
    return Picture(name, caption, lambda ax: plot_shares(shares, rows, columns, ax), size)
