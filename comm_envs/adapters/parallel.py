"""PettingZoo's Parallel API."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Space
from pettingzoo import ParallelEnv

from comm_envs.adapters.common import make_viewer, metadata_of, starts_from, write_action
from comm_envs.core.arrays import Array
from comm_envs.core.config import GameConfig
from comm_envs.errors import UsageError, unknown
from comm_envs.registry import make_reference

ByAgent = dict[str, Any]


class Parallel(ParallelEnv):
    def __init__(self, env_id: str, render_mode: str | None = None, **options: Any) -> None:
        self.batch = batch = make_reference(env_id, 1, **options)
        self.metadata = {**metadata_of(batch), "name": env_id, "is_parallelizable": True}
        self.render_mode = render_mode
        self._viewer = make_viewer(batch, render_mode)
        self.possible_agents = list(batch.seats)
        self.agents: list[str] = []
        self.max_cycles = getattr(batch.config, "max_cycles", None)
        """If the game has this option, a new value takes effect at the next reset."""
        self.state_space = batch.state_space
        self.observation_spaces, self.action_spaces = {}, {}
        self._observed, self._played = {}, {}
        seen = done = 0
        for agent, (name, _) in batch.seats.items():
            role = batch.roles[name]
            self.observation_spaces[agent] = copy.deepcopy(role.observation_space)
            self.action_spaces[agent] = copy.deepcopy(role.action_space)
            self._observed[agent] = slice(seen, seen := seen + role.observation_size)
            self._played[agent] = slice(done, done := done + role.action_size)

    @property
    def config(self) -> GameConfig:
        return self.batch.config

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        old = self.batch
        if getattr(old.config, "max_cycles", self.max_cycles) != self.max_cycles:
            self.batch = type(old)(old.config.replace(max_cycles=self.max_cycles), 1)
            self._viewer = make_viewer(self.batch, self.render_mode)
            if seed is None and old.streams[0]:
                seed = int(old.streams[0])  # an earlier seed still decides the episodes
        self.batch.reset(seed, starts=starts_from(self.batch, options))
        self.agents = self.possible_agents[:]
        if self._viewer:
            self._viewer.begin(self.batch)
        return self._observations(), {agent: {"success": False} for agent in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents, batch = self.agents, self.batch
        if not agents:
            raise ResetNeeded("no episode is running: call reset() before step()")
        if not hasattr(actions, "keys"):
            raise UsageError(f"actions must be a dict with the keys {', '.join(agents)}")
        if actions.keys() != self._played.keys():
            for agent in actions.keys() - self._played.keys():
                raise unknown("agent", agent, agents)
            raise UsageError(f"no action was given for {min(self._played.keys() - actions.keys())}")
        column = batch.action_rows[:, 0]
        for agent, rows in self._played.items():
            write_action(column[rows], actions[agent], agent)
        batch.advance()
        terminated, truncated, success = batch.flag_rows[:, 0].tolist()
        if terminated or truncated:
            self.agents = []
        if self._viewer:
            self._viewer.follow(batch)
        rewards = dict.fromkeys(agents, batch.rewards.item())
        for role in batch.contract.paid_apart:
            own = batch.agent_rewards[role][0].tolist()
            rewards |= {f"{role}_{index}": reward for index, reward in enumerate(own)}
        return (
            self._observations(),
            rewards,
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            {agent: {"success": success} for agent in agents},
        )

    def _observations(self) -> ByAgent:
        column = self.batch.observation_rows[:, 0]
        return {agent: column[rows].copy() for agent, rows in self._observed.items()}

    def state(self) -> Array:
        return np.array(self.batch.state()[0])

    def render(self) -> Array | None:
        return self._viewer.render() if self._viewer else None

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
