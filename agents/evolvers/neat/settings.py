"""neat-python's settings: our defaults, a user's changes, and the checks that it lacks."""

import math
from collections.abc import Mapping
from typing import Any

from neat.genome import DefaultGenomeConfig

from agents.evolvers.base import MAX_POPULATION, MutationSettings
from agents.networks.network import ACTIVATIONS, AGGREGATIONS
from agents.task import Task
from comm_envs.core.options import fold_keys, option
from comm_envs.errors import UsageError, unknown, whole_number

MAX_TEAMS = 4_000_000
MAX_FIRST_GENES = 4_000_000


def _gene(name: str, *values: float) -> dict[str, Any]:
    parts = "init_mean init_stdev mutate_rate mutate_power replace_rate min_value max_value"
    numbers = {f"{name}_{part}": float(v) for part, v in zip(parts.split(), values, strict=True)}
    return numbers | {f"{name}_init_type": "gaussian"}


SPECIES = {"compatibility_threshold": 3.0}
STAGNATION = {"species_fitness_func": "max", "max_stagnation": 50, "species_elitism": 0}
REPRODUCTION = {"elitism": 1, "survival_threshold": 0.2, "min_species_size": 2}
GENOME = {
    "num_hidden": 0,
    "feed_forward": False,
    "initial_connection": "full_direct",
    "compatibility_disjoint_coefficient": 1.0,
    "compatibility_weight_coefficient": 0.5,
    "conn_add_prob": 0.5,
    "conn_delete_prob": 0.5,
    "node_add_prob": 0.2,
    "node_delete_prob": 0.2,
    "single_structural_mutation": False,
    "structural_mutation_surer": "default",
    "activation_default": "sigmoid",
    "activation_options": "",  # only the default, unless a user names more
    "activation_mutate_rate": 0.0,
    "aggregation_default": "sum",
    "aggregation_options": "",
    "aggregation_mutate_rate": 0.0,
    "enabled_default": "true",
    "enabled_mutate_rate": 0.5,
    "enabled_rate_to_true_add": 0.0,
    "enabled_rate_to_false_add": 0.0,
    **_gene("bias", 0, 1, 1.0, 0.5, 0.5, -30, 30),
    **_gene("weight", 0, 1, 0.8, 0.5, 0.2, -30, 30),
    **_gene("response", 1, 0, 0, 0, 0, -30, 30),
    **_gene("time_constant", 1, 0, 0, 0, 0, 1, 100),
}
DEFAULTS: dict[str, Any] = SPECIES | STAGNATION | REPRODUCTION | GENOME
"""The values of Lotito, Custode and Iacca. A game's preset may change some."""

_NOT_SETTABLE = {
    "num_inputs": "the game sets it",
    "num_outputs": "the game sets it",
    "seed": "use the run's seed",
    "reset_on_extinction": "populations always start anew when one dies out",
    **dict.fromkeys(
        ("fitness_criterion", "fitness_threshold", "no_fitness_termination"),
        "a run ends when the game is solved or its generations are used up",
    ),
}
_WORDS = {
    "species_fitness_func": ("max", "min", "mean", "median", "median2"),
    "structural_mutation_surer": ("default", "true", "false"),
    "enabled_default": ("true", "false", "random"),
    "activation_default": (*ACTIVATIONS, "random"),
    "activation_options": ACTIVATIONS,
    "aggregation_default": (*AGGREGATIONS, "random"),
    "aggregation_options": AGGREGATIONS,
    **{key: ("gaussian", "normal", "uniform") for key in GENOME if key.endswith("init_type")},
}


