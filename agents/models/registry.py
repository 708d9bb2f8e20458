"""Models by name, ours and users'. A stored file names a model, and never causes an import."""

import importlib.util
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import field_validator

from comm_envs.core.options import Options, option
from comm_envs.errors import UsageError, unknown
from comm_envs.registry import resolved

MAX_WEIGHTS = 20_000_000


class ModelShape(NamedTuple):
    """What the model of one role takes and gives.

    Attributes:
        inputs: The size of an observation.
        outputs: One for each number that is played, and one for each possibility of each choice.
        hidden: The setting `hidden`.
        steps: The most steps in an episode, if the game says.
    """

    inputs: int
    outputs: int
    """One for each number that is played, and one for each possibility of each choice."""
    hidden: int
    steps: int | None
    """The most steps in an episode, if the game says."""
    input_parts: tuple[int, ...]
    """The widths of the inputs' parts: each choice, and each field of numbers."""
    output_parts: tuple[int, ...]
    is_heard: tuple[bool, ...]
    """Whether speech arrives in each of the input parts."""


ModelMaker = Callable[[ModelShape], Any]

_BUILT_IN = {
    "gru": "agents.models.plain:Recurrent",
    "feedforward": "agents.models.plain:FeedForward",
    "positional": "agents.models.positional:Positional",
}
own_models: dict[str, ModelMaker] = {}


class Design(Options):
    """All that it takes to build a team's networks again."""

    model: str = option("gru", f"{', '.join(_BUILT_IN)}, or a name from register_model")
    hidden: int = option(64, "Units in a hidden layer", ge=1, le=4096)
    bumps: int = option(
        0,
        "Show each bounded number that is not speech as this many bumps, or as it is",
        ge=0,
        le=8192,
    )

    @field_validator("bumps")
    @classmethod
    def _check_bumps(cls, bumps: int) -> int:
        if bumps == 1:
            raise ValueError("bumps must be 0, or at least 2: one bump would hide the number")
        return bumps


def register_model(name: str, maker: ModelMaker) -> None:
    """Let `train` use your own PyTorch module.

    The module needs a whole number `memory_size`. Its `forward(inputs, memory)` takes `[rows,
    inputs]` and `[rows, memory_size]`, with a row for each agent in each world, and gives
    `(outputs, memory)`. Memory is zero when an episode begins.

    Args:
        name: What the setting `model` calls it.
        maker: Takes a `ModelShape`, and gives the module.
    """
    if not isinstance(name, str) or not callable(maker):
        raise UsageError("register_model takes a name, and a function that makes a module")
    if name.lower() in _BUILT_IN:
        raise UsageError(f"{name} is a built-in model; choose another name")
    own_models[name.lower()] = maker


def model_maker(name: str) -> ModelMaker:
    require_torch()
    known: dict[str, Any] = _BUILT_IN | own_models
    if name.lower() not in known:
        raise UsageError(
            f"{unknown('model', name, known)} (for your own, first import the module that calls "
            "agents.register_model; commands take --import MODULE)"
        )
    return resolved(known[name.lower()])


def check_weight_count(count: int) -> None:
    if count > MAX_WEIGHTS:
        raise UsageError(f"a model may have {MAX_WEIGHTS:,} weights, and this one needs {count:,}")


def require_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        raise UsageError(
            "training by gradients, and playing a trained team, need PyTorch: pip install torch"
        )
