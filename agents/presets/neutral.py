"""The preset of a game that names none, and the base of all others."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from agents.networks.network import Activation, Network
from agents.networks.wiring import Style
from comm_envs.core.arrays import Array, largest_sizes
from comm_envs.core.batch import BatchEnv
from comm_envs.core.rollout import Outcome

_LONGEST_WHOLE_EPISODE = 64  # that PPO takes in one segment
_EVOLUTION = {"generations": 300, "trials": 32, "validate_every": 10, "validation_trials": 512}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "ga": {"hidden": 4, "sigma": 0.5, "half_life": 200},
    "es": {"hidden": 4, "sigma": 0.3, "learning_rate": 0.1, "half_life": 200},
    "cmaes": {"hidden": 4, "population": 48, "sigma": 0.5},
}


class Preset:
    """What suits one game. A game names its subclass in `baseline_preset`."""

    algorithm = "ga"
    style: ClassVar[Style] = Style()
    self_connected_outputs: ClassVar[bool] = False
    batch_worlds: ClassVar[int] = 4096
    """About how many worlds play at once."""
    progress: ClassVar[float] = 0.002
    """The relative gain in fitness that puts off a restart."""
    ends_when_flawless: ClassVar[bool] = False
    """Whether a run stops, and is solved, once its champion fails no episode."""
    solved_share: ClassVar[float] = 0.9
    """Otherwise, the share of test episodes that a solved run's champion succeeds in."""
    could_go_on: ClassVar[bool] = False
    """Whether truncation only cuts short a steady task, whose later rewards PPO should expect."""
    opponent_algorithms: ClassVar[tuple[str, ...]] = ("ppo", "cmaes", "ga")
    """Those that make fresh opponents for `evaluate`, in turn. Any that cannot is skipped."""

    def __init__(self, config: Any) -> None:
        self.config = config

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        """`generations` and the settings of an algorithm, beside those that are `given`."""
        return _EVOLUTION | _DEFAULTS.get(algorithm, {})

    def training_defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The settings of PPO, beside those that are `given`. `anneal` sets a run's length."""
        steps = self.config.episode_steps
        return whole_episodes(steps) if steps and steps <= _LONGEST_WHOLE_EPISODE else {}

    def opponent_defaults(self, algorithm: str) -> dict[str, Any]:
        """`generations` and settings for an opponent that learns against a frozen team."""
        return {"generations": 4 if algorithm == "ppo" else 100, "tryouts": 1}

    def neat_defaults(self, role: str) -> dict[str, Any]:
        """Changes to neat-python's settings as `evolvers/neat/settings.py` has them."""
        return {
            "activation_default": "tanh",
            "species_elitism": 2,
            "conn_delete_prob": 0.1,
            "node_add_prob": 0.1,
            "node_delete_prob": 0.05,
            "enabled_mutate_rate": 0.01,
            **gene_rates(init_stdev=0.5, mutate_rate=0.3, mutate_power=0.3, replace_rate=0.01),
        }

    def output_activation(self, role: str, has_answer: bool) -> Activation:
        """That of a fixed topology's outputs. A graded guess needs room to become certain."""
        return "identity" if has_answer else "tanh"

    def curriculum(self, side: str) -> Sequence[Mapping[str, Any]]:
        """Changes to the options for the equal stages of a side's warm-up in evolution."""
        return ()

    def warm_up_options(self, progress: float) -> Mapping[str, Any]:
        """Changes to the options in PPO's warm-up, when that share of it has passed."""
        return {}

    def critic_view(self, game: BatchEnv, role: str, states: Array, seen: Array) -> Array:
        """What a central critic knows of each agent of a role, as [rows, agents, features].

        `states` is [rows, features], and `seen` holds those agents' observations.
        """
        shared = _within_one(states, game.state_space)[:, None]
        rows, agents, _ = seen.shape
        if agents == 1:
            return shared
        own = _within_one(seen, game.roles[role].observation_space)
        return np.concatenate([np.broadcast_to(shared, (rows, agents, shared.shape[-1])), own], -1)

    def fitness(self, outcome: Outcome, losses: Array | None) -> Array:
        """What each episode is worth. `losses` say how far off its guesses were, if graded."""
        return outcome.scores if losses is None else outcome.scores - losses

    def is_solved(self, validated: float, tested: float) -> bool:
        """From the shares of validation and test episodes that a champion succeeded in."""
        return validated == 1 if self.ends_when_flawless else tested >= self.solved_share

    def as_saved(self, networks: dict[str, Network]) -> dict[str, Network]:
        """A champion without the weights that these options left free to drift."""
        return networks


def whole_episodes(steps: int) -> dict[str, Any]:
    """The settings of PPO for a segment that is one episode."""
    return {"anneal": 20, "segment": steps, "discount": 1.0, "gae": 1.0}


def _within_one(values: Array, space: Box) -> Array:
    return values / largest_sizes(space.low, space.high).astype(np.float32)


def gene_rates(**values: float) -> dict[str, float]:
    """The same NEAT settings for weights and for biases."""
    return {f"{gene}_{name}": v for gene in ("weight", "bias") for name, v in values.items()}
