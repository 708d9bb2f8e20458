"""Policies whose channel is tampered with, to see what the signals were worth."""

from typing import ClassVar

import numpy as np

from comm_envs.core.batch import Array, BatchEnv, ByRole, Mask
from comm_envs.core.policy import PolicyLike, make_policy, seed_policy
from comm_envs.errors import UsageError


class _Intervention:
    kind: ClassVar[str]

    def __init__(self, env: BatchEnv, policy: PolicyLike) -> None:
        self._roles = env.roles
        self._policy = make_policy(env, policy)
        # Deaf agents may be deafened: they do hear 0. Speech that a game overrides is not held.
        if self.kind != "deafened" and (reason := env.config.idle_interventions().get(self.kind)):
            raise UsageError(f"speech cannot be {self.kind} here: {reason}")

    def seed(self, seed: int) -> None:
        seed_policy(self._policy, seed)

    def seed_worlds(self, seeds: Array, mask: Mask) -> None:
        seed_policy(self._policy, seeds, mask)

    def reset(self, mask: Mask) -> None:
        self._policy.reset(mask)

    def act(self, observations: ByRole) -> ByRole:
        actions = self._policy.act(observations)
        changed = {name: np.array(action, np.float32) for name, action in actions.items()}
        for name, action in changed.items():
            speaks = self._roles[name].speaks
            action[..., speaks] = self._speech(action[..., speaks])
        return changed

    def _speech(self, intended: Array) -> Array | float:
        raise NotImplementedError


class Deafened(_Intervention):
    """Every agent hears 0."""

    kind = "deafened"

    def act(self, observations: ByRole) -> ByRole:
        muted = {name: seen.copy("K") for name, seen in observations.items()}
        for name, seen in muted.items():
            seen[..., self._roles[name].hears] = 0
        return self._policy.act(muted)


class HeldSpeech(_Intervention):
    """Every speaker says `level`, whatever it meant to say."""

    kind = "held"

    def __init__(self, env: BatchEnv, policy: PolicyLike, level: float) -> None:
        super().__init__(env, policy)
        self._level = level

    def _speech(self, intended: Array) -> float:
        return self._level


class ShuffledSpeech(_Intervention):
    """Every speaker says what its twin in another world says: familiar, but meaningless."""

    kind = "shuffled"

    def __init__(self, env: BatchEnv, policy: PolicyLike) -> None:
        super().__init__(env, policy)
        self._seed = 0
        self._takes_turns = bool(env.test_starts())

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self._seed = seed

    def seed_worlds(self, seeds: Array, mask: Mask) -> None:
        super().seed_worlds(seeds, mask)
        self._seed = int(seeds[0])

    def reset(self, mask: Mask) -> None:
        super().reset(mask)
        if len(mask) < 2:
            raise UsageError("shuffling speech between worlds needs at least two of them")
        if mask.all():
            self._twins = np.random.default_rng(self._seed).permutation(len(mask))
            # Where worlds take turns with a few starts, any twin but the world itself would have
            # another start too often, and the score would fall below chance.
            if not self._takes_turns:
                cycle = self._twins.copy()
                self._twins[cycle] = np.roll(cycle, 1)

    def _speech(self, intended: Array) -> Array:
        return intended[self._twins]
