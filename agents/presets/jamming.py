"""The jammed signaling game, where a jammer learns little unless it sometimes wins."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.presets.neutral import Preset
from agents.presets.signaling import SignalingPreset
from comm_envs.games.jamming.config import JammedConfig

_FIRST_EXTRA, _STAGES = 0.5, 8  # a share of the budget, and the steps in which it goes
_NOISE = 0.45  # of the budget


class JammingPreset(SignalingPreset):
    algorithm = "cmaes"
    ends_when_flawless = False
    opponent_algorithms = ("ppo", "ga")
    config: JammedConfig

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        own: dict[str, Any] = {"generations": 500, "validate_every": 50, "validation_trials": 128}
        if algorithm != "neat":  # after its warm-up a pair would fit itself to the jammer at hand
            own |= {"generations": 1500, "warm_up": 1500, "trials": 8, "opponents": 1}
            own |= {"hidden": 6, "population": 64, "initial_spread": 1.2, "patience": 0}
        return super().defaults(algorithm, given) | own

    def neat_defaults(self, role: str) -> dict[str, Any]:
        return Preset.neat_defaults(self, role) if role == "jammer" else super().neat_defaults(role)

    def training_defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Without a bonus the jammer keeps to one attack, the only one that the pair resists."""
        schedule = {"tryouts": 1, "anneal": 20, "warm_up": 10, "validation_episodes": 1024}
        return super().training_defaults(given) | schedule | {"entropy": 0.1}

    def opponent_defaults(self, algorithm: str) -> dict[str, Any]:
        if algorithm == "ppo":
            return {"generations": 8, "warm_up": 5, "entropy": 0.0}
        if algorithm == "neat":
            return super().opponent_defaults(algorithm)
        search = {"hidden": 4, "population": 128, "sigma": 0.3, "initial_spread": 0.7}
        search |= {"validate_every": 20}
        return search | {"generations": 600, "tryouts": 3, "tryout_length": 150, "warm_up": 120}

    def warm_up_options(self, progress: float) -> Mapping[str, Any]:
        """A jammer that never fools the pair has nothing to learn from."""
        budget = self.config.jam_budget
        return {"jam_budget": min(1000, budget * (1 + _FIRST_EXTRA * (1 - progress)))}

    def curriculum(self, side: str) -> Sequence[Mapping[str, Any]]:
        """An evolving pair needs a weak jammer at first, or it gives up some concepts for good.

        It also needs noise, since it would only guard against the few jammers that it meets.
        """
        shares = [stage / _STAGES for stage in range(_STAGES)]
        if side == "jammer":
            return [self.warm_up_options(share) for share in shares]
        budget = self.config.jam_budget
        noise = max(self.config.noise, _NOISE * budget)
        return [{"jam_budget": budget * share, "noise": noise} for share in shares]