class NeatSettings(MutationSettings):
    dt: float = option(1.0, "The networks' Euler step", gt=0, le=1000)
    shared_hidden: bool = option(
        False, "Let the first genomes' hidden neurons be the same genes, as their outputs are"
    )
    blend: bool = option(
        False, "Also validate the best genome with the mean weights of its species' survivors"
    )
    neat: dict[str, Any] = option(
        {}, "Any neat-python setting by its own name, or a table of them under a role's name"
    )

    def completed(self, task: Task) -> "NeatSettings":
        given = fold_keys(self.neat)
        shared = {key: value for key, value in given.items() if key not in task.wirings}
        tables = {}
        for role in task.wirings:
            own = given.get(role, {})
            if not isinstance(own, Mapping):
                raise UsageError(f"setting neat.{role} must be a table of NEAT settings")
            changes = {key: _checked(key, v) for key, v in (shared | fold_keys(own)).items()}
            usual = DEFAULTS | task.preset.neat_defaults(role)
            for gene in ("activation", "aggregation"):
                options = changes.get(f"{gene}_options", "").split()
                if options and usual[f"{gene}_default"] not in options:
                    usual[f"{gene}_default"] = options[0]
            tables[role] = _consistent(usual | changes)
        sizes = [table.get("pop_size", self.population) for table in tables.values()]
        if math.prod(sizes) > MAX_TEAMS:
            raise UsageError(f"populations of {sizes} make more than {MAX_TEAMS:,} teams")
        for table, size, wiring in zip(tables.values(), sizes, task.wirings.values(), strict=True):
            hidden = table["num_hidden"]
            genes = (wiring.inputs + 1) * (wiring.outputs + hidden) + hidden * wiring.outputs
            if genes * size > MAX_FIRST_GENES:
                raise UsageError(
                    f"{size:,} genomes of {genes:,} connections are over the limit of "
                    f"{MAX_FIRST_GENES:,} in all; lower population or num_hidden"
                )
            whole_number("NEAT setting elitism", table["elitism"], 0, size - 1)
        return self.model_copy(update={"neat": tables})


def _checked(key: str, value: Any) -> Any:
    name = f"NEAT setting {key}"
    if key in _NOT_SETTABLE:
        raise UsageError(f"{name} cannot be changed: {_NOT_SETTABLE[key]}")
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # as in 1e2
    if key == "pop_size":
        return whole_number(name, value, 4, MAX_POPULATION)
    if key not in DEFAULTS:
        raise unknown("NEAT setting", key, [*DEFAULTS, "pop_size"])
    kind = type(DEFAULTS[key])
    if kind is int:
        least = int(key in ("max_stagnation", "min_species_size"))
        return whole_number(name, value, least, 500 if key == "num_hidden" else 10**9)
    if kind is float:
        low, high = (
            (0, 1) if key.endswith(("_prob", "_rate", "survival_threshold")) else (-1e9, 1e9)
        )
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not low <= value <= high
        ):
            raise UsageError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
        return float(value)
    text = (" ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)).lower()
    text = text.replace(",", " ")
    if kind is bool:
        if text not in ("true", "false"):
            raise UsageError(f"{name} must be true or false, not {value!r}")
        return text == "true"
    if key == "initial_connection":
        return _checked_connection(text)
    for word in text.split() if key.endswith("_options") else [text]:
        if word not in _WORDS[key]:
            raise unknown(key, word, _WORDS[key])
    return " ".join(text.split())


def _checked_connection(text: str) -> str:
    scheme, _, fraction = text.partition(" ")
    if scheme not in DefaultGenomeConfig.allowed_connectivity:
        raise unknown("initial_connection", scheme, DefaultGenomeConfig.allowed_connectivity)
    is_share = fraction.replace(".", "", 1).isdecimal() and float(fraction) <= 1
    if not (is_share if scheme.startswith("partial") else not fraction):
        raise UsageError("only a partial initial_connection takes a share: 'partial_direct 0.5'")
    return text


def _consistent(table: dict[str, Any]) -> dict[str, Any]:
    for gene in ("activation", "aggregation"):
        default, options = table[f"{gene}_default"], table[f"{gene}_options"].split()
        if not options and default == "random":
            raise UsageError(f"a random {gene}_default needs {gene}_options")
        if options and default not in (*options, "random"):
            raise UsageError(f"{gene}_default {default!r} is not among {gene}_options")
    for gene in ("bias", "weight", "response", "time_constant"):
        if table[f"{gene}_min_value"] > table[f"{gene}_max_value"]:
            raise UsageError(f"NEAT setting {gene}_min_value is above {gene}_max_value")
    if table["time_constant_min_value"] <= 0:
        raise UsageError("NEAT setting time_constant_min_value must be above 0")
    return table
