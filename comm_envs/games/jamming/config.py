"""Options of the jammed signaling game."""

from typing import Any, ClassVar

from comm_envs.core.options import option
from comm_envs.core.roles import Numbers, Role
from comm_envs.games.signaling.config import SignalConfig


class JammedConfig(SignalConfig):
    # These are no options here: a loud enough sender could drown any jammer.
    decoding: ClassVar[Any] = "classification"  # type: ignore[misc]
    amplitude: ClassVar[Any] = "limited"  # type: ignore[misc]
    max_amplitude: ClassVar[Any] = 1.0  # type: ignore[misc]
    alphabet: ClassVar[Any] = None  # type: ignore[misc]

    jam_budget: float = option(
        0.8, "The most that the jammer may add in an episode, as a Euclidean norm", ge=0, le=1000
    )

    @property
    def largest_disturbance(self) -> float:
        return super().largest_disturbance + self.jam_budget

    def idle_options(self) -> dict[str, str]:
        return {}

    def roles(self) -> dict[str, Role]:
        most = self.jam_budget or 1.0  # a space of one point would upset RL libraries
        heard = Numbers("heard", size=self.channels, hears="sender.speech")
        jam = Numbers("jam", -most, most, self.channels)
        jammer = Role.of(1, [heard, Numbers("budget", 0, most)], [jam], side="jammer")
        return super().roles() | {"jammer": jammer}
