"""A game's options, and what follows from them before any world exists."""

from collections.abc import Mapping
from typing import Any, Self

from comm_envs.core.options import Options, fold_keys
from comm_envs.core.roles import Role
from comm_envs.errors import UsageError

_ARGUMENT_NAMES = {
    "env_id",
    "num_worlds",
    "policy",
    "episodes",
    "seed",
    "conditions",
    "cases",
    "progress",
    "fresh_opponents",
    "out",
}


class GameConfig(Options):
    """A game's options, as the fields of a frozen pydantic model. A subclass adds `roles`."""

    def roles(self) -> dict[str, Role]:
        """Each kind of agent, by name. The first is on the side whose score is reported."""
        raise NotImplementedError

    @property
    def episode_steps(self) -> int | None:
        """The most steps in an episode, if the game knows."""
        return None

    @property
    def is_random(self) -> bool:
        """Whether two episodes can differ though their `test_starts` and their actions agree."""
        return True

    def world_bytes(self) -> int:
        """About how much memory one world takes, apart from its observations and actions."""
        return 0

    def idle_options(self) -> dict[str, str]:
        """The options that the others leave without effect, each with the reason."""
        return {}

    def idle_interventions(self) -> dict[str, str]:
        """Which of "deafened", "shuffled" and "held" could change nothing, each with the reason."""
        return {}

    def reference(self) -> Self:
        """These options on the back end that single envs and reported scores use."""
        return self

    @classmethod
    def require_free_names(cls) -> None:
        """Functions such as `evaluate` take options beside their own arguments."""
        if taken := cls.model_fields.keys() & _ARGUMENT_NAMES:
            raise UsageError(
                f"an option cannot be called {min(taken)}, as evaluation needs that name"
            )

    @classmethod
    def parse(cls, values: Mapping[str, Any], kind: str = "option") -> Self:
        config = super().parse(values, kind)
        for name, reason in config.idle_options().items():
            if getattr(config, name) != cls.model_fields[name].default:
                raise UsageError(f"option {name} has no effect {reason}")
        return config

    @classmethod
    def without_idle(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Stored options, less those that have no effect, which `parse` would refuse."""
        idle = super().parse(values).idle_options()
        return {name: value for name, value in fold_keys(values).items() if name not in idle}
