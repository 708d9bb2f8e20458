"""Our compiled genomes, held to neat-python's DefaultGenome."""

import random
from types import SimpleNamespace

import neat
import numpy as np
import pytest
import slow
from games import NAVIGATION, SIGNAL
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import agents
from agents.evolvers.neat.aids import apply_aids
from agents.evolvers.neat.genes import Breeder, Genes
from agents.evolvers.neat.population import Reproduction, genome_config
from comm_envs import UsageError

VARIANTS = [
    {},
    {"feed_forward": True, "conn_add_prob": 1.0, "node_add_prob": 0.5},
    {
        "single_structural_mutation": True,
        "enabled_default": "random",
        "enabled_rate_to_true_add": 0.3,
    },
    {
        "activation_options": "tanh relu sin",
        "activation_default": "random",
        "activation_mutate_rate": 0.3,
        "aggregation_options": "sum max",
        "aggregation_mutate_rate": 0.2,
        "weight_init_type": "uniform",
        "weight_max_value": 1.0,
        "time_constant_mutate_rate": 0.5,
        "time_constant_mutate_power": 1.0,
        "response_replace_rate": 0.5,
        "response_init_stdev": 0.3,
        "structural_mutation_surer": True,
    },
]


def library_config(changes):
    options = {"decoding": "classification", "vocabulary_size": 2, "channels": 2}
    spec = agents.make_spec({"env": SIGNAL, "options": options, "settings": {"neat": changes}})
    wiring = agents.make_task(SIGNAL, **options).wirings["receiver"]
    config = genome_config(wiring, spec.settings["neat"]["receiver"])
    config.innovation_tracker = neat.InnovationTracker()
    return config


def library_child(one, other, config):
    child = neat.DefaultGenome(0)
    child.configure_crossover(one, other, config)
    child.mutate(config)
    child.fitness = 0
    return child


def relatives(config, count=8):
    """Genomes with hidden nodes that share some of their genes."""
    random.seed(1)
    ancestor = neat.DefaultGenome(0)
    ancestor.configure_new(config)
    ancestor.fitness = 0
    for _ in range(4):
        ancestor.mutate_add_node(config)
    return [library_child(ancestor, ancestor, config) for _ in range(count)]


def traits(genes):
    """A row for each genome: its sizes, and the sums of its genes' values and their squares."""
    rows = []
    for nodes, links in zip(
        np.split(genes.nodes, genes.first_node[1:-1]),
        np.split(genes.links, genes.first_link[1:-1]),
        strict=True,
    ):
        shape = [
            len(nodes),
            len(links),
            (links[:, 0] < 0).sum(),
            (links[:, 0] == links[:, 1]).sum(),
        ]
        values = np.concatenate([nodes[:, 1:].sum(0), links[:, 2:4].sum(0)])
        rows.append([*shape, *values, (nodes[:, 1] ** 2).sum(), (links[:, 2] ** 2).sum()])
    return np.round(rows, 9)


@pytest.mark.parametrize("changes", VARIANTS)
def test_children_are_distributed_like_the_librarys(changes):
    config, count = library_config(changes), 6000
    fitter, other = relatives(config, 2)
    fitter.fitness = 1
    theirs = Genes.from_genomes([library_child(other, fitter, config) for _ in range(count)])
    parents = Genes.from_genomes([fitter, other])
    ours, _ = Breeder(config).breed(parents, np.tile([0, 1], (count, 1)), 0, 1000, seed=0)
    for column, pair in enumerate(zip(traits(ours).T, traits(theirs).T, strict=True)):
        assert stats.ks_2samp(*pair, method="asymp").pvalue > 0.001, column


@pytest.mark.parametrize("changes", VARIANTS)
def test_distances_equal_the_librarys(changes):
    config = library_config(changes)
    genomes = relatives(config)
    genes = Genes.from_genomes(genomes)
    for index, genome in enumerate(genomes):
        expected = [genome.distance(other, config) for other in genomes]
        assert Breeder(config).distances(genes, index, genes) == pytest.approx(expected)


def test_feed_forward_networks_equal_the_librarys():
    config = SimpleNamespace(genome_config=library_config(VARIANTS[1]))
    inputs = np.random.default_rng(0).normal(size=(4, 2))
    for genome in relatives(config.genome_config, 40):
        theirs = neat.nn.FeedForwardNetwork.create(genome, config)
        ours = slow.ctrnn_trace(agents.network_from_genome(genome, config), inputs)
        assert ours == pytest.approx(np.array([theirs.activate(row) for row in inputs]))


@pytest.mark.parametrize("changes", VARIANTS)
def test_long_lines_of_descent_stay_well_formed(changes):
    config = library_config(changes)
    genes, next_key, rng = Genes.from_genomes(relatives(config)), 1000, np.random.default_rng(0)
    for generation in range(300):
        parents = rng.integers([0, -1], 8, (8, 2))
        genes, next_key = Breeder(config).breed(genes, parents, generation, next_key, generation)
    for member in range(8):
        nodes = genes.nodes[genes.first_node[member] : genes.first_node[member + 1], 0].tolist()
        links = list(
            map(tuple, genes.links[genes.first_link[member] : genes.first_link[member + 1], 1::-1])
        )
        assert nodes == sorted(set(nodes))
        assert links == sorted(set(links))
        assert {key for link in links for key in link} <= {-1, -2, *nodes}
        assert not (
            config.feed_forward and any(neat.graphs.creates_cycle(links, link) for link in links)
        )


