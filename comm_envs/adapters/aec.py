"""PettingZoo's AEC API: agents take turns, and the world moves when the last has acted."""

from typing import Any

from gymnasium.error import ResetNeeded
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from comm_envs.adapters.common import write_action
from comm_envs.adapters.parallel import Parallel
from comm_envs.core.config import GameConfig


class AEC(parallel_to_aec_wrapper):
    env: Parallel

    def __init__(self, env_id: str, **options: Any) -> None:
        super().__init__(Parallel(env_id, **options))
        self.agents: list[str] = []

    @property
    def config(self) -> GameConfig:
        return self.env.config

    @property
    def max_cycles(self) -> int | None:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int | None) -> None:
        self.env.max_cycles = value

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no episode is running: call reset() before step()")
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            # Checked now, while the agent can still try again.
            role, index = self.env.batch.seats[agent]
            buffer = self.env.batch.actions[role][0, index]
            write_action(buffer, action, agent)
            action = buffer.copy()
            self.env.batch.check_actions(agent)
        super().step(action)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise ResetNeeded("no episode is running: call reset() before last()")
        return super().last(observe)
