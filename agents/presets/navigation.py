"""The navigation task: what it takes for robots to evolve calls that pay."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.networks.network import Connection, Network, Neuron
from agents.presets.neutral import Preset, gene_rates
from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.games.navigation.config import SPEECH, NavigationConfig
from comm_envs.games.navigation.views import robot_views

_STAGES = 6  # by which the crowding penalty rises in a warm-up
_SHARED = {"quiet_start": True, "validate_every": 20, "validation_trials": 2048, "generations": 800}
_AIDS = {  # that the GA and NEAT share
    "generations": 4000,
    "trials": 32,
    "success_bonus": 0.1,
    "validate_every": 50,
    "tryouts": 10,
    "tryout_length": 250,
    "warm_up": 200,
    "half_life": 300,
    "prune_rate": 0.006,
    "decay": 0.004,
}
_FROM_SCRATCH = {"success_bonus": 0.1, "validate_every": 50, "warm_up": 200, "half_life": 600}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "ga": _AIDS | {"sigma": 0.7, "mutation_rate": 0.08, "linkage": 0.7},
    "neat": _AIDS | {"linkage": 1.0, "shared_hidden": True, "blend": True},
    "es": {
        "generations": 1200,
        "hidden": 10,
        "population": 256,
        "trials": 16,
        "common_trials": False,
        "sigma": 0.3,
        "learning_rate": 0.06,
        "half_life": 400,
    },
    "cmaes": {"hidden": 4, "trials": 32, "population": 128, "sigma": 0.3},
}
_ON_TOP: dict[str, dict[str, Any]] = {  # of those, unless a search goes on from a team
    "es": _FROM_SCRATCH | {"generations": 3400, "tryouts": 4, "tryout_length": 300},
    "cmaes": _FROM_SCRATCH
    | {"generations": 5000, "tryouts": 10, "tryout_length": 320, "trials": 16}
    | {"initial_spread": 0.2, "sigma": 0.25, "linkage": 1.0, "decay": 0.01},
}


def _without_hearing(network: Network, hearing: range) -> Network:
    """The links stay, at weight 0: a neuron that lost its last one would no longer update."""
    links = [
        link.replace(weight=0.0) if -1 - link.source in hearing else link
        for link in network.connections
    ]
    return network.replace(connections=links)


def _as_beacon(network: Network, output: int) -> Network:
    """A constant tone takes the speech output. If others read the old neuron, it stays, hidden."""
    links, neurons = list(network.connections), list(network.neurons)
    place = [neuron.key for neuron in neurons].index(output)
    tone = Neuron(key=output, bias=30.0, activation="tanh", time_constant=network.dt)
    if any(link.source == output != link.target for link in links):
        moved = network.renumbered({output: 1 + max(neuron.key for neuron in neurons)})
        neurons, links = [*moved["neurons"], tone], moved["connections"]
    else:
        neurons[place] = tone
        links = [link for link in links if link.target != output]
    links.append(Connection(source=-1, target=output, weight=0.0))  # or it would stay at rest
    return network.replace(neurons=neurons, connections=links)


class NavigationPreset(Preset):
    batch_worlds = 1024  # few enough to stay in a core's own cache
    solved_share = 0.5
    could_go_on = True
    config: NavigationConfig

    def defaults(self, algorithm: str, given: Mapping[str, Any]) -> dict[str, Any]:
        is_refining = str(given.get("start_from")).lower() != "none"
        on_top = {} if is_refining else _ON_TOP.get(algorithm, {})
        return _SHARED | _DEFAULTS.get(algorithm, {}) | on_top

    def training_defaults(self, given: Mapping[str, Any]) -> dict[str, Any]:
        schedule = {"anneal": 22, "updates": 250, "warm_up": 13, "learning_rate": 0.002}
        return schedule | {"hidden": 32, "worlds": 128, "entropy": 0.004}

    def warm_up_options(self, progress: float) -> Mapping[str, Any]:
        """A robot's own reward shows plainly what it did right, but makes light of crowding."""
        return {"local_ratio": max(self.config.local_ratio, 0.6 * (1 - progress))}

    def neat_defaults(self, role: str) -> dict[str, Any]:
        """Few, large changes of weights, and topologies that grow slowly and never shrink."""
        return {
            "activation_default": "tanh",
            "num_hidden": 3,
            "compatibility_threshold": 0.5,
            "max_stagnation": 20,
            "species_elitism": 1,
            "elitism": 0,
            "conn_add_prob": 0.05,
            "conn_delete_prob": 0.0,
            "node_add_prob": 0.003,
            "node_delete_prob": 0.0,
            "enabled_mutate_rate": 0.0,
            # Crossover favors a disabled link seven to one, so it would spread even if harmful.
            "enabled_rate_to_true_add": 1.0,
            "time_constant_mutate_rate": 0.03,
            "time_constant_mutate_power": 1.0,
            **gene_rates(init_stdev=0.2, mutate_rate=0.04, mutate_power=0.28, replace_rate=0.0),
        }

    def curriculum(self, side: str) -> Sequence[Mapping[str, Any]]:
        """A first call draws everyone to one target: at the full penalty it would die out before
        callers learn when to stop."""
        shares = (stage / (_STAGES + 1) for stage in range(1, _STAGES + 1))
        return [{"crowding_penalty": share * self.config.crowding_penalty} for share in shares]

    def critic_view(self, game: BatchEnv, role: str, states: Array, seen: Array) -> Array:
        return robot_views(self.config, states, seen)

    def as_saved(self, networks: dict[str, Network]) -> dict[str, Network]:
        """A team that evolved deaf, or as beacons, stays so under any options."""
        config, network = self.config, networks["robot"]
        if config.hearing_radius == 0 and not config.hearing_noise:
            network = _without_hearing(network, config.hearing)
        if config.beacon and config.continuous_actions:
            for output in range(SPEECH, network.outputs):
                network = _as_beacon(network, output)
        return {"robot": network}
