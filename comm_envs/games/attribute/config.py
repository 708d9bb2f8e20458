"""Options of the attribute game."""

from comm_envs.core.options import option
from comm_envs.core.roles import Choice, Role
from comm_envs.objects.attributes import AttributeOptions
from comm_envs.objects.options import HeldOut

STOP = 0


class AttributeConfig(AttributeOptions):
    held_out: HeldOut = option(
        0.1, "The share of objects that training never shows, or a list of them"
    )
    alphabet: int = option(10, "Symbols that the sender can choose from", ge=2, le=10_000)
    message_length: int = option(
        4, "Symbols in a message, or the most if it can stop", ge=1, le=1000
    )
    stop_symbol: bool = option(False, "Let symbol 0 end the message")
    length_cost: float = option(
        0.0, "Paid for each symbol, the stop symbol included", ge=0, le=1000
    )
    noise: float = option(0.0, "The chance that a symbol is replaced by a random one", ge=0, le=1)

    @property
    def episode_steps(self) -> int:
        return self.message_length + 1

    @property
    def is_random(self) -> bool:
        return self.noise > 0 or super().is_random

    def roles(self) -> dict[str, Role]:
        sizes, names = self.world.sizes, self.world.names
        heard = Choice("heard", self.alphabet, hears="sender.speech")
        return {
            "sender": Role.of(
                1, [Choice("object", sizes, labels=names)], [Choice("speech", self.alphabet)]
            ),
            "receiver": Role.of(1, [heard], [Choice("guess", sizes, labels=names)]),
        }
