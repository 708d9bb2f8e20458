"""The settings of PPO. A game's preset overrides these defaults, and the user overrides both."""

from typing import Any, Literal

from agents.models.registry import Design
from comm_envs.core.options import option
from comm_envs.evaluation.episodes import MAX_EPISODES

HELPS = ("speech_gradients", "answers", "secrecy", "central_critic")
"""The settings that let training use more than a plain RL library could see."""


class TrainingSettings(Design):
    worlds: int = option(256, "Worlds that play at once", ge=1, le=1_000_000)
    segment: int = option(25, "Steps played before each update", ge=1, le=100_000)
    updates: int = option(50, "Segments in a generation, which ends in a validation", ge=1)
    epochs: int = option(1, "Passes over each segment", ge=1, le=1000)
    minibatches: int = option(1, "Gradient steps in each pass", ge=1, le=1000)
    optimizer: Literal["soap", "adam"] = option(
        "soap", "SOAP is Adam along the gradients' main axes"
    )
    learning_rate: float = option(0.005, "The first step size", gt=0)
    anneal: int = option(
        40, "Generations over which the learning rate and the entropy bonus fade", ge=1
    )
    entropy: float = option(0.02, "The first bonus for varied actions", ge=0)
    weight_decay: float = option(0.0, "The pull of the weights toward 0", ge=0)
    repeats: int = option(
        1,
        "Plays of each episode; several are each other's baseline, in place of a critic",
        ge=1,
        le=1000,
    )
    discount: float = option(0.97, "What a reward one step later is worth", ge=0, le=1)
    gae: float = option(0.9, "Lambda of the generalized advantage estimate", ge=0, le=1)
    speech_gradients: bool = option(True, "Pass a listener's gradient on to the speaker")
    answers: bool = option(True, "In games with answers: teach guesses by cross-entropy")
    secrecy: float = option(
        0.0, "In games with sides: a reward for each nat of another side's guessing errors", ge=0
    )
    central_critic: bool = option(True, "Show the critic the game's state, or only an agent's own")
    warm_up: int = option(0, "Generations in the game's curriculum", ge=0)
    start_from: Any = option(None, "A trained team to go on from, with its model and no warm-up")
    tryouts: int = option(1, "Searches that are begun, of which the best goes on", ge=1, le=1000)
    tryout_length: int = option(10, "Generations that each of several tryouts gets", ge=1)
    validation_episodes: int = option(
        1024, "Episodes that choose the champion", ge=2, le=MAX_EPISODES
    )

    @property
    def design(self) -> Design:
        return Design(**{name: getattr(self, name) for name in Design.model_fields})

    @property
    def reads_states(self) -> bool:
        return self.central_critic and self.repeats == 1
