"""One network, in the form that champion files hold."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from comm_envs.core.options import Options

MAX_NEURONS = 10_000
MAX_CONNECTIONS = 1_000_000
MAX_KEY = 2**40

# The names and formulas are neat-python's. The order gives the codes that the kernel uses.
Activation = Literal[
    "identity", "tanh", "sigmoid", "gauss", "hat", "relu", "lelu", "elu", "selu", "softplus",
    "sin", "clamped", "inv", "log", "exp", "abs", "square", "cube",
]  # fmt: skip
Aggregation = Literal["sum", "mean", "product", "max", "min", "maxabs", "median"]
Update = Literal["together", "in_order"]
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
AGGREGATIONS: tuple[Aggregation, ...] = get_args(Aggregation)


class Neuron(Options):
    key: int = Field(ge=0, lt=MAX_KEY)
    bias: float = 0.0
    activation: Activation = "sigmoid"
    aggregation: Aggregation = "sum"
    response: float = 1.0
    time_constant: float = Field(default=1.0, gt=0)


class Connection(Options):
    source: int
    target: int
    weight: float


class Network(Options):
    """A CTRNN: y += dt / time_constant * (activation(bias + response * input) - y).

    Inputs have the keys -1, -2, ... and outputs 0, 1, ... With `update="together"` all neurons
    read the previous state, and one without incoming connections stays at 0. With "in_order" each
    reads the new values of those listed before it, which also gives feed-forward networks.
    """

    inputs: int = Field(ge=1, le=MAX_NEURONS)
    outputs: int = Field(ge=1, le=MAX_NEURONS)
    update: Update = "together"
    dt: float = Field(default=1.0, gt=0)
    neurons: tuple[Neuron, ...] = Field(max_length=MAX_NEURONS)
    connections: tuple[Connection, ...] = Field(max_length=MAX_CONNECTIONS)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        keys = {neuron.key for neuron in self.neurons}
        if len(keys) < len(self.neurons):
            raise ValueError("two neurons of a network have the same key")
        if missing := set(range(self.outputs)) - keys:
            raise ValueError(f"a network lacks its output neuron {min(missing)}")
        for link in self.connections:
            if link.target not in keys or not (
                link.source in keys or 0 < -link.source <= self.inputs
            ):
                raise ValueError(
                    f"the connection {link.source} -> {link.target} names a missing neuron"
                )
        return self

    def renumbered(self, keys: Mapping[int, int]) -> dict[str, Any]:
        """The `neurons` and `connections` with some keys changed, to build a new network from."""
        return {
            "neurons": [each.replace(key=keys.get(each.key, each.key)) for each in self.neurons],
            "connections": [
                Connection(
                    source=keys.get(link.source, link.source),
                    target=keys.get(link.target, link.target),
                    weight=link.weight,
                )
                for link in self.connections
            ],
        }
