"""A game as the baselines see it: its options, its preset, and how networks plug into it."""

import copy
import functools
from collections.abc import Mapping
from typing import Any, Self

from agents.networks.network import MAX_NEURONS, Activation, Network
from agents.networks.policy import NetworkPolicy
from agents.networks.population import Candidates
from agents.networks.wiring import Wiring
from agents.presets.neutral import Preset
from comm_envs.core.batch import BatchEnv
from comm_envs.core.contract import Contract
from comm_envs.core.fields import Field
from comm_envs.errors import UsageError
from comm_envs.registry import game_class, resolved


class Task:
    def __init__(self, env_id: str, options: Mapping[str, Any]) -> None:
        self.env_id, self.game = env_id, game_class(env_id)
        self.config: Any = self.game.Config.parse(options)
        self.contract = Contract(self.config.roles())
        self.preset: Preset = resolved(self.game.baseline_preset or Preset)(self.config)
        self.side = self.contract.first_side
        """The side whose rewards count."""
        self.wirings = {
            role: Wiring.of(self.contract, role, self.preset.style) for role in self.contract.roles
        }
        """The roles that networks play."""

    def for_side(self, side: str) -> Self:
        """The same game, with networks and rewards for one side only."""
        task = copy.copy(self)
        task.side = side
        task.wirings = {role: self.wirings[role] for role in self.contract.sides[side]}
        return task

    @functools.cached_property
    def sample(self) -> BatchEnv:
        """One world after a reset, to ask what the game declares."""
        env = self.game(self.config, 1)
        env.reset(0)
        return env

    @property
    def guesses(self) -> list[Field]:
        """The fields of these roles that have right answers."""
        fields = map(self.contract.acted_field, self.sample.right_answers())
        return [field for field in fields if field.role in self.wirings]

    def output_activation(self, role: str) -> Activation:
        return self.preset.output_activation(role, any(each.role == role for each in self.guesses))

    def check_networks_fit(self) -> None:
        if any(max(each.inputs, each.outputs) > MAX_NEURONS for each in self.wirings.values()):
            raise UsageError(f"networks take at most {MAX_NEURONS:,} inputs and as many outputs")

    def policy(self, candidates: Candidates) -> NetworkPolicy:
        """A batched policy in which each of these teams plays an equal share of the worlds."""
        return NetworkPolicy(self.wirings, candidates)

    def policy_of(self, networks: Mapping[str, Network]) -> NetworkPolicy:
        """A policy for just the roles of these networks."""
        wirings = {role: self.wirings[role] for role in networks}
        return NetworkPolicy(wirings, Candidates.of([networks]))


def make_task(env_id: str, /, **options: Any) -> Task:
    """Prepare a game for networks. The result's `policy(candidates)` plays many teams at once.

    Args:
        env_id: The game's id.
        **options: The game's options.
    """
    return Task(env_id, options)
