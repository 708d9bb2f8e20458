"""Evolvers by name. Adding one takes a file and a line here."""

import pkgutil
from typing import TYPE_CHECKING

from comm_envs.errors import unknown

if TYPE_CHECKING:
    from agents.evolvers.base import Evolver

ALGORITHMS = {
    "neat": "agents.evolvers.neat.evolver:Neat",
    "ga": "agents.evolvers.ga:GeneticAlgorithm",
    "es": "agents.evolvers.es:EvolutionStrategy",
    "cmaes": "agents.evolvers.cmaes:CmaEs",
}


def evolver_class(algorithm: str) -> "type[Evolver]":
    if algorithm not in ALGORITHMS:
        raise unknown("algorithm", algorithm, ALGORITHMS)
    return pkgutil.resolve_name(ALGORITHMS[algorithm])
