import errno
import json
import os
import random
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
import pytest
from games import COMMAND, NAVIGATION, REFERENTIAL, SIGNAL

import agents
import comm_envs
from agents.files import owning
from agents.runs.spec import as_request
from comm_envs import UsageError
from comm_envs.core.seeds import Purpose, episode_seeds

HARD = {"decoding": "classification", "amplitude": "limited", "vocabulary_size": 7, "noise": 0.3}
SMALL = {"population": 10, "trials": 3, "validation_trials": 16}
SHORT = {"max_cycles": 30, "physics": "compiled"}
REQUESTS = {
    "signal-neat": {"env": SIGNAL, "options": HARD, "settings": {"neat": {"max_stagnation": 5}}},
    "robots-neat": {"env": NAVIGATION, "algorithm": "neat", "options": SHORT, "settings": SMALL},
    "robots-feed-forward": {
        "env": NAVIGATION,
        "algorithm": "neat",
        "options": SHORT,
        "settings": SMALL | {"neat": {"feed_forward": True, "activation_default": "sigmoid"}},
    },
    "signal-neat-tryouts": {
        "env": SIGNAL,
        "options": HARD,
        "settings": {"tryouts": 3, "tryout_length": 4},
    },
    **{
        f"{name}-{algorithm}": {
            "env": env,
            "algorithm": algorithm,
            "options": options,
            "settings": SMALL | more,
        }
        for algorithm in ("ga", "es", "cmaes")
        for name, env, options, more in (
            ("signal", SIGNAL, HARD, {"patience": 4}),
            ("robots", NAVIGATION, SHORT, {"tryouts": 3, "tryout_length": 6, "warm_up": 4}),
        )
    },
}
RESULT_FILES = ("champion.json", "history.csv", "summary.json", "checkpoint.json")


def results(folder):
    return [(folder / name).read_bytes() for name in RESULT_FILES]


@pytest.mark.parametrize("name", REQUESTS)
def test_a_run_restored_at_every_generation_equals_an_unbroken_one(name):
    """neat-python's users met runs that a seed did not repeat, or that a checkpoint changed.

    It draws from the global `random`, whose other users must not change a run, nor it them.
    """
    spec = agents.make_spec(REQUESTS[name] | {"generations": 25, "seed": 3})
    unbroken, broken = agents.Run(spec), agents.Run(spec)
    random.seed(0)
    while not unbroken.finished:
        unbroken.step()
    assert random.random() == random.Random(0).random()
    while not broken.finished:
        broken.step()
        state, broken = json.loads(json.dumps(broken.state(), allow_nan=False)), agents.Run(spec)
        broken.restore(state)
    assert broken.state() == unbroken.state()
    other = agents.Run(spec.model_copy(update={"seed": 4}))
    other.step()
    assert other.history[0].tolist() != unbroken.history[0].tolist()


@pytest.mark.parametrize(("name", "generations"), [("signal-neat", 400), ("robots-ga", 400)])
def test_sigkill_at_any_moment_resumes_to_the_same_result(name, generations, tmp_path):
    request = REQUESTS[name] | {"generations": generations}
    agents.evolve(out=tmp_path / "unbroken", **request)
    folder = tmp_path / "killed"
    # Checkpoints take most of the time here, so that kills land inside them too.
    script = f"""
import os, agents, agents.runs.folder as stored
def progress(run):
    print(flush=True)
    if run.generations % 3 == 0: stored.save_checkpoint(stored.Path({str(folder)!r}), run)
if os.path.exists({str(folder)!r}): agents.resume({str(folder)!r}, progress=progress)
else: agents.evolve(out={str(folder)!r}, progress=progress, **{request!r})
"""
    for delay in (0.0, 0.11, 0.23):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
    assert (folder / "checkpoint.json").exists()
    assert not (folder / "summary.json").exists()
    agents.resume(folder)
    assert results(folder) == results(tmp_path / "unbroken")


