"""What helps a search find communication: tryouts, the warm-up, mutations; and what it found."""

from itertools import pairwise

import numpy as np
import pytest
from games import NAVIGATION, SIGNAL

import agents
import comm_envs
from agents.evolvers.fixed import FixedSettings, FixedTopologyEvolver
from agents.networks.population import Candidates
from agents.papers import navigation as study
from comm_envs.core.seeds import Purpose


def search(env=NAVIGATION, algorithm="ga", **settings):
    return (
        agents.Run({"env": env, "algorithm": algorithm, "settings": settings})
        .learner.searches[0]
        .evolver
    )


def weights(teams, team):
    return {
        (link.source, link.target): link.weight
        for network in teams.networks(team).values()
        for link in network.connections
    }


@pytest.mark.parametrize("algorithm", ["ga", "es", "cmaes", "neat"])
@pytest.mark.parametrize("winner", range(3))
def test_the_best_tryout_goes_on_as_if_it_had_never_paused(algorithm, winner):
    paused, unbroken = (
        search(algorithm=algorithm, population=10, tryouts=3, tryout_length=4) for _ in range(2)
    )
    ranking, firsts = np.linspace(0, 0.01, 10), []
    for generation in range(12):
        tryout, age = divmod(generation, 4)
        teams = paused.ask()
        if age == 0:
            firsts.append(weights(teams, 0))
        # The losers lead at first, which must not count.
        paused.tell(ranking + (tryout == winner if age == 3 else 5 * (tryout != winner)))
    for _ in range(4 * winner):
        unbroken.ask(), unbroken.tell(ranking)
    alone = unbroken._search
    for age in range(4):
        alone.ask(), alone.tell(ranking + (age == 3))
    assert weights(paused.ask(), 5) == weights(alone.ask(), 5)
    assert firsts[0] != firsts[1] != firsts[2] != firsts[0]


def test_three_methods_make_a_fixed_topology_evolver():
    class RandomSearch(FixedTopologyEvolver):
        def _begin(self): ...

        def _sample(self):
            return self.first_vectors(self.settings.population)

        def _update(self, vectors, fitness): ...

    evolver = RandomSearch(agents.make_task(NAVIGATION), FixedSettings(population=8), 0)
    teams = evolver.ask()
    assert weights(evolver.contenders(teams, np.arange(8.0)), 0) == weights(teams, 7)


def test_the_warm_up_raises_the_penalty_to_the_games_own():
    options = {"crowding_penalty": 2, "arena_size": 6}
    settings = {"population": 4, "warm_up": 12, "tryouts": 2, "tryout_length": 15}
    (side,) = agents.Run(
        {"env": NAVIGATION, "options": options, "settings": settings}
    ).learner.searches
    evolver, penalties = side.evolver, []
    for _ in range(32):
        config = side.training_scorer.config
        assert config.arena_size == 6
        penalties.append(config.crowding_penalty)
        evolver.ask(), evolver.tell(np.zeros(4))
    assert penalties[:15] == sorted(penalties[:15]) == penalties[15:30]
    assert 0 < penalties[0] < penalties[11] < 2 == penalties[12] == penalties[30]
    assert search(warm_up=12, start_from="navigation-ga").maturity == 1


@pytest.mark.parametrize("validate_every", [0, 1])
def test_a_warm_up_never_flatters_the_champion(validate_every):
    crowded = {"arena_size": 4.5, "max_cycles": 100}
    settings = {"validate_every": validate_every, "validation_trials": 64, "population": 30}
    gentle, strict = (
        agents.Run({"env": NAVIGATION, "options": crowded, "settings": settings | {"warm_up": n}})
        for n in (100, 0)
    )
    gentle.step(), strict.step()
    assert gentle.history[0, 2] > strict.history[0, 2]
    for _ in range(5):
        gentle.step()
    purpose = Purpose.VALIDATION if validate_every else Purpose.TRAINING
    context = (0,) if validate_every else (0, gentle.champion.generation)
    champion = Candidates.of([gentle.champion.networks])
    rescored = strict.learner.searches[0].scorer.score(champion, *context, purpose=purpose)
    assert rescored.merit(gentle.learner.settings)[0] == gentle.champion.fitness


def test_the_success_bonus_guides_selection_and_stays_out_of_reports():
    settings = {"start_from": "navigation-ga", "population": 4, "validation_trials": 64}
    paid, plain = (
        agents.Run({"env": NAVIGATION, "settings": settings | {"success_bonus": bonus}})
        for bonus in (5, 0)
    )
    paid.step(), plain.step()
    assert paid.champion.fitness > 2
    assert paid.history == pytest.approx(plain.history)


