"""What a speaker's signals say of the meanings that its game declares."""

import math
from typing import NamedTuple

import numpy as np

from comm_envs.analysis.corpus import NOTHING, Corpus, Messages
from comm_envs.analysis.distances import minimum_distance
from comm_envs.analysis.information import entropy, mutual_information, row_labels
from comm_envs.analysis.topography import topographic_similarity
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.core.fields import Field
from comm_envs.evaluation.interventions import idle_kinds

_SILENT_BELOW = 0.05  # of the states' entropy: geometry would then describe noise or drift
_MOST_COMPARED = 4096  # states
_BINS = 8


class Utterances(NamedTuple):
    """A row for each thing that a role's agents said."""

    names: list[str]
    meanings: Array
    """[rows, names]."""
    signals: Array
    """[rows, steps, values]: a whole episode's speech, or one step's where meanings change.

    Symbols are whole numbers, with -1 where nothing was delivered. Numbers are 0 there.
    """
    intended: Array
    """The same with all that was said, delivered or not."""
    episodes: Array
    """[rows]: the world that each was said in."""


def utterances(transcript: Transcript, role: str, by_step: bool = False) -> Utterances:
    """An episode is one message, unless `by_step` is asked for or its meaning changes."""
    named, running = transcript.meanings[role], transcript.running
    fields = [field for field in transcript.env.contract.speech if field.role == role]
    is_symbolic = all(field.choices for field in fields)
    meanings = np.stack(list(named.values()), axis=-1)
    by_step = by_step or bool((meanings != meanings[0])[running].any())
    parts = [_comparable(transcript, field, is_symbolic, by_step) for field in fields]
    reached = [transcript.delivered(field)[..., None] for field in fields]
    intended = np.concatenate(parts, axis=-1)
    silence = NOTHING if is_symbolic else 0
    signals = np.concatenate(
        [np.where(*pair, silence) for pair in zip(reached, parts, strict=True)], axis=-1
    )
    is_heard = np.any(reached, axis=0)[..., 0]
    if by_step:
        picked = is_heard if is_heard.any() else np.broadcast_to(running[..., None], is_heard.shape)
        rows = signals[picked][:, None]
        return Utterances(list(named), meanings[picked], rows, rows, picked.nonzero()[1])
    steps = is_heard.any((1, 2)) if is_heard.any() else [0]
    _, worlds, agents, values = signals.shape
    signals, intended = (
        each[steps].transpose(1, 2, 0, 3).reshape(worlds * agents, -1, values)
        for each in (signals, intended)
    )
    episodes = np.arange(worlds).repeat(agents)
    return Utterances(
        list(named), meanings[0].reshape(len(episodes), -1), signals, intended, episodes
    )


def _comparable(transcript: Transcript, field: Field, is_symbolic: bool, by_step: bool) -> Array:
    said = transcript.said(field) if is_symbolic else field.one_hot(transcript.said(field))
    if "shuffled" in idle_kinds(transcript.env):
        return np.zeros_like(said)  # what the game overrides, or nobody hears, is no signal
    if by_step and not is_symbolic:  # or a drift far below anything heard would be counted
        unit = 0.01 * min(1.0, np.subtract(*field.bounds[::-1]).max()) or 1.0
        return np.rint(said / unit) * unit
    return said


def speaker_measures(said: Utterances) -> dict[str, float]:
    """Positive signaling and the geometry of the code. A figure that cannot be had is NaN."""
    signals = said.signals.reshape(len(said.signals), -1)
    states, found = _states(said.meanings), dict.fromkeys(_MEASURES, math.nan)
    if states is None:
        found["topographic_similarity"] = float(topographic_similarity(said.meanings, signals))
        return found
    bits = mutual_information(states, signals, episodes=said.episodes)
    if bits and not np.array_equal(said.signals, said.intended):
        # What is delivered may depend on the meaning, and that is the game's doing, not a signal.
        bits = min(bits, mutual_information(states, said.intended, episodes=said.episodes))
    found |= {"mutual_information": bits, "state_entropy": entropy(states)}
    if bits > _SILENT_BELOW * entropy(states):
        groups = np.split(states.argsort(kind="stable"), np.bincount(states).cumsum()[:-1])
        meanings = np.array([_typical(said.meanings[rows]) for rows in groups])
        typical = np.array([_typical(signals[rows]) for rows in groups])
        found["topographic_similarity"] = float(topographic_similarity(meanings, typical))
        if len(groups) <= _MOST_COMPARED:
            is_symbolic = typical.dtype.kind == "i"
            found["minimum_distance"] = minimum_distance(
                typical, "hamming" if is_symbolic else "euclidean"
            ) * (typical.shape[1] if is_symbolic else 1)
    return found


_MEASURES = ("mutual_information", "state_entropy", "topographic_similarity", "minimum_distance")


def _states(meanings: Array) -> Array | None:
    """A label for each meaning, or for each bin of real ones; None if these seldom repeat."""
    states = row_labels(meanings)
    if meanings.dtype.kind == "f" and states.max() >= min(len(states) / 2, _MOST_COMPARED):
        borders = np.quantile(meanings, np.arange(1, _BINS) / _BINS, axis=0)
        states = row_labels((meanings[:, None] > borders).sum(1))
    return states if states.max() < len(states) / 2 else None


def corpus_of(said: Utterances, picked: Array) -> Corpus | None:
    """Each meaning among the picked rows once, with its most frequent message, if that is symbols.

    Repeated rows would lie at distance 0 from each other, and make any code look topographic.
    """
    if said.signals.dtype.kind == "f":
        return None
    meanings, messages = said.meanings[picked], said.signals[picked].reshape(picked.sum(), -1)
    _, states, uses = np.unique(meanings, axis=0, return_inverse=True, return_counts=True)
    pairs = row_labels(np.column_stack([states.ravel(), messages]))
    order = np.lexsort((-np.bincount(pairs)[pairs], states.ravel()))
    kept = order[uses.cumsum() - uses]
    return Corpus(
        said.names, meanings[kept], Messages(messages[kept]), uses if np.ptp(uses) else None
    )


def _typical(rows: Array) -> Array:
    """The mean of real-valued rows, or the most frequent row of whole numbers."""
    if rows.dtype.kind == "f":
        return rows.mean(0, np.float64).astype(np.float32)
    labels = row_labels(rows)
    return rows[(labels == np.bincount(labels).argmax()).argmax()]
