"""The genes of a whole population as arrays, and the networks that they stand for."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from agents.evolvers.neat import variation
from agents.evolvers.neat.variation import ENABLED, SOURCE, TARGET, WEIGHT
from agents.networks.network import MAX_KEY, Network
from agents.networks.population import (
    BIAS,
    KEY,
    TIME_CONSTANT,
    Population,
    activation_code,
    aggregation_code,
)
from comm_envs.core.arrays import Array


class Genes(NamedTuple):
    """Genome g owns `nodes[first_node[g]:first_node[g + 1]]`, and its links likewise."""

    first_node: Array
    nodes: Array
    first_link: Array
    links: Array

    @classmethod
    def from_lists(cls, first_node: Any, nodes: Any, first_link: Any, links: Any) -> Self:
        return cls(
            np.array(first_node, np.int64),
            np.array(nodes, np.float64).reshape(-1, 6),
            np.array(first_link, np.int64),
            np.array(links, np.float64).reshape(-1, 5),
        )

    @classmethod
    def from_genomes(cls, genomes: Sequence[Any]) -> Self:
        """From neat-python's DefaultGenomes."""
        first_node, first_link = [0], [0]
        nodes: list[float] = []
        links: list[float] = []
        for genome in genomes:
            for key, node in sorted(genome.nodes.items()):
                codes = activation_code(node.activation), aggregation_code(node.aggregation)
                nodes += (key, node.bias, *codes, node.response, node.time_constant)
            for link in sorted(genome.connections.values(), key=lambda link: link.key[::-1]):
                links += (*link.key, link.weight, link.enabled, -link.innovation)
            first_node.append(first_node[-1] + len(genome.nodes))
            first_link.append(first_link[-1] + len(genome.connections))
        return cls.from_lists(first_node, nodes, first_link, links)

    def blend(self, genomes: Array) -> "Genes":
        """The first of these genomes, with each number at its mean over all that have the gene."""

        def means(first: Array, table: Array, key: list[int], numbers: list[int]) -> Array:
            rows = np.vstack([table[first[each] : first[each + 1]] for each in genomes])
            genes = np.unique(rows[:, key], axis=0, return_inverse=True)[1].ravel()
            own = rows[: first[genomes[0] + 1] - first[genomes[0]]].copy()
            for column in numbers:
                own[:, column] = (np.bincount(genes, rows[:, column]) / np.bincount(genes))[
                    genes[: len(own)]
                ]
            return own

        nodes = means(self.first_node, self.nodes, [KEY], [BIAS, TIME_CONSTANT])
        links = means(self.first_link, self.links, [SOURCE, TARGET], [WEIGHT])
        return self.from_lists([0, len(nodes)], nodes, [0, len(links)], links)

    def population(self, config: Any, dt: float) -> Population:
        """The networks. `config` is neat-python's genome config."""
        sizes = self.first_node[1:] - self.first_node[:-1]
        owners = np.arange(len(sizes)).repeat(self.first_link[1:] - self.first_link[:-1])
        edges = np.column_stack([owners, self.links[:, : WEIGHT + 1]])[self.links[:, ENABLED] > 0]
        shape = config.num_inputs, config.num_outputs
        if not config.feed_forward:
            return Population.pack((*shape, "together", dt), sizes, self.nodes, edges)
        nodes = self.nodes[self._by_depth(sizes, edges)]
        nodes[:, TIME_CONSTANT] = dt  # no memory
        return Population.pack((*shape, "in_order", dt), sizes, nodes, edges)

    def _by_depth(self, sizes: Array, edges: Array) -> Array:
        owners = np.arange(len(sizes)).repeat(sizes)
        names = owners * MAX_KEY + self.nodes[:, KEY].astype(np.int64)
        inner = edges[edges[:, 1 + SOURCE] >= 0].astype(np.int64)
        sources, targets = (
            names.searchsorted(inner[:, 0] * MAX_KEY + inner[:, 1 + end])
            for end in (SOURCE, TARGET)
        )
        depths = np.zeros(len(names), np.int64)
        for _ in range(sizes.max()):
            if (depths[targets] > depths[sources]).all():
                break
            np.maximum.at(depths, targets, depths[sources] + 1)
        return np.lexsort((depths, owners))


