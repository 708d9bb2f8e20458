"""Fixed topologies, whose teams are vectors of numbers."""

from dataclasses import replace
from itertools import product

import numpy as np

from agents.networks.network import Activation, Connection, Network, Neuron, Update
from agents.networks.population import BIAS, KEY, TIME_CONSTANT, Population
from agents.networks.wiring import Wiring
from comm_envs.core.arrays import Array
from comm_envs.errors import UsageError

# Parameters are in the units of a plain tanh, whatever slope an activation has built in.
_GAINS = {"tanh": 0.4, "sigmoid": 0.4}


class Topology:
    """Inputs feed recurrent, leaky tanh neurons, and both feed the outputs.

    A parameter vector holds the weights, the biases, and the hidden neurons' time constants.
    """

    def __init__(
        self,
        wiring: Wiring,
        hidden: int,
        output_activation: Activation,
        self_connected_outputs: bool,
        update: Update,
    ) -> None:
        inputs, outputs = range(-1, -1 - wiring.inputs, -1), range(wiring.outputs)
        inner = range(wiring.outputs, wiring.outputs + hidden)
        neurons = [Neuron(key=key, activation="tanh") for key in inner]
        neurons += [Neuron(key=key, activation=output_activation) for key in outputs]
        links = list(product([*inputs, *inner], [*inner, *outputs]))
        links += [(key, key) for key in outputs if self_connected_outputs]
        network = Network(
            inputs=wiring.inputs,
            outputs=wiring.outputs,
            update=update,
            neurons=tuple(neurons),
            connections=tuple(Connection(source=s, target=t, weight=0.0) for s, t in links),
        )
        self._one = one = Population.of([network])
        self._hidden = hidden
        self._gains = np.array([_GAINS.get(neuron.activation, 1.0) for neuron in neurons])
        self._targets = np.arange(len(neurons)).repeat(np.diff(one.first_edge))
        self.size = len(links) + len(neurons) + hidden
        speaks = np.isin(one.neurons[:, KEY], wiring.speech_outputs)
        heard = np.isin(one.sources, wiring.heard_inputs)
        weights = heard | speaks[self._targets]
        self.on_channel = np.concatenate([weights, speaks, np.zeros(hidden, bool)])
        """Which parameters take in what is heard, or shape what is said."""
        self.ears = heard.nonzero()[0].reshape(len(neurons), -1)
        """[neurons, heard inputs]: where each neuron's hearing weights are."""
        owners = np.append(self._targets, np.arange(len(neurons)))
        motors = [hidden + key for key in outputs if key not in wiring.speech_outputs]
        self.motors = np.array([(owners == motor).nonzero()[0] for motor in motors], np.int64).T
        """[sources and bias, outputs that do not speak]: where their parameters are."""

    def embed(self, network: Network, parameters: Array) -> None:
        """Make [members, size] parameters behave as a network of this kind that may be smaller."""
        ours = self._one.network(0)
        theirs = {neuron.key: neuron for neuron in network.neurons}
        weights = {(link.source, link.target): link.weight for link in network.connections}
        links = [(link.source, link.target) for link in ours.connections]
        activations = {neuron.key: neuron.activation for neuron in ours.neurons}
        shapes = [(each.inputs, each.outputs, each.update) for each in (network, ours)]
        if shapes[0] != shapes[1] or weights.keys() - links or theirs.keys() - activations.keys():
            raise UsageError(
                "start_from needs a team from ga, es or cmaes with the same (inputs, outputs, "
                f"update): it has {shapes[0]}, and this run {shapes[1]}"
            )
        for key, neuron in theirs.items():
            if neuron.activation != activations[key]:
                raise UsageError(
                    f"start_from has a {neuron.activation} neuron where these options give "
                    f"{activations[key]}; set the options that the team evolved with"
                )
        for edge, (link, target) in enumerate(zip(links, self._targets, strict=True)):
            if link[1] in theirs:  # a new neuron keeps its random inputs, and has no effect yet
                parameters[:, edge] = weights.get(link, 0.0) / self._gains[target]
        for place, key in enumerate(activations):
            if key in theirs:
                parameters[:, len(links) + place] = theirs[key].bias / self._gains[place]
                if place < self._hidden:
                    slowness = np.log(max(theirs[key].time_constant - 1, 1e-9)) / 2
                    parameters[:, len(links) + len(activations) + place] = slowness

    def population(self, parameters: Array) -> Population:
        """The networks of [members, size] parameters."""
        one, count = self._one, len(parameters)
        edges, size = len(one.sources), len(one.neurons)
        neurons = np.tile(one.neurons, (count, 1, 1))
        neurons[..., BIAS] = parameters[:, edges : edges + size] * self._gains
        slowness = parameters[:, edges + size :].clip(-4, 4)
        neurons[:, : self._hidden, TIME_CONSTANT] = 1 + np.exp(2 * slowness)
        first_edge = one.first_edge[:-1] + edges * np.arange(count)[:, None]
        return replace(
            one,
            first_neuron=np.arange(count + 1) * size,
            neurons=neurons.reshape(count * size, -1),
            first_edge=np.append(first_edge, count * edges),
            sources=np.tile(one.sources, count),
            weights=(parameters[:, :edges] * self._gains[self._targets]).ravel(),
            outputs=one.outputs.repeat(count, 0),
        )
