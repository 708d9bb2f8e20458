import numpy as np
import pytest
import slow
from games import NAVIGATION, SIGNAL
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st

import agents
import comm_envs
from agents import Candidates, Network
from agents.networks.network import ACTIVATIONS, AGGREGATIONS
from agents.networks.policy import NetworkPolicy
from agents.networks.topology import Topology
from agents.networks.wiring import Style, Wiring
from comm_envs.core.contract import Contract


def clipping(role, dtype=np.float32):
    return Wiring.of(Contract({"agent": role}), "agent", Style(dtype=dtype, stretches=False))


def random_network(rng, update, dt, activations, aggregations):
    keys = rng.permutation(
        [0, 1, *rng.choice(np.arange(2, 99), rng.integers(5), replace=False)]
    ).tolist()
    return Network(
        inputs=3,
        outputs=2,
        update=update,
        dt=dt,
        neurons=[
            {
                "key": key,
                "bias": rng.normal(0, 0.3),
                "response": rng.normal(1, 0.1),
                "time_constant": rng.uniform(1, 3),
                "activation": str(rng.choice(activations)),
                "aggregation": str(rng.choice(aggregations)),
            }
            for key in keys
        ],
        connections=[
            {"source": source, "target": target, "weight": rng.normal(0, 0.3)}
            for source in [-1, -2, -3, *keys]
            for target in keys
            if rng.random() < 0.4
        ],
    )


