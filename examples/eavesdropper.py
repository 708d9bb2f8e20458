"""A game with two sides, in plain NumPy: a pair shares a key, and an eavesdropper listens in.

Run this file, or use the game in any command:

    comm-envs evolve Eavesdropper-v0 --import examples/eavesdropper.py
"""

import sys

import numpy as np

import agents
import comm_envs
from comm_envs import BatchEnv, Choice, GameConfig, Role


class EavesdropperConfig(GameConfig):
    secrets: int = 4  # and as many keys and symbols

    @property
    def episode_steps(self) -> int:
        return 2  # one to speak, and one to guess

    def roles(self) -> dict[str, Role]:
        secret, key, guess = (Choice(name, self.secrets) for name in ("secret", "key", "guess"))
        heard = Choice("heard", self.secrets, hears="sender.speech")
        return {
            "sender": Role.of(1, [secret, key], [Choice("speech", self.secrets)]),
            "receiver": Role.of(1, [heard, key], [guess]),
            "eavesdropper": Role.of(1, [heard], [guess], side="spy"),
        }


class PlainCode:
    """The sender says the secret itself. The eavesdropper takes what it hears for the secret."""

    key_weight = 0

    def __init__(self, config: EavesdropperConfig) -> None:
        self.count = config.secrets

    def reset(self, mask: np.ndarray) -> None:
        """It has no memory."""

    def act(self, observations: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        actions = {}
        for role, seen in observations.items():
            first = seen[..., : self.count].argmax(-1, keepdims=True)
            key = seen[..., -self.count :].argmax(-1, keepdims=True)
            sign = {"sender": 1, "receiver": -1, "eavesdropper": 0}[role]
            actions[role] = (first + sign * self.key_weight * key) % self.count
        return actions


class OneTimePad(PlainCode):
    """The sender adds the key to the secret, and the receiver takes it off again."""

    key_weight = 1


class Eavesdropper(BatchEnv):
    """A sender must tell a receiver a secret, without an eavesdropper learning it."""

    Config = EavesdropperConfig
    default_seat = "receiver_0"
    scripted = {"pad": OneTimePad, "plain": PlainCode}  # noqa: RUF012

    def __init__(self, config: EavesdropperConfig, num_worlds: int) -> None:
        super().__init__(config, num_worlds)
        self.secret, self.key, self.steps = np.zeros((3, num_worlds), int)

    def _reset(self, mask: np.ndarray, starts: dict) -> None:
        self.secret[mask], self.key[mask] = (self.uniform(mask, 2) * self.config.secrets).T
        self.steps[mask] = 0
        self.set_field("sender.secret", self.secret, mask)
        self.set_field("sender.key", self.key, mask)
        self.set_field("receiver.key", self.key, mask)
        self.set_field("receiver.heard", None, mask)
        self.set_field("eavesdropper.heard", None, mask)

    def _step(self) -> None:
        live = ~self.finished  # finished worlds stay frozen and earn nothing
        speaking, guessing = live & (self.steps == 0), live & (self.steps == 1)
        self.set_field("receiver.heard", self.played("sender.speech"), speaking)
        self.set_field("eavesdropper.heard", self.played("sender.speech"), speaking)
        understood = guessing & (self.played("receiver.guess")[:, 0, 0] == self.secret)
        overheard = guessing & (self.played("eavesdropper.guess")[:, 0, 0] == self.secret)
        self.rewards = 1.0 * understood - overheard
        self.agent_rewards["eavesdropper"] = overheard
        self.success |= understood
        self.terminated |= guessing
        self.steps += live

    def speaker_meanings(self) -> dict[str, dict[str, np.ndarray]]:
        return {"sender": {"secret": self.secret}}

    def right_answers(self) -> dict[str, np.ndarray]:
        return {"receiver.guess": self.secret, "eavesdropper.guess": self.secret}


GAME = "Eavesdropper-v0"
comm_envs.register_game(GAME, Eavesdropper)


def main(generations: int = 50) -> float:
    """Evolve an eavesdropper against each code, and give how much more the plain one leaks."""
    comm_envs.check_game(GAME)
    overheard = {}
    for code in ("pad", "plain"):
        under_attack = agents.fresh_opponent(GAME, code, generations=generations)
        report = comm_envs.evaluate(GAME, under_attack, 10_000, conditions=[])
        overheard[code] = report["other_sides"]["spy"]["mean"]
        print(f"{code}: {report['solved']:.0%} understood, {overheard[code]:.0%} overheard")
    return overheard["plain"] - overheard["pad"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