class Breeder:
    """Varies and compares `Genes` as a neat-python genome config says."""

    def __init__(self, config: Any) -> None:
        self._config = config
        redraw = config.enabled_mutate_rate
        self._rules = variation.Rules(
            inputs=config.num_inputs,
            outputs=config.num_outputs,
            feed_forward=config.feed_forward,
            single=config.single_structural_mutation,
            surer=config.check_structural_mutation_surer(),
            chances=(
                config.node_add_prob,
                config.node_delete_prob,
                config.conn_add_prob,
                config.conn_delete_prob,
            ),
            enabled_at_birth={"true": 1.0, "false": 0.0, "random": 0.5}[config.enabled_default],
            redraw_disabled=redraw + config.enabled_rate_to_true_add,
            redraw_enabled=redraw + config.enabled_rate_to_false_add,
        )
        self._numbers = np.array(
            [
                [getattr(config, f"{gene}_{part}") for part in variation.NUMBER_SETTINGS[:-1]]
                + [getattr(config, f"{gene}_init_type") == "uniform"]
                for gene in variation.NUMBER_GENES
            ]
        )
        self._words = np.zeros((2, 3 + len(config.activation_options + config.aggregation_options)))
        coders = {"activation": activation_code, "aggregation": aggregation_code}
        for row, (gene, code) in zip(self._words, coders.items(), strict=True):
            rate, default, options = (
                getattr(config, f"{gene}_{part}") for part in ("mutate_rate", "default", "options")
            )
            first = -1 if default == "random" else code(default)
            row[: 3 + len(options)] = rate, first, len(options), *map(code, options)

    def breed(
        self,
        old: Genes,
        parents: Array,
        generation: int,
        next_key: int,
        seed: int,
        cooling: float = 1.0,
    ) -> tuple[Genes, int]:
        """The children of rows of (fitter parent, mate or -1), and the next unused node key."""
        fitter, count = parents[:, 0], len(parents)
        nodes = np.empty(((old.first_node[fitter + 1] - old.first_node[fitter]).sum() + count, 6))
        links = np.empty(
            ((old.first_link[fitter + 1] - old.first_link[fitter]).sum() + 3 * count, 5)
        )
        first_node, first_link = np.zeros((2, count + 1), np.int64)
        numbers = self._numbers.copy()
        numbers[:, variation.NUMBER_SETTINGS.index("mutate_power")] *= cooling
        next_key = variation.breed(
            tuple(self._rules),
            numbers,
            self._words,
            parents,
            tuple(old),
            (first_node, nodes, first_link, links),
            float(generation),
            next_key,
            np.array([seed], np.uint64),
            np.empty(len(nodes), np.bool_),
        )
        children = Genes(first_node, nodes[: first_node[-1]], first_link, links[: first_link[-1]])
        return children, next_key

    def distances(self, ours: Genes, genome: int, theirs: Genes) -> list[float]:
        out = np.empty(len(theirs.first_node) - 1)
        variation.distances(
            tuple(ours),
            genome,
            tuple(theirs),
            self._config.compatibility_disjoint_coefficient,
            self._config.compatibility_weight_coefficient,
            out,
        )
        return out.tolist()


def network_from_genome(genome: Any, config: Any, dt: float = 1.0) -> Network:
    """Turn a genome from your own neat-python loop into a `Network`.

    Args:
        genome: A `neat.DefaultGenome`.
        config: Its `neat.Config`.
        dt: The network's Euler step.
    """
    return Genes.from_genomes([genome]).population(config.genome_config, dt).network(0)
