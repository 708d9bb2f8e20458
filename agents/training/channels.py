"""Which of a game's channels a gradient can cross."""

from agents.task import Task
from comm_envs.core.contract import Channel


def open_channels(task: Task) -> list[Channel]:
    """Those within one side whose speakers are known.

    A gradient from another side would teach a speaker to help its opponent.
    """
    roles, channels = task.contract.roles, list(task.contract.channels.values())
    routes = task.sample.channel_routes()

    def is_open(channel: Channel) -> bool:
        speech, heard = channel
        is_routed = heard.path in routes
        slots = routes[heard.path].shape[-1] if is_routed else 1
        return (
            speech.role in task.wirings
            and roles[speech.role].side == roles[heard.role].side
            and sum(other.heard is heard for other in channels) == 1
            and (is_routed or roles[speech.role].count == 1)
            and heard.width == slots * (sum(speech.choices) or speech.size)
        )

    return list(filter(is_open, channels))
