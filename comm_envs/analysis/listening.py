"""Positive listening: whether what agents hear changes what they do."""

from typing import Any

import numpy as np

from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import ByRole
from comm_envs.core.policy import PolicyLike
from comm_envs.registry import make_batch


def positive_listening(
    env_id: str, policy: PolicyLike, episodes: int = 200, **options: Any
) -> float:
    """Measure how much listeners' actions change when they hear another episode's signals.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        episodes: The number of test episodes.
        **options: The game's options.

    Returns:
        In a game with answers, the share of final guesses that change. Otherwise the mean change of
        all actions but speech, as a share of their range.
    """
    return listening_in(Transcript(make_batch(env_id, 1, **options), policy, episodes))


def listening_in(transcript: Transcript) -> float:
    others = np.random.default_rng(0).permutation(transcript.env.num_worlds)
    usual = transcript.replay(lambda _, heard: heard)
    changed = transcript.replay(lambda _, heard: heard[others])
    # A policy that draws numbers without a seed acts differently even if it hears the same.
    again = transcript.replay(lambda _, heard: heard)
    return max(0.0, _change(transcript, usual, changed) - _change(transcript, usual, again))


def _change(transcript: Transcript, usual: ByRole, changed: ByRole) -> float:
    contract, running = transcript.env.contract, transcript.running
    listeners = {field.role for field in contract.heard} & {*contract.sides[contract.first_side]}
    fields = [
        field
        for role, own in contract.acted.items()
        for field in own
        if role in listeners and field not in contract.speech
    ]
    answers = transcript.env.right_answers()
    guesses = [field for field in fields if field.path in answers]
    last_steps = running.sum(0) - 1, np.arange(running.shape[1])
    effects = []
    for field in guesses or fields:
        picked = last_steps if guesses else running
        before, after = (field.read(each[field.role][picked]) for each in (usual, changed))
        if field.choices or (guesses and np.asarray(answers[field.path]).dtype.kind in "iu"):
            differs = np.rint(before) != np.rint(after)
            effects.append((differs.any(-1) if guesses else differs).mean())
        else:
            spans = np.subtract(*field.bounds[::-1])
            effects.append(
                (abs(before - after) / np.where(np.isfinite(spans) & (spans > 0), spans, 1)).mean()
            )
    return float(np.mean(effects)) if effects else 0.0
