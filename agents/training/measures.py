"""The measures of a language that a run's history follows. None of them chooses a champion."""

import math

import numpy as np

from comm_envs.analysis.compositionality import message_entropy, positional_disentanglement
from comm_envs.analysis.corpus import NOTHING
from comm_envs.analysis.language import language_of
from comm_envs.analysis.speakers import corpus_of, speaker_measures, utterances
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import Policy

_OF_ANY_SPEECH = ("mutual_information", "topographic_similarity")
_OF_SYMBOLS = ("positional_disentanglement", "message_entropy", "mean_length")
_MEASURED_STEPS, _FEWEST_EPISODES, _MOST_EPISODES = 8192, 32, 1000


def measure_names(game: BatchEnv) -> tuple[str, ...]:
    """They describe the first role whose meanings the game declares."""
    speaker = next(iter(game.speaker_meanings()), None)
    if speaker is None:
        return ()
    is_symbolic = all(field.choices for field in game.contract.speech if field.role == speaker)
    return _OF_ANY_SPEECH + (_OF_SYMBOLS if is_symbolic else ())


def language_measures(game: BatchEnv, policy: Policy) -> list[float]:
    """On a small sample of episodes. A figure that cannot be had is NaN."""
    if not (names := measure_names(game)):
        return []
    episodes = _MEASURED_STEPS // (game.config.episode_steps or _MEASURED_STEPS)
    transcript = Transcript(game, policy, min(max(episodes, _FEWEST_EPISODES), _MOST_EPISODES))
    by_step = language_of(game, policy).speaks_by_step
    said = utterances(transcript, next(iter(transcript.meanings)), by_step)
    found = speaker_measures(said)
    if corpus := corpus_of(said, np.ones(len(said.signals), np.bool_)):
        found["message_entropy"] = message_entropy(corpus.messages)
        found["mean_length"] = float((said.signals != NOTHING).sum((1, 2)).mean())
        if corpus.attributes and corpus.meanings.dtype.kind != "f":
            found["positional_disentanglement"] = positional_disentanglement(
                corpus.meanings, corpus.messages
            )
    return [found.get(name, math.nan) for name in names]
