"""One neat-python population that keeps its size, its own random numbers and a saveable state."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace
from typing import Any

import neat
import numpy as np
from neat.reporting import ReporterSet
from neat.species import Species

from agents.evolvers.neat import settings
from agents.evolvers.neat.genes import Breeder, Genes
from agents.networks.wiring import Wiring
from comm_envs.core.arrays import Array, Mask

_RANDOM_NAMES = [
    (module, name, value)
    for module in (neat.attributes, neat.genome, neat.reproduction)
    for name, value in vars(module).items()
    if value is random or isinstance(getattr(value, "__self__", None), random.Random)
]
_redirecting = threading.Lock()


@contextmanager
def drawing_from(rng: random.Random) -> Iterator[None]:
    """Point neat-python at `rng`. Swapping the global generator's state instead would let any
    other thread that uses `random`, such as a Dask worker's, change the run."""
    with _redirecting:
        try:
            for module, name, value in _RANDOM_NAMES:
                setattr(module, name, rng if value is random else getattr(rng, name))
            yield
        finally:
            for module, name, value in _RANDOM_NAMES:
                setattr(module, name, value)


class Reproduction(neat.DefaultReproduction):
    def reproduce(self, *arguments: Any) -> Any:
        elitism = self.reproduction_config.elitism
        try:
            return super().reproduce(*arguments)
        finally:
            self.reproduction_config.elitism = elitism

    def _adjust_spawn_exact(self, amounts: list[int], size: int, least: int) -> list[int]:
        """The library gives up after trimming each species once, or if the minima do not fit."""
        if len(amounts) * least > size:
            # It gives each species its elites whatever its amount, so for now they must fit too.
            config = self.reproduction_config
            config.elitism = min(config.elitism, size // len(amounts))
            least = max(1, config.elitism)
        while sum(amounts) > size and max(amounts) > least:
            amounts[amounts.index(max(amounts))] -= 1
        while sum(amounts) < size:
            amounts[amounts.index(min(amounts))] += 1
        return amounts


class Genome:
    """What neat-python selects and speciates: a handle on one genome of a `Genes` table.

    Crossover only notes the parents. All children are then bred in one compiled call.
    """

    __slots__ = ("_compared", "_distances", "fitness", "genes", "key", "parents", "place")

    def __init__(self, key: int, genes: Any = None, place: int = -1) -> None:
        self.key, self.genes, self.place = key, genes, place
        self.fitness = 0.0
        self._compared = None

    def configure_crossover(self, one: "Genome", other: "Genome", config: Any) -> None:
        is_fitter = one.fitness > other.fitness
        self.parents = (one.place, other.place) if is_fitter else (other.place, one.place)

    def mutate(self, config: Any) -> None:
        """Happens with the crossover."""

    def distance(self, other: "Genome", config: Any) -> float:
        if self._compared is not other.genes:
            self._compared = other.genes
            self._distances: list[float] = config.breeder.distances(
                self.genes, self.place, other.genes
            )
        return self._distances[other.place]


def genome_config(wiring: Wiring, table: dict[str, Any]) -> Any:
    values = {key: str(table[key]) for key in settings.GENOME}
    values |= {"num_inputs": str(wiring.inputs), "num_outputs": str(wiring.outputs)}
    for gene in ("activation", "aggregation"):
        values[f"{gene}_options"] = values[f"{gene}_options"] or values[f"{gene}_default"]
    return neat.DefaultGenome.parse_config(values)


class NeatPopulation:
    genes: Genes
    is_child: Mask
    """After `reproduce`, which genomes are no elites."""

    def __init__(
        self, wiring: Wiring, size: int, table: dict[str, Any], rng: random.Random
    ) -> None:
        def parsed(owner: Any, keys: dict[str, Any]) -> Any:
            return owner.parse_config({key: str(table[key]) for key in keys})

        self._size, self._rng = table.get("pop_size", size), rng
        self.genome_config = genome_config(wiring, table)
        self._breeder = self.genome_config.breeder = Breeder(self.genome_config)
        self._config = SimpleNamespace(genome_type=Genome, genome_config=self.genome_config)
        reporters = ReporterSet()
        stagnation = neat.DefaultStagnation(
            parsed(neat.DefaultStagnation, settings.STAGNATION), reporters
        )
        self._reproduction = Reproduction(
            parsed(Reproduction, settings.REPRODUCTION), reporters, stagnation
        )
        self._species = neat.DefaultSpeciesSet(
            parsed(neat.DefaultSpeciesSet, settings.SPECIES), reporters
        )
        self.genomes: dict[int, Genome] = {}

    def start_anew(self, shares_hidden: bool = False) -> None:
        """The library gives each founder's hidden neurons keys of their own, and so a species."""
        self._species.species = {}
        self._reproduction.innovation_tracker = neat.InnovationTracker()
        self.genome_config.node_indexer = None
        founders: dict[int, Any] = {}
        for _ in range(self._size):
            founders |= self._reproduction.create_new(neat.DefaultGenome, self.genome_config, 1)
            if shares_hidden:
                self.genome_config.node_indexer = None
        self._adopt(Genes.from_genomes(list(founders.values())), list(founders))
        self._next_key = 1 + max(max(founder.nodes) for founder in founders.values())

    def _adopt(self, genes: Genes, keys: list[int]) -> None:
        self.genes = genes
        self.genomes = {key: Genome(key, genes, place) for place, key in enumerate(keys)}

    def reproduce(self, fitness: Sequence[float], generation: int, cooling: float = 1.0) -> None:
        """Breed the next generation, which is empty if every species has stagnated."""
        for genome, value in zip(self.genomes.values(), fitness, strict=True):
            genome.fitness = value
        self.genomes = self._reproduction.reproduce(
            self._config, self._species, self._size, generation
        )
        # Both would grow with every generation; stagnation only needs the best fitness so far.
        self._reproduction.ancestors.clear()
        for species in self._species.species.values():
            species.fitness_history = [max(species.fitness_history)]
        if not self.genomes:
            return
        children = self.genomes.values()
        parents = np.array(
            [each.parents if each.place < 0 else (each.place, -1) for each in children]
        )
        self.genes, self._next_key = self._breeder.breed(
            self.genes, parents, generation, self._next_key, self._rng.getrandbits(64), cooling
        )
        self.is_child = parents[:, 1] >= 0
        for place, child in enumerate(children):
            child.genes, child.place = self.genes, place

    def best_kin(self, fitness: Array) -> Array:
        """The places of the best genome, and of the others of its species that may breed."""
        homes = {key: name for name, own in self._species.species.items() for key in own.members}
        species = [homes[key] for key in self.genomes]
        order = np.argsort(-fitness, kind="stable")
        kin = order[np.take(species, order) == species[order[0]]]
        share = self._reproduction.reproduction_config.survival_threshold
        return kin[: max(1, round(share * len(kin)))]

    def speciate(self, generation: int) -> None:
        self._species.speciate(self._config, self.genomes, generation)

    def state(self) -> dict[str, Any]:
        next_genome, next_species = (
            next(self._reproduction.genome_indexer),
            next(self._species.indexer),
        )
        self._count_from(next_genome, next_species)  # looking used the numbers up
        return {
            "next_keys": [next_genome, next_species, self._next_key],
            "genomes": list(self.genomes),
            "genes": [table.tolist() for table in self.genes],
            "species": [
                {
                    "key": key,
                    "last_improved": species.last_improved,
                    "best": species.fitness_history[:],
                    "representative": species.representative.key,
                    "members": list(species.members),
                }
                for key, species in self._species.species.items()
            ],
        }

    def restore(self, state: dict[str, Any]) -> None:
        next_genome, next_species, self._next_key = state["next_keys"]
        self._count_from(next_genome, next_species)
        self._adopt(Genes.from_lists(*state["genes"]), state["genomes"])
        self._species.species = {}
        for saved in state["species"]:
            species = Species(saved["key"], saved["last_improved"])
            species.fitness_history = list(saved["best"])
            members = {key: self.genomes[key] for key in saved["members"]}
            species.update(self.genomes[saved["representative"]], members)
            self._species.species[species.key] = species

    def _count_from(self, next_genome: int, next_species: int) -> None:
        self._reproduction.genome_indexer = count(next_genome)
        self._species.indexer = count(next_species)
