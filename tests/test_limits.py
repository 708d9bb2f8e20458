"""A job past a limit is refused before it starts, and one below it is not."""

import time
import tracemalloc

import numpy as np
import pytest
from games import NAVIGATION, SIGNAL

import agents
import comm_envs
from agents.evolution import scoring
from comm_envs import UsageError, analysis

PYMUNK = {"physics": "pymunk"}


def navigation(worlds=1, **options):
    return comm_envs.make_batch(NAVIGATION, worlds, **options).reset(0)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: navigation(100_000, **PYMUNK), "use fewer worlds"),
        (lambda: navigation(2000, max_cycles=10**6, **PYMUNK), "use fewer worlds"),
        (
            lambda: navigation(arena_size=1000, time_step=0.001, max_speed=0.02),
            "time_step is 2e-05",
        ),
        (lambda: navigation(arena_size=1000, sonar_range=0.001), "sonar_range"),
        (lambda: navigation(target_radius=1e-9), "target_radius"),
        (lambda: navigation(max_turn_rate=1e-6), "max_turn_rate"),
        (lambda: navigation(arena_size=900, robot_radius=0.02, sonar_range=800), "robot radii"),
        (lambda: analysis.measure(SIGNAL, "scripted", 10**6, window=200), "500,000 of these"),
        (lambda: analysis.measure(SIGNAL, "scripted", window=9999, vocabulary_size=4000), "values"),
        (lambda: analysis.minimum_distance(np.zeros((10**6, 2))), "use a sample"),
        (lambda: analysis.cluster(np.zeros((30_000, 2))), "at most 10,000"),
        (lambda: analysis.tsne_map(np.zeros((30_000, 2))), "at most 10,000"),
        (lambda: analysis.ideal_accuracy(np.zeros((4000, 99)), 1, 10**7), "over the limit"),
        (
            lambda: comm_envs.record(comm_envs.make_batch(NAVIGATION, 10**5), "explorer"),
            "recording",
        ),
        (lambda: agents.make_spec({"env": NAVIGATION, "options": {"arena_size": 2.6}}), "placed"),
        (
            lambda: agents.make_spec(
                {"env": NAVIGATION, "settings": {"population": 9999, "hidden": 60}}
            ),
            "lower hidden",
        ),
    ],
)
def test_refusals_are_quick(job, message):
    comm_envs.rollout(comm_envs.make_batch(NAVIGATION, 1, max_cycles=1), "explorer")  # compiles
    agents.make_spec({"env": SIGNAL})
    started = time.process_time()
    with pytest.raises(UsageError, match=message):
        job()
    assert time.process_time() - started < 3


def test_an_arena_is_refused_at_once_or_never():
    refused = []
    for size in np.arange(2.6, 3.1, 0.03):
        try:
            navigation(arena_size=size)
        except UsageError:
            refused.append(size)
        else:
            navigation(300, arena_size=size)
    assert 0 < len(refused) < 12


@pytest.mark.parametrize("physics", ["compiled", "pymunk"])
def test_the_slowest_robot_that_is_allowed_moves_and_does_not_stall(physics):
    options = {"arena_size": 1000, "time_step": 0.01, "stall_limit": 1, "physics": physics}
    env = comm_envs.make_batch(NAVIGATION, 20, **options)
    env.reset(0)
    before = env.robots.copy()
    for _ in range(50):
        env.step({"robot": np.full((20, 4, 3), 0.2)})
    assert np.linalg.norm(env.robots - before, axis=-1) == pytest.approx(0.1, rel=0.03)
    assert not env.terminated.any()


def test_an_evaluation_picks_batches_that_fit(monkeypatch):
    monkeypatch.setattr("comm_envs.core.batch.MAX_BATCH_BYTES", 10**7)
    monkeypatch.setattr("comm_envs.evaluation.episodes.MAX_BATCH_BYTES", 10**7)
    assert comm_envs.evaluate(NAVIGATION, "protocol", 40, max_cycles=2)["episodes"] == 40


def test_a_teams_episodes_are_played_in_parts_that_fit(monkeypatch):
    options = {"vocabulary_size": 256, "decoding": "classification", "noise": 0.1}
    request = {"env": SIGNAL, "algorithm": "ga", "options": options, "settings": {"population": 4}}
    run = agents.Run(request)
    teams = run.learner.searches[0].evolver.ask()
    whole = run.learner.searches[0].scorer.score(teams, 0).fitness
    monkeypatch.setattr(scoring, "_BATCH_BYTES", 10**6)
    tracemalloc.start()
    in_parts = agents.Run(request).learner.searches[0].scorer.score(teams, 0).fitness
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert in_parts.tolist() == whole.tolist()
    assert peak < 8 * 10**6
