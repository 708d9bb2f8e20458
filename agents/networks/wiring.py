"""How a network's inputs and outputs are plugged into the fields of a role."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.contract import Contract
from comm_envs.core.fields import Field
from comm_envs.errors import UsageError

_UNBOUNDED = 1e30  # stands in for an infinite bound, so that no action is infinite


@dataclass(frozen=True, kw_only=True)
class Style:
    """How the networks of a game compute and act."""

    dtype: type[np.floating[Any]] = np.float32
    rests_first: bool = False
    """Whether an episode's first action is the output at rest, before any update."""
    stretches: bool = True
    """Whether an output's range maps onto its action's, or is only clipped to it."""


@dataclass(frozen=True)
class Wiring:
    """An input for each observed feature, and an output for each number and each possibility."""

    agents: int
    observed: tuple[Field, ...]
    acted: tuple[Field, ...]
    heard_inputs: tuple[int, ...]
    speech_outputs: tuple[int, ...]
    style: Style

    @classmethod
    def of(cls, contract: Contract, role: str, style: Style) -> Self:
        observed, acted = contract.observed[role], contract.acted[role]
        heard = [range(each.features.start, each.features.stop) for each in contract.heard]
        heard = [span for span, each in zip(heard, contract.heard, strict=True) if each in observed]
        speech = [_outputs_of(acted, each) for each in acted if each in contract.speech]
        inputs, outputs = (tuple(i for span in spans for i in span) for spans in (heard, speech))
        return cls(contract.roles[role].count, observed, acted, inputs, outputs, style)

    @property
    def inputs(self) -> int:
        return self.observed[-1].features.stop

    @property
    def outputs(self) -> int:
        return self.outputs_of(self.acted[-1]).stop

    @property
    def actions(self) -> int:
        return self.acted[-1].features.stop

    def outputs_of(self, field: Field) -> range:
        return _outputs_of(self.acted, field)

    def names(self) -> tuple[list[str], list[str]]:
        """Labels for the inputs and the outputs."""
        inputs, outputs = (
            [name for field in fields for name in field.names()]
            for fields in (self.observed, self.acted)
        )
        return inputs, outputs

    def entries(self) -> tuple[Array, Array]:
        """A row for each number or choice that is played, as `ctrnn.advance` takes them.

        The first table is (first output, possibilities or 0, first action feature, whether each
        possibility has a feature, its place value in a joint action),
        and the second (low, high, whether to stretch).
        """
        places, bounds = [], []
        for field in self.acted:
            output, feature = self.outputs_of(field).start, field.features.start
            for count, low, high in zip(
                field.choices or [0] * field.size, *field.bounds, strict=True
            ):
                places.append((output, count, feature, field.is_spread, field.place_value))
                stretches = self.style.stretches and np.isfinite([low, high]).all()
                bounds.append((max(low, -_UNBOUNDED), min(high, _UNBOUNDED), stretches))
                output += count or 1
                feature += count if field.is_spread else 1
        return np.array(places, np.int64), np.array(bounds, np.float64)

    def check(self, name: str, inputs: int, outputs: int) -> None:
        if (inputs, outputs) != (self.inputs, self.outputs):
            raise UsageError(
                f"the {name} network has {inputs} inputs and {outputs} outputs, "
                f"but these options need {self.inputs} and {self.outputs}"
            )


def _outputs_of(acted: tuple[Field, ...], field: Field) -> range:
    counts = [sum(each.choices) or each.size for each in acted[: acted.index(field) + 1]]
    return range(sum(counts[:-1]), sum(counts))
