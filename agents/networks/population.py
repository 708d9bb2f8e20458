"""Many networks of differing topologies, packed into the arrays that the kernel reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from agents.networks.network import (
    ACTIVATIONS,
    AGGREGATIONS,
    MAX_KEY,
    Connection,
    Network,
    Neuron,
    Update,
)
from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError, unknown

KEY, BIAS, ACTIVATION, AGGREGATION, RESPONSE, TIME_CONSTANT = range(6)  # columns of `neurons`


def _code(kind: str, names: tuple[str, ...], name: str) -> int:
    if name not in names:
        raise unknown(kind, name, names)
    return names.index(name)


activation_code = partial(_code, "activation", ACTIVATIONS)
aggregation_code = partial(_code, "aggregation", AGGREGATIONS)


@dataclass(frozen=True)
class Population:
    """Many networks as arrays, which `Population.of(networks)` builds.

    Member m owns `neurons[first_neuron[m]:first_neuron[m + 1]]`, and neuron n the edges from
    `first_edge[n]`. `sources` count a member's inputs first and then its own neurons.
    """

    inputs: int
    update: Update
    dt: float
    first_neuron: Array
    neurons: Array
    first_edge: Array
    sources: Array
    weights: Array
    outputs: Array
    """[members, outputs]: where each output lies among its member's neurons."""
    largest: int

    def __len__(self) -> int:
        return len(self.outputs)

    @classmethod
    def pack(
        cls,
        shape: tuple[int, int, Update, float],
        sizes: Array,
        neurons: ArrayLike,
        edges: ArrayLike,
    ) -> Self:
        """From (inputs, outputs, update, dt), each member's neuron count, and flat rows: of the
        neurons' columns, and of (member, source key, target key, weight). Keys must be valid."""
        inputs, outputs, update, dt = shape
        table = np.asarray(neurons, np.float64).reshape(-1, 6)
        links = np.asarray(edges, np.float64).reshape(-1, 4)
        members = np.arange(len(sizes))
        first_neuron = np.zeros(len(sizes) + 1, np.int64)
        first_neuron[1:] = sizes.cumsum()
        names = (members * MAX_KEY).repeat(sizes) + table[:, KEY].astype(np.int64)
        by_name = names.argsort()
        names = names[by_name]

        def find(member: Array, key: Array) -> Array:
            return by_name[names.searchsorted(member * MAX_KEY + key)]

        owner, source, target = links[:, :3].astype(np.int64).T
        target = find(owner, target)
        inner = find(owner, np.maximum(source, 0)) - first_neuron[owner] + inputs
        order = target.argsort(kind="stable")
        return cls(
            inputs,
            update,
            dt,
            first_neuron,
            table,
            first_edge=target[order].searchsorted(np.arange(len(table) + 1)),
            sources=np.where(source < 0, -1 - source, inner)[order],
            weights=links[order, 3],
            outputs=find(members[:, None], np.arange(outputs)) - first_neuron[:-1, None],
            largest=int(sizes.max()),
        )

    @classmethod
    def of(cls, networks: Sequence[Network]) -> Self:
        shapes = {(net.inputs, net.outputs, net.update, net.dt) for net in networks}
        if len(shapes) != 1:
            raise UsageError(
                "a population needs networks with equal inputs, outputs, update and dt"
            )
        neurons: list[float] = []
        edges: list[float] = []
        for member, network in enumerate(networks):
            for n in network.neurons:
                codes = activation_code(n.activation), aggregation_code(n.aggregation)
                neurons += (n.key, n.bias, *codes, n.response, n.time_constant)
            for link in network.connections:
                edges += (member, link.source, link.target, link.weight)
        return cls.pack(
            shapes.pop(), np.array([len(net.neurons) for net in networks]), neurons, edges
        )

    def network(self, member: int) -> Network:
        start, stop = self.first_neuron[member : member + 2]
        rows = self.neurons[start:stop].tolist()
        keys = [*range(-1, -1 - self.inputs, -1), *(int(row[KEY]) for row in rows)]
        return Network(
            inputs=self.inputs,
            outputs=self.outputs.shape[1],
            update=self.update,
            dt=self.dt,
            neurons=tuple(
                Neuron(
                    key=int(row[KEY]),
                    bias=row[BIAS],
                    activation=ACTIVATIONS[int(row[ACTIVATION])],
                    aggregation=AGGREGATIONS[int(row[AGGREGATION])],
                    response=row[RESPONSE],
                    time_constant=row[TIME_CONSTANT],
                )
                for row in rows
            ),
            connections=tuple(
                Connection(source=keys[self.sources[edge]], target=key, weight=self.weights[edge])
                for neuron, key in enumerate(keys[self.inputs :], start)
                for edge in range(self.first_edge[neuron], self.first_edge[neuron + 1])
            ),
        )


class Candidates(NamedTuple):
    """Teams to be scored. Team t fields member `members[role][t]` of each role's population."""

    populations: dict[str, Population]
    members: dict[str, Array]
    same_episodes: int = 1
    """Each run of this many teams meets the same episodes, even without common trials."""

    @classmethod
    def of(cls, teams: Sequence[Mapping[str, Network]]) -> Self:
        """Gather teams, so that they can be scored at once.

        Args:
            teams: For each team, a `Network` for each role.
        """
        populations = {role: Population.of([team[role] for team in teams]) for role in teams[0]}
        return cls(populations, dict.fromkeys(populations, np.arange(len(teams))))

    @property
    def size(self) -> int:
        return len(next(iter(self.members.values())))

    def select(self, teams: Array | slice) -> "Candidates":
        return Candidates(self.populations, {r: picks[teams] for r, picks in self.members.items()})

    def networks(self, team: int) -> dict[str, Network]:
        return {r: self.populations[r].network(picks[team]) for r, picks in self.members.items()}