def test_ctrl_c_saves_and_says_how_to_go_on(tmp_path):
    arguments = ["evolve", SIGNAL, "--generations", "1000000", "--out", tmp_path]
    arguments += [f"--set={name}={value}" for name, value in HARD.items()]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "champion.json").exists():
            assert process.poll() is None
            time.sleep(0.05)
        saved = len((tmp_path / "history.csv").read_text().splitlines())
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == f"Stopped. Go on with: comm-envs resume {tmp_path}\n"
    assert process.returncode == 130
    assert len((tmp_path / "history.csv").read_text().splitlines()) > saved


def test_a_finished_run_can_be_extended(tmp_path):
    agents.evolve(out=tmp_path / "long", generations=30, **REQUESTS["signal-neat"])
    agents.evolve(out=tmp_path / "extended", generations=10, **REQUESTS["signal-neat"])
    assert agents.resume(tmp_path / "extended", generations=30)["generations"] == 30
    assert results(tmp_path / "extended") == results(tmp_path / "long")


def test_a_full_disk_loses_no_finished_work(tmp_path, monkeypatch):
    agents.evolve(out=tmp_path, generations=10, **REQUESTS["signal-neat"])
    before, calls = (tmp_path / "checkpoint.json").read_bytes(), []

    def fill_after_one_file(descriptor):
        calls.append(descriptor)
        if len(calls) > 1:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with (
        monkeypatch.context() as patch,
        pytest.raises(OSError, match=r"No space.*checkpoint\.json"),
    ):
        patch.setattr(os, "fsync", fill_after_one_file)
        agents.resume(tmp_path, generations=20)
    assert (tmp_path / "checkpoint.json").read_bytes() == before
    assert not list(tmp_path.glob("*.partial"))
    assert agents.resume(tmp_path)["generations"] == 20


def test_a_folder_is_never_overwritten_or_shared(tmp_path):
    with owning(tmp_path), pytest.raises(UsageError, match="in use by another process"):
        agents.evolve(SIGNAL, tmp_path)
    agents.evolve(SIGNAL, tmp_path)
    before = results(tmp_path)
    with pytest.raises(UsageError, match="never overwritten"):
        agents.evolve(SIGNAL, tmp_path, seed=1)
    with owning(tmp_path), pytest.raises(UsageError, match="in use by another process"):
        agents.resume(tmp_path)
    assert results(tmp_path) == before


def test_scores_depend_on_neither_threads_nor_batching():
    run = agents.Run(
        agents.make_spec({"env": NAVIGATION, "options": SHORT, "settings": {"trials": 40}})
    )
    teams, before = run.learner.searches[0].evolver.ask(), comm_envs.set_threads(3)
    together = run.learner.searches[0].scorer.score(teams, 0).fitness
    comm_envs.set_threads(before)
    alone = [
        run.learner.searches[0].scorer.score(teams.select([team]), 0).fitness[0]
        for team in (0, 41, 99)
    ]
    assert together[[0, 41, 99]].tolist() == alone


def test_training_validation_and_test_seeds_never_meet():
    for purpose in Purpose:
        seeds = np.concatenate([episode_seeds(purpose, 1000, seed, 7) for seed in range(100)])
        assert set((seeds >> np.uint64(62)).tolist()) == {purpose.value}
        assert len(set(seeds.tolist())) == len(seeds)


def finished(env, algorithm, **request):
    run = agents.Run(agents.make_spec({"env": env, "algorithm": algorithm, **request}))
    while not run.finished:
        run.step()
    return run


@pytest.mark.parametrize(
    ("env", "algorithm", "options"),
    [
        (SIGNAL, "ga", {"amplitude": "limited"}),
        (SIGNAL, "es", {"decoding": "classification"}),
        (
            SIGNAL,
            "cmaes",
            {"vocabulary_size": 10, "decoding": "classification", "amplitude": "limited"},
        ),
        (
            SIGNAL,
            "cmaes",
            {"channels": 2, "decoding": "classification", "continuous_actions": True},
        ),
        (SIGNAL, "cmaes", {"alphabet": 3, "vocabulary_size": 3}),
        (REFERENTIAL, "cmaes", {"objects": 8}),
    ],
)
def test_the_graded_baselines_solve_their_games(env, algorithm, options):
    assert finished(env, algorithm, options=options).team().evaluate()["accuracy"] == 1


