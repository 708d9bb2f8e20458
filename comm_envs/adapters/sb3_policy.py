"""Stable-Baselines3 models as policies. This needs only their `predict`, and not the library."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from comm_envs.core.arrays import ByRole, Mask
from comm_envs.core.policy import MixedPolicy, Policy, PolicyLike, make_policy
from comm_envs.core.roles import Role
from comm_envs.errors import UsageError, unknown
from comm_envs.registry import make_batch


def sb3_policy(
    env_id: str, model: Any, partner: PolicyLike | None = None, **options: Any
) -> Policy:
    """Turn a Stable-Baselines3 model into a policy, in which each agent has its own memory.

    Args:
        env_id: The game's id.
        model: A trained model, which plays the role whose spaces it has, or a dict of models by
            role.
        partner: Plays every other role. The default is the game's first scripted team.
        **options: The game's options.
    """
    game = make_batch(env_id, 1, **options)
    if not isinstance(model, Mapping):
        fitting = [name for name, role in game.roles.items() if _fits(model, role)]
        if len(fitting) != 1:
            found = (
                f"the roles {' and '.join(fitting)}; pass {{ROLE: model}}" if fitting else "no role"
            )
            raise UsageError(f"with these options, the model's spaces are those of {found}")
        model = {fitting[0]: model}
    for name, own in model.items():
        if name not in game.roles:
            raise unknown("role", name, game.roles)
        if not _fits(own, game.roles[name]):
            raise UsageError(f"with these options, the model for {name} has other spaces than it")
    trained = _Models(model)
    if model.keys() == game.roles.keys():
        return trained
    return MixedPolicy(make_policy(game, partner), dict.fromkeys(model, trained))


def _fits(model: Any, role: Role) -> bool:
    if not hasattr(model, "predict"):
        raise UsageError(f"a {type(model).__name__} is no Stable-Baselines3 model")
    same_inputs = model.observation_space.shape == role.observation_space.shape
    return same_inputs and model.action_space == role.action_space


class _Models:
    def __init__(self, models: Mapping[str, Any]) -> None:
        self._models = dict(models)
        self._memories: dict[str, Any] = {}
        self._fresh: dict[str, Mask] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Models":
        """Copies share the models, which hold an env and tensors that cannot be copied."""
        twin = _Models(self._models)
        twin._memories, twin._fresh = dict(self._memories), dict(self._fresh)
        return twin

    def reset(self, mask: Mask) -> None:
        if np.all(mask):
            self._memories = {}
        for role in self._models:
            self._fresh[role] = np.array(mask) if np.all(mask) else self._fresh[role] | mask

    def act(self, observations: ByRole) -> ByRole:
        actions = {}
        for role, seen in observations.items():
            worlds, agents, features = seen.shape
            chosen, self._memories[role] = self._models[role].predict(
                seen.reshape(-1, features).copy(),
                state=self._memories.get(role),
                episode_start=self._fresh[role].repeat(agents),
                deterministic=True,
            )
            self._fresh[role] = np.zeros(worlds, np.bool_)
            actions[role] = chosen.reshape(worlds, agents, -1)
        return actions