def check_against_reference(seed, update, dt, count, worlds, dtype, activations, aggregations):
    rng = np.random.default_rng(seed)
    networks = [random_network(rng, update, dt, activations, aggregations) for _ in range(4)]
    members = rng.integers(4, size=6)
    teams = Candidates({"agent": agents.Population.of(networks)}, {"agent": members})
    role = comm_envs.Role(count, Box(-1, 1, (3,)), Box(-1e30, 1e30, (2,)))
    policy = NetworkPolicy({"agent": clipping(role, dtype)}, teams)
    inputs = rng.uniform(-1, 1, (3, 6 * worlds, count, 3)).astype(np.float32)
    policy.reset(np.ones(6 * worlds, bool))
    actions = np.array([policy.act({"agent": step})["agent"].copy() for step in inputs])
    for world in rng.choice(6 * worlds, 6):
        for agent in range(count):
            expected = slow.ctrnn_trace(networks[members[world // worlds]], inputs[:, world, agent])
            exact = 1e-11 if dtype is np.float64 else 2e-5
            assert policy.outputs("agent")[world, agent] == pytest.approx(
                expected[-1], rel=exact, abs=exact
            )
            assert actions[:, world, agent] == pytest.approx(expected, rel=2e-5, abs=2e-5)


@given(
    seed=st.integers(0, 2**32),
    update=st.sampled_from(["together", "in_order"]),
    dt=st.sampled_from([1.0, 0.3]),
    count=st.integers(1, 5),
    worlds=st.sampled_from([1, 5, 16, 37]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_populations_of_differing_topologies_follow_the_equations(**case):
    check_against_reference(**case, activations=ACTIVATIONS[:3], aggregations=["sum"])


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_and_aggregation_is_neat_pythons(activation):
    for seed, aggregation in enumerate(AGGREGATIONS):
        check_against_reference(
            seed, "together", 1.0, 1, 3, np.float64, [activation], [aggregation]
        )


def linear(bias=0.0, weight=1.0, loop=0.0, time_constant=1.0):
    return Network(
        inputs=1,
        outputs=1,
        neurons=[
            {"key": 0, "bias": bias, "activation": "identity", "time_constant": time_constant}
        ],
        connections=[
            {"source": -1, "target": 0, "weight": weight},
            {"source": 0, "target": 0, "weight": loop},
        ],
    )


def test_a_hand_built_network_gives_a_known_trace():
    """neat-python's own CTRNN strays from its equation: it leaks from the state two steps back.

    This one rests first, and then goes halfway to 1 at each step.
    """
    team = agents.Team(SIGNAL, {"sender": linear(1, 0, 0, 2), "receiver": linear()})
    trace = [team.act({"sender_0": [0.0]})["sender_0"][0] for _ in range(5)]
    assert trace == [0, 0.5, 0.75, 0.875, 0.9375]


def test_a_masked_reset_clears_only_its_worlds():
    policy = agents.Team(SIGNAL, {"sender": linear(1, 0, 1), "receiver": linear()}).policy
    seen = {"sender": np.zeros((40, 1, 1), np.float32)}
    policy.reset(np.ones(40, bool))
    for _ in range(3):
        policy.act(seen)
    policy.reset(np.arange(40) % 2 == 1)
    assert policy.act(seen)["sender"].ravel().tolist() == [3, 0] * 20


def test_networks_that_blow_up_guess_wrong_and_stay_in_bounds():
    wild = linear(1, 1e200, -1e200)
    team = agents.Team(SIGNAL, {"sender": wild, "receiver": wild})
    recording = comm_envs.record(comm_envs.make_batch(SIGNAL, 50), team, seed=0)
    assert np.abs(recording.actions["sender"]).max() == 10_000
    assert not recording.outcome.success.any()


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_a_robots_outputs_map_linearly_onto_its_actions(activation):
    neurons = [
        {"key": k, "bias": bias, "activation": activation} for k, bias in enumerate((-30, 30, 0))
    ]
    network = Network(inputs=13, outputs=3, update="in_order", neurons=neurons, connections=[])
    action = agents.Team(NAVIGATION, {"robot": network}).act({"robot_2": np.zeros(13)})["robot_2"]
    assert action == pytest.approx([-1, 1, 0.5])


def test_a_network_embedded_in_a_larger_topology_acts_the_same():
    task, rng = agents.make_task(NAVIGATION), np.random.default_rng(0)
    small, large = (Topology(task.wirings["robot"], n, "tanh", False, "in_order") for n in (3, 7))
    assert small.size == 16 * 6 + 6 + 3
    network = small.population(rng.normal(size=(2, small.size))).network(1)
    parameters, inputs = rng.normal(size=(1, large.size)), rng.random((6, 13))
    large.embed(network, parameters)
    grown = large.population(parameters).network(0)
    assert slow.ctrnn_trace(grown, inputs) == pytest.approx(slow.ctrnn_trace(network, inputs))


def test_a_network_must_fit_its_game():
    with pytest.raises(
        comm_envs.UsageError, match="1 inputs and 1 outputs, but these options need 1 and 5"
    ):
        agents.Team(
            SIGNAL, {"sender": linear(), "receiver": linear()}, {"decoding": "classification"}
        )


@pytest.mark.parametrize("update", ["in_order", "together"])
@pytest.mark.parametrize(
    ("activation", "weight", "expected"),
    [
        ("exp", 20, [1, np.exp(20), 1]),
        ("identity", 1e9, [0.5, 1e9, 0.5]),
        ("cube", 1e3, [1, 1001**3, 1]),
    ],
)
def test_a_neuron_without_memory_forgets_a_huge_value(update, activation, weight, expected):
    bias = {"exp": 0, "identity": 0.5, "cube": 1}[activation]
    network = Network(
        inputs=1,
        outputs=1,
        update=update,
        neurons=[{"key": 0, "activation": activation, "bias": bias}],
        connections=[{"source": -1, "target": 0, "weight": weight}],
    )
    role = comm_envs.Role(1, Box(0, 1, (1,)), Box(-1e30, 1e30, (1,)))
    policy = NetworkPolicy({"a": clipping(role)}, Candidates.of([{"a": network}]))
    policy.reset(np.ones(1, bool))
    trace = [policy.act({"a": np.full((1, 1, 1), fed)})["a"].item() for fed in (0, 1, 0)]
    assert trace == pytest.approx(expected, rel=1e-5)