def test_zero_shot_generalizes_without_ever_seeing_held_out_concepts(monkeypatch):
    game, met = agents.make_task(SIGNAL).game, set()
    step = game._step
    monkeypatch.setattr(game, "_step", lambda env: (met.update(env.concepts.tolist()), step(env)))
    run = finished(SIGNAL, "cmaes", options={"vocabulary_size": 10, "concepts": [0, 1, 2]})
    assert met == {0, 1, 2}
    assert run.team().evaluate()["held_out_accuracy"] == 1


@pytest.mark.parametrize("algorithm", ["ga", "neat", "es", "cmaes"])
def test_robots_learn_to_find_targets(algorithm):
    settings = {"population": 48, "trials": 16, "validation_trials": 128}
    run = finished(NAVIGATION, algorithm, generations=60, settings=settings)
    assert comm_envs.play_test(NAVIGATION, run.team(), 500, physics="compiled").scores.mean() > 0.65


@pytest.mark.parametrize("algorithm", ["ga", "neat"])
def test_a_quiet_start_has_no_hearing_or_speech_weights(algorithm):
    teams = (
        agents.Run(agents.make_spec({"env": NAVIGATION, "algorithm": algorithm}))
        .learner.searches[0]
        .evolver.ask()
    )
    for link in teams.networks(7)["robot"].connections:
        assert (link.weight == 0) == (link.source < -9 or link.target == 2)


def test_a_loaded_team_can_partner_a_learner(tmp_path):
    agents.evolve(SIGNAL, tmp_path, options={"amplitude": "limited"})
    team = agents.load(tmp_path)
    env = gymnasium.make(SIGNAL, seat="sender_0", partner=team, **team.options)
    for concept in range(5):
        observation, info = env.reset(options={"concept": concept})
        team.reset()
        for _ in range(10):
            observation, *_, info = env.step(team.act({"sender_0": observation})["sender_0"])
        assert info["success"]


def test_start_from_makes_room_for_the_team_or_fails_before_the_run():
    request = {
        "env": NAVIGATION,
        "generations": 1,
        "settings": SMALL | {"start_from": "navigation-best"},
    }
    run = finished(algorithm="ga", **request)
    assert run.champion.fitness > 0.75
    with pytest.raises(UsageError, match="sigmoid neuron where these options give identity"):
        agents.make_spec(
            {
                "env": SIGNAL,
                "algorithm": "es",
                "settings": {"start_from": "signal-regression-limited"},
            }
        )
    with pytest.raises(UsageError, match="plays 4 robot"):
        gymnasium.make(SIGNAL, partner=run.team())


@pytest.mark.parametrize("algorithm", ["ga", "neat"])
@pytest.mark.parametrize("control", [{"hearing_radius": 0}, {"beacon": True}])
def test_a_control_team_stays_one_under_default_options(algorithm, control):
    run = finished(
        NAVIGATION,
        algorithm,
        generations=2,
        options=control,
        settings=SMALL | {"quiet_start": False},
    )
    as_evolved = agents.Team(NAVIGATION, run.champion.networks)
    own, usual = (comm_envs.make_batch(NAVIGATION, 20, **options) for options in (control, {}))
    comm_envs.rollout(own, as_evolved, 0), comm_envs.rollout(usual, run.team(), 0)
    assert np.array_equal(own.robots, usual.robots)


def test_evolution_yields_robots_that_need_what_is_said():
    """One small target, which a robot is far quicker to be called to than to find."""
    options = {"n_targets": 1, "hearing_radius": 10, "max_cycles": 80, "physics": "compiled"}
    settings = {"population": 60, "trials": 16, "validation_trials": 256}
    run = finished(NAVIGATION, "ga", generations=150, options=options, settings=settings)
    report = run.team().evaluate(conditions=["deafened", "shuffled"])
    silent = comm_envs.play_test(NAVIGATION, "explorer", **options).scores.mean()
    assert report["fitness"] > silent + 0.02
    for name in ("deafened", "shuffled"):
        assert report["conditions"][name]["loss"]["low"] > 0.02


LUCKY_GAMES = [(REFERENTIAL, {"shuffle": True}), (SIGNAL, {"noise": 1, "amplitude": "limited"})]