def children(env=NAVIGATION, **settings):
    """The weights of one parent, and of its 200 copies."""
    plain = {"linkage": 0, "prune_rate": 0, "decay": 0, "quiet_start": False}
    evolver = search(env, population=200, survivors=0.005, **plain | settings)
    parent = weights(evolver.ask(), 0)
    evolver.tell(-np.arange(200.0))
    teams = evolver.ask()
    return parent, [weights(teams, team) for team in range(200)]


@pytest.mark.parametrize("linkage", [0, 1])
def test_linked_mutations_move_all_ears_and_both_wheels(linkage):
    parent, copies = children(linkage=linkage, mutation_rate=0.1)

    def steps(*links):
        moves = np.array([[copy[link] - parent[link] for link in links] for copy in copies])
        return moves[moves.any(1)]

    ears, wheels = steps(*((-ear, 2) for ear in range(10, 14))), steps((-2, 0), (-2, 1))
    assert np.allclose(ears, ears[:, :1]) == bool(linkage)
    assert np.allclose(abs(wheels[:, 0]), abs(wheels[:, 1])) == bool(linkage)
    assert not linkage or set(np.sign(wheels.prod(1))) == {-1, 1}
    assert not steps((-1, 2), (-2, 2)).all(1).all()


@pytest.mark.parametrize("linkage", [0, 1])
def test_linkage_ties_the_ears_of_any_game(linkage):
    options = {"channels": 2}
    settings = {"population": 50, "survivors": 0.02, "linkage": linkage, "hidden": 0}
    evolver = (
        agents.Run({"env": SIGNAL, "algorithm": "ga", "options": options, "settings": settings})
        .learner.searches[0]
        .evolver
    )

    def ears(teams, team):
        links = teams.networks(team)["receiver"].connections
        return np.array([link.weight for link in links if link.source < 0])

    parent = ears(evolver.ask(), 0)
    evolver.tell(-np.arange(50.0))
    teams = evolver.ask()
    steps = np.array([ears(teams, team) - parent for team in range(50)])
    assert steps.any()
    assert np.allclose(abs(steps[:, 0]), abs(steps[:, 1])) == bool(linkage)


def test_pruning_and_decay_pull_weights_to_zero():
    parent, copies = children(mutation_rate=1e-12, prune_rate=0.25, decay=0.1)
    ratios = np.array([[copy[link] / parent[link] for link in parent] for copy in copies])
    assert (ratios == 0).mean() == pytest.approx(0.25, abs=0.02)
    assert ratios[ratios != 0] == pytest.approx(0.9)


def test_the_ablation_runs_from_a_plain_ga_to_our_defaults():
    specs = {name: agents.make_spec(request) for name, request in study._requests().items()}
    steps = [specs[name] for name in ("fixed network", *study.ABLATION)]
    assert steps[-1] == agents.make_spec({"env": NAVIGATION, "generations": 2400})
    assert all(before != after for before, after in pairwise(steps))


@pytest.mark.parametrize("control", ["navigation-deaf", "navigation-beacon"])
def test_the_best_team_beats_its_controls(control):
    best, other = (
        comm_envs.play_test(NAVIGATION, agents.load(name), 4000, physics="compiled").scores
        for name in ("navigation-best", control)
    )
    assert best.mean() > 0.85
    assert comm_envs.mean_interval(best - other).low > 0.015


def test_the_neat_team_beats_the_deaf_control():
    neat, deaf = (
        comm_envs.play_test(NAVIGATION, agents.load(name), 4000, physics="compiled").scores
        for name in ("navigation-neat", "navigation-deaf")
    )
    assert comm_envs.mean_interval(neat - deaf).low > 0.02


@pytest.mark.parametrize("name", ["navigation-best", "navigation-ga", "navigation-neat"])
def test_pretrained_robots_need_what_is_said(name):
    conditions = agents.load(name).evaluate(physics="compiled")["conditions"]
    assert len(conditions) > 3
    assert all(each["loss"]["low"] > 0.03 for key, each in conditions.items() if key != "intact")


@pytest.mark.parametrize("algorithm", ["neat", "ga", "es", "cmaes", "ppo"])
@pytest.mark.parametrize("game", ["DialogueGame-v0", "JammedSignalGame-v0"])
def test_every_algorithm_plays_the_games_of_several_speakers(game, algorithm):
    settings = {"population": 8, "trials": 1, "validation_trials": 1}
    if algorithm == "ppo":
        pytest.importorskip("torch")
        settings = {"updates": 2}
    run = agents.Run({"env": game, "algorithm": algorithm, "generations": 2, "settings": settings})
    while not run.finished:
        run.step()
    report = run.team().evaluate(100, conditions=[], fresh_opponents=0)
    assert 0 <= report["accuracy"] < 0.9
