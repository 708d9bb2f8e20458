"""What evolvers need to know of each game: how networks plug in, and how teams are scored."""

from typing import Any

from agents.tasks.signaling import SignalingTask
from agents.tasks.task import Task
from agents.tasks.teamwork import TeamworkTask
from comm_envs.registry import game_class
from comm_envs.signaling.game import SignalGame


def make_task(env_id: str, /, **options: Any) -> Task:
    """The task of a game. A newly registered game is treated like navigation."""
    is_signaling = issubclass(game_class(env_id), SignalGame)
    return (SignalingTask if is_signaling else TeamworkTask)(env_id, options)
