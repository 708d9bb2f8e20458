"""The GA's linked mutations, pruning and decay, for genomes whose topologies differ."""

import numpy as np

from agents.evolvers.base import MutationSettings
from agents.evolvers.neat.genes import Genes
from agents.evolvers.neat.variation import SOURCE, TARGET, WEIGHT
from agents.networks.network import MAX_KEY
from agents.networks.population import BIAS, KEY
from agents.networks.wiring import Wiring
from comm_envs.core.arrays import Array, Mask

_BIAS_SOURCE = -MAX_KEY  # a bias counts as the weight of one more input


def apply_aids(
    genes: Genes,
    is_child: Mask,
    wiring: Wiring,
    settings: MutationSettings,
    table: dict[str, float],
    cooling: float,
    rng: np.random.Generator,
) -> None:
    """Change the weights and biases of the children in place. Elites stay as they are."""
    first_node, nodes, first_link, links = genes
    genomes = np.arange(len(is_child))
    owners = np.concatenate([genomes.repeat(np.diff(first)) for first in (first_link, first_node)])
    sources = np.append(links[:, SOURCE], np.full(len(nodes), _BIAS_SOURCE))
    targets = np.append(links[:, TARGET], nodes[:, KEY])
    before = np.append(links[:, WEIGHT], nodes[:, BIAS])

    hears = np.isin(-1 - sources, wiring.heard_inputs)
    drives = (targets < wiring.outputs) & ~np.isin(targets, wiring.speech_outputs)
    rate = settings.linkage * table["weight_mutate_rate"]
    steps = np.zeros(len(before))
    steps[hears] += _shared_steps(owners[hears], targets[hears], rate, rng)
    signs = rng.choice((-1, 1), drives.sum())
    steps[drives] += signs * _shared_steps(owners[drives], sources[drives], rate, rng)

    after = before + steps * table["weight_mutate_power"] * cooling
    after *= 1 - settings.decay * cooling**2
    after[rng.random(len(after)) < settings.prune_rate * cooling**2] = 0
    weights, biases = np.split(np.where(is_child[owners], after, before), [len(links)])
    links[:, WEIGHT] = weights.clip(table["weight_min_value"], table["weight_max_value"])
    nodes[:, BIAS] = biases.clip(table["bias_min_value"], table["bias_max_value"])


def _shared_steps(owners: Array, keys: Array, rate: float, rng: np.random.Generator) -> Array:
    """Each gene mutates at this rate, and all of its genome's genes with that key take its step."""
    groups = np.unique(owners * 4 * MAX_KEY + keys.astype(np.int64), return_inverse=True)[1]
    own = rng.standard_normal(len(groups)) * (rng.random(len(groups)) < rate)
    return np.bincount(groups, own)[groups]
