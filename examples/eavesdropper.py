"""A game with two sides, in plain NumPy: a pair shares a key, and an eavesdropper listens in.

Run this file, which needs PyTorch, or use the game in any command:

    comm-envs train Eavesdropper-v0 --import examples/eavesdropper.py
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


class EavesdropperPreset(agents.Preset):
    """A pair that only wants to be understood ignores its key, so secrecy must be worth more."""

    def training_defaults(self, given: dict) -> dict:
        network = {"model": "feedforward", "hidden": 32, "learning_rate": 0.02}
        search = {"secrecy": 1.5, "entropy": 0.4, "anneal": 12, "tryouts": 6, "tryout_length": 12}
        return super().training_defaults(given) | network | search


class Eavesdropper(BatchEnv):
    """A sender must tell a receiver a secret, without an eavesdropper learning it."""

    Config = EavesdropperConfig
    default_seat = "receiver_0"
    baseline_preset = EavesdropperPreset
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


def main(generations: int | None = None, seed: int = 0) -> float:
    """Train a pair, and test it and both scripted codes against their worst eavesdropper."""
    comm_envs.check_game(GAME)
    run = agents.Run({"env": GAME, "algorithm": "ppo", "seed": seed, "generations": generations})
    while not run.finished:
        run.step()
    for name, team in {"plain": "plain", "pad": "pad", "learned": run.team()}.items():
        report = comm_envs.evaluate(GAME, team, 10_000, conditions=[])
        overheard, spy = report["other_sides"]["spy"]["mean"], report["worst_opponent"]
        print(f"{name}: {report['solved']:.1%} understood, {overheard:.1%} overheard ({spy})")
    return report["return"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