@pytest.mark.parametrize(("env", "options"), LUCKY_GAMES)
@pytest.mark.parametrize("settings", [{}, {"validate_every": 0}, {"validation_trials": 1}])
def test_luck_stops_a_run_only_under_the_papers_rule(env, options, settings):
    request = {"generations": 200, "options": options}
    run = finished(env, "neat", settings=settings, **request)
    assert (run.generations, run.summary()["solved"]) == (200, False)
    paper = finished(env, "neat", settings={"stopping": "paper"}, **request)
    assert paper.generations < 200
    assert paper.team().evaluate()["accuracy"] < 0.6


def test_a_pair_that_really_solves_a_noisy_game_stops_the_run():
    summary = finished(SIGNAL, "neat", options={"noise": 0.01}).summary()
    assert summary["solved"]
    assert summary["generations"] < 1000
    assert summary["test"]["accuracy"] > 0.995


@pytest.mark.parametrize("control", [{"hearing_radius": 0}, {"beacon": True}])
@pytest.mark.parametrize("feed_forward", [False, True])
def test_any_saved_control_team_acts_as_it_did_when_chosen(control, feed_forward):
    neat = {"node_add_prob": 1, "conn_add_prob": 1, "conn_delete_prob": 0.9, "bias_init_stdev": 1}
    settings = {
        "population": 30,
        "quiet_start": False,
        "neat": neat | {"feed_forward": feed_forward},
    }
    options = control | SHORT
    run = agents.Run(
        {"env": NAVIGATION, "algorithm": "neat", "options": options, "settings": settings}
    )
    for _ in range(40):
        run.learner.searches[0].evolver.tell(np.zeros(run.learner.searches[0].evolver.ask().size))
    teams, env = (
        run.learner.searches[0].evolver.ask(),
        comm_envs.make_batch(NAVIGATION, 4, **options),
    )
    for networks in map(teams.networks, range(30)):
        chosen, saved = (
            comm_envs.record(env, agents.Team(NAVIGATION, each, options), 0).states
            for each in (networks, run.task.preset.as_saved(networks))
        )
        assert np.array_equal(chosen, saved)


@pytest.mark.parametrize("algorithm", ["ga", "neat"])
@pytest.mark.parametrize("generations", [None, 5, 100, 300, 1000, 1600])
@pytest.mark.parametrize("given", [{}, {"tryouts": 4}, {"tryouts": 12}, {"tryout_length": 50}])
def test_the_defaults_fit_the_budget(algorithm, generations, given):
    request = {"env": NAVIGATION, "algorithm": algorithm, "settings": given}
    spec = agents.make_spec(request | {"generations": generations})
    tryouts, length = spec.settings["tryouts"], spec.settings["tryout_length"]
    assert spec.settings.items() >= given.items()
    assert tryouts == 1 or tryouts * length < spec.generations or tryouts > spec.generations
    assert spec.settings.get("warm_up", 0) < (length if tryouts > 1 else spec.generations)
    assert agents.make_spec(as_request(spec)) == spec


def test_a_finished_run_without_a_checkpoint_is_never_replaced(tmp_path):
    agents.evolve(out=tmp_path, generations=10, **REQUESTS["signal-neat"])
    (tmp_path / "checkpoint.json").unlink()  # as in a sweep
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UsageError, match="no checkpoint to go on from"):
        agents.resume(tmp_path, generations=20)
    assert agents.resume(tmp_path)["generations"] == 10
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("has_checkpoint", [True, False])
@pytest.mark.parametrize(
    "edit",
    [
        ('"population": 20', '"population": 30'),
        ('"noise": 0.3', '"noise": 0.2'),
        ('"generations": 10', '"generations": 20'),
        ('"generations": 10', '"generations": 5'),
    ],
)
def test_a_finished_run_refuses_an_edited_config(tmp_path, edit, has_checkpoint):
    agents.evolve(out=tmp_path, generations=10, **REQUESTS["signal-neat"])
    if not has_checkpoint:
        (tmp_path / "checkpoint.json").unlink()
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace(*edit))
    with pytest.raises(UsageError, match="other settings"):
        agents.resume(tmp_path)