@given(st.lists(st.integers(2, 15), min_size=1, max_size=20))
def test_the_population_stays_at_twenty_where_the_library_gives_up(amounts):
    reproduction = Reproduction(SimpleNamespace(elitism=1), None, None)
    adjusted = reproduction._adjust_spawn_exact(amounts[:], 20, 2)
    assert sum(adjusted) == 20
    assert min(adjusted) >= (2 if len(amounts) <= 10 else 1)


def test_every_pair_plays_and_each_genome_keeps_its_best_score():
    settings = {"population": 4, "neat": {"receiver": {"pop_size": 5}}}
    evolver = (
        agents.Run(agents.make_spec({"env": SIGNAL, "settings": settings}))
        .learner.searches[0]
        .evolver
    )
    members = evolver.ask().members
    assert sorted(zip(*members.values(), strict=True)) == [
        (s, r) for s in range(4) for r in range(5)
    ]
    senders, receivers = (list(each.genomes.values()) for each in evolver._populations.values())
    evolver.tell(members["sender"] * 10.0 + members["receiver"])
    assert [genome.fitness for genome in senders] == [4, 14, 24, 34]
    assert [genome.fitness for genome in receivers] == [30, 31, 32, 33, 34]


def test_stagnant_populations_start_anew_and_the_state_does_not_grow():
    options = {"decoding": "classification", "amplitude": "limited", "vocabulary_size": 8}
    run = agents.Run(agents.make_spec({"env": SIGNAL, "options": options, "generations": 1500}))
    sizes = []
    while not run.finished:
        run.step()
        assert run.learner.searches[0].evolver.ask().size == 400
        if run.generations % 100 == 0:
            sizes.append(len(repr(run.learner.searches[0].evolver.state())))
    assert run.learner.searches[0].evolver.restarts >= 5
    assert np.median(sizes[-5:]) < 1.5 * np.median(sizes[:5])


def test_the_authors_species_elitism_is_kept():
    def elitism(**options):
        return agents.make_spec({"env": SIGNAL, "options": options}).settings["neat"]["sender"][
            "species_elitism"
        ]

    assert (elitism(), elitism(amplitude="limited"), elitism(decoding="classification")) == (
        1,
        0,
        0,
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"con_add_prob": 0.1}, "did you mean 'conn_add_prob'"),
        ({"conn_add_prob": 2}, "from 0 to 1"),
        ({"activation_default": "tanhh"}, "did you mean 'tanh'"),
        ({"num_inputs": 2}, "the game sets it"),
        ({"initial_connection": "partial"}, "takes a share"),
        ({"elitism": 100}, "elitism"),
        ({"bias_min_value": 40}, "above"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(UsageError, match=message):
        agents.make_spec({"env": NAVIGATION, "algorithm": "neat", "settings": {"neat": changes}})


@pytest.mark.parametrize("elitism", [0, 2, 5, 19])
@pytest.mark.parametrize("least", [2, 7])
def test_the_population_keeps_its_size_among_many_species(elitism, least):
    neat = {"elitism": elitism, "compatibility_threshold": 1.5, "min_species_size": least}
    options = {"decoding": "classification", "vocabulary_size": 8}
    run = agents.Run({"env": SIGNAL, "options": options, "settings": {"neat": neat}})
    for _ in range(40):
        run.step()
        assert run.learner.searches[0].evolver.ask().size == 400


def robot_neat(**settings):
    request = {"env": "PioneerNavigation-v0", "algorithm": "neat", "generations": 10}
    return agents.Run(request | {"settings": {"population": 200} | settings}).learner.searches[0]


def test_founders_with_shared_hidden_neurons_are_one_kind():
    def species(is_shared):
        search = robot_neat(shared_hidden=is_shared, neat={"compatibility_threshold": 1.0})
        return len(search.evolver._populations["robot"]._species.species)

    assert (species(True), species(False)) == (1, 200)


def test_linked_mutations_move_ears_alike_and_wheels_equally_far():
    search = robot_neat(decay=0, prune_rate=0)
    genes, settings = search.evolver._populations["robot"].genes, search.settings
    before, is_child = genes.links[:, 2].copy(), np.arange(200) > 0
    wiring, rng = search.task.wirings["robot"], np.random.default_rng(0)
    apply_aids(genes, is_child, wiring, settings, settings.neat["robot"], 1.0, rng)
    steps = (genes.links[:, 2] - before).reshape(200, -1)
    sources, targets = genes.links[: steps.shape[1], :2].T
    ears = steps[:, (sources <= -10) & (targets == 2)]
    left, right = (steps[:, (sources == -1) & (targets == wheel)] for wheel in (0, 1))
    np.testing.assert_allclose(ears, ears[:, :1].repeat(4, 1), atol=1e-12)
    np.testing.assert_allclose(abs(left), abs(right), atol=1e-12)
    assert 0.08 < ears.any(1).mean() < 0.24
    assert set(np.sign(left * right).ravel()) == {-1, 0, 1}
    assert not steps[0].any(), "an elite stays as it is"
    assert not steps[:, (sources == -1) & (targets == 2)].any()


def test_a_blend_averages_each_gene_over_those_that_have_it():
    nodes = [[0, 1, 0, 0, 1, 1], [0, 3, 0, 0, 1, 5], [7, 9, 0, 0, 1, 1]]
    links = [[-2, 0, 4, 1, 0], [-1, 0, 1, 1, 0], [-1, 0, 2, 0, 0], [7, 0, 8, 1, 0]]
    blend = Genes.from_lists([0, 1, 3], nodes, [0, 2, 4], links).blend(np.array([0, 1]))
    assert blend.nodes.tolist() == [[0, 2, 0, 0, 1, 3]]
    assert blend.links.tolist() == [[-2, 0, 4, 1, 0], [-1, 0, 1.5, 1, 0]]
