"""One learner's view of a batch, with partners in the other seats."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from comm_envs.adapters.common import write_action
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.batch import BatchEnv, Step
from comm_envs.core.policy import Policy, PolicyLike, make_policy, seed_policy
from comm_envs.errors import UsageError, unknown, whole_number


class Seats:
    """`seat` is an agent's name, or "all": stacked arrays if there is one role, else a dict."""

    def __init__(
        self,
        batch: BatchEnv,
        seat: str | None,
        partner: PolicyLike | None,
        max_episode_steps: int | None = None,
    ) -> None:
        self.batch = batch
        self.step_limit = None
        if max_episode_steps not in (None, -1):  # Gymnasium's two ways to say "no limit"
            self.step_limit = whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self._steps = np.zeros(batch.num_worlds, np.int64)
        self.seat = seat = (batch.default_seat or next(iter(batch.seats))) if seat is None else seat
        self._partner: Policy | None = None
        if seat == "all":
            if partner is not None:
                raise UsageError('seat="all" leaves no seat for a partner')
        elif seat not in batch.seats:
            raise unknown("seat", seat, [*batch.seats, "all"])
        else:
            # A copy, since several envs may be handed the same policy.
            policy = make_policy(batch, copy.deepcopy(partner))
            role = batch.seats[seat][0]
            self._partner_roles = [r for r in batch.roles if r != role or batch.roles[r].count > 1]
            self._partner = policy if self._partner_roles else None
        self._is_paid_apart = seat != "all" and batch.seats[seat][0] in batch.contract.paid_apart
        self._is_dict = seat == "all" and len(batch.roles) > 1
        self.observation_space = self._space("observation_space")
        self.action_space = self._space("action_space")

    def _space(self, kind: str) -> spaces.Space[Any]:
        batch = self.batch
        own = {a: copy.deepcopy(getattr(batch.roles[r], kind)) for a, (r, _) in batch.seats.items()}
        if self._is_dict:
            return spaces.Dict(own)
        if self.seat == "all":
            return batch_space(next(iter(own.values())), len(own))
        return own[self.seat]

    def _place(self, arrays: dict[str, Array], agent: str, worlds: Any) -> Array:
        if agent == "all":
            return next(iter(arrays.values()))[worlds]
        role, index = self.batch.seats[agent]
        return arrays[role][worlds, index]

    def observations(self, worlds: int | slice | Array = slice(None)) -> Any:
        """A fresh copy. Stacked agents keep the batch's memory order, which copies fastest."""
        arrays = self.batch.observations
        if self._is_dict:
            return {agent: self._place(arrays, agent, worlds).copy() for agent in self.batch.seats}
        return self._place(arrays, self.seat, worlds).copy("K")

    def reset(self, seed: ArrayLike | None, mask: Mask | None = None, starts: Any = None) -> None:
        self.batch.reset(seed, mask, starts)
        if self.step_limit:
            self._steps[slice(None) if mask is None else mask] = 0
        if self._partner is not None:
            seed_policy(self._partner, seed, mask)
            self._partner.reset(np.ones(self.batch.num_worlds, np.bool_) if mask is None else mask)

    def step(
        self, action: Any, worlds: int | slice = slice(None), idle: Mask | None = None
    ) -> Step:
        """`idle` worlds are about to be reset: they stand still, whatever their actions.

        The rewards are the seat's own; for "all" they are the first side's.
        """
        batch = self.batch
        batch.require_reset()
        if not self._is_dict:
            write_action(self._place(batch.actions, self.seat, worlds), action, self.seat)
        elif not hasattr(action, "keys") or action.keys() != batch.seats.keys():
            raise UsageError(f"the action must be a dict with the keys {', '.join(batch.seats)}")
        else:
            for agent, each in action.items():
                write_action(self._place(batch.actions, agent, worlds), each, agent)
        if idle is not None:
            np.copyto(batch.action_rows[:, : batch.num_worlds], 0, where=idle)
            if self.step_limit:
                batch.terminated[idle] = (
                    True  # a game that never truncates may read this flag alone
                )
        if self._partner is not None:
            batch.check_actions(self.seat)  # before the partners' memory moves on
            self._let_partners_act(self._partner)
        step = batch.advance()
        if self._is_paid_apart:
            step = step._replace(rewards=self._place(batch.agent_rewards, self.seat, slice(None)))
        if self.step_limit:
            self._steps += 1
            batch.truncated[self._steps >= self.step_limit] = True
        return step

    def _let_partners_act(self, partner: Policy) -> None:
        batch = self.batch
        seen = batch.observe()
        actions = partner.act({role: seen[role] for role in self._partner_roles})
        if batch.seats[self.seat][0] not in self._partner_roles:
            batch.write_actions(actions, self._partner_roles)
            return
        own = self._place(batch.actions, self.seat, slice(None))
        kept = own.copy("K")
        batch.write_actions(actions, self._partner_roles)
        own[...] = kept
