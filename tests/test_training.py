"""PPO through its public names: what it learns, and what it keeps."""

import gc
import json
import signal
import subprocess
import sys
import time

import gymnasium
import numpy as np
import own_games
import pytest
import safetensors.numpy

import agents
import comm_envs
from agents.runs.folder import read_history
from agents.runs.spec import as_request
from comm_envs.errors import UsageError

torch = pytest.importorskip("torch")

SIGNAL, ATTRIBUTE, NAVIGATION = "SignalGame-v0", "AttributeGame-v0", "PioneerNavigation-v0"
CLASSES = {"decoding": "classification", "amplitude": "limited", "window": 3}
TINY = {"updates": 2, "worlds": 8, "validation_episodes": 8}
ARENA = {"max_cycles": 30, "physics": "compiled"}


def trained(env, generations, options=None, seed=0, **settings):
    request = {"env": env, "algorithm": "ppo", "generations": generations, "seed": seed}
    run = agents.Run(request | {"options": options or {}, "settings": settings})
    while not run.finished:
        run.step()
    return run


def scores(team, name="score"):
    report = team.evaluate(2000, conditions=["deafened", "shuffled"])
    return {condition: own[name]["mean"] for condition, own in report["conditions"].items()}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


class Tiny(torch.nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.memory_size, self.scale = shape.outputs, torch.nn.Parameter(torch.tensor(3.0))
        self.layer = torch.nn.Linear(shape.inputs, shape.outputs)

    def forward(self, inputs, memory):
        memory = memory + self.scale * self.layer(inputs)
        return memory, memory


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "gru", "hidden": 16, "learning_rate": 0.02},
        {"model": "feedforward", "hidden": 16, "learning_rate": 0.02},
        {"epochs": 2, "minibatches": 3},
        {"speech_gradients": False, "repeats": 4},
        {"answers": False, "learning_rate": 0.1},
        {"answers": False, "speech_gradients": False, "central_critic": False, "updates": 150},
    ],
    ids=str,
)
def test_a_pair_learns_to_talk_with_any_model_and_help(settings):
    options = CLASSES | {"vocabulary_size": 3}
    found = scores(trained(SIGNAL, 2, options, **{"learning_rate": 0.1} | settings).team())
    assert found["intact"] == 1
    assert found["deafened"] == pytest.approx(1 / 3) == pytest.approx(found["shuffled"], abs=0.05)


def test_a_code_of_symbols_carries_over_to_unseen_objects(tmp_path):
    options = {"attributes": 2, "values": 10, "alphabet": 12, "message_length": 3}
    summary = agents.train(ATTRIBUTE, tmp_path, generations=4, options=options)
    assert summary["solved"] and summary["test"]["held_out_accuracy"] >= 0.8
    assert summary["helps"] == ["speech_gradients", "answers", "central_critic"]
    history = read_history(tmp_path)
    assert history["deafened_fitness"].max() < 0.15 < 0.99 < history["present_fitness"][-1]
    assert history["message_entropy"][-1] == pytest.approx(np.log2(90), abs=0.01)
    assert history["mutual_information"][-1] == pytest.approx(np.log2(90), abs=0.1)
    assert history["mean_length"][-1] == 3 and history["world_steps"][-1] == 4 * 50 * 4 * 256
    assert {"fitness.png", "language.png", "messages.png"} <= contents(tmp_path).keys()


@pytest.mark.parametrize(("cost", "shortest", "longest"), [(0.01, 1.7, 2.6), (0.0, 3.0, 5.0)])
def test_only_a_length_cost_shortens_messages(cost, shortest, longest):
    options = {"attributes": 1, "values": 12, "alphabet": 8, "message_length": 5, "held_out": 0}
    options |= {"prior": "zipf", "stop_symbol": True, "length_cost": cost}
    team = trained(ATTRIBUTE, 4, options, updates=75, worlds=128).team()
    env = comm_envs.make_batch(ATTRIBUTE, 4000, **options)
    assert comm_envs.rollout(env, team, seed=1).success.mean() > 0.9
    assert shortest < env.lengths.mean() <= longest


def test_robots_learn_to_find_targets():
    options = ARENA | {"max_cycles": 60, "arena_size": 4.5}
    team = trained(NAVIGATION, 1, options, updates=200, worlds=32, learning_rate=0.006).team()
    random = comm_envs.evaluate(NAVIGATION, "random", 2000, conditions=[], **options)
    assert scores(team)["intact"] > random["fitness"] + 0.08


def test_a_users_game_learns_with_neutral_defaults():
    found = scores(trained("Point-v0", 2).team())
    assert found["intact"] == 1 and found["deafened"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(
    ("env", "options", "settings"),
    [
        (NAVIGATION, ARENA, {"warm_up": 3, "epochs": 2, "minibatches": 2}),
        (ATTRIBUTE, {"noise": 0.2}, {"tryouts": 3, "tryout_length": 2, "repeats": 2}),
        ("Point-v0", {}, {"model": "feedforward", "central_critic": False}),
    ],
)
def test_a_run_restored_at_every_generation_is_the_unbroken_one(env, options, settings):
    whole = trained(env, 7, options, **TINY | settings)
    state = None
    for _ in range(7):
        run = agents.Run(whole.spec)
        if state:
            run.restore(state)
        torch.manual_seed(run.generations)  # the global generator has no say
        run.step()
        state = run.state()
    assert json.dumps(state) == json.dumps(whole.state())
    assert json.dumps(trained(env, 7, options, 1, **TINY | settings).state()) != json.dumps(state)


def test_the_best_tryout_goes_on():
    settings = TINY | {"tryouts": 3, "tryout_length": 1, "validation_episodes": 500}
    run = trained(SIGNAL, 4, CLASSES | {"noise": 0.1}, **settings, learning_rate=1e-12)
    present, restarts = run.history[:, 1], run.history[:, run.columns.index("restarts")]
    assert len(set(present)) > 1 and present[3] == present[:3].max()
    assert restarts.tolist() == [0, 1, 2, 2]


def test_a_killed_run_resumes_to_the_same_files(tmp_path):
    request = {"generations": 12, "options": {"noise": 0.1}, "settings": TINY | {"updates": 10}}
    script = (
        "import agents, agents.runs.evolve as loop, time\n"
        "loop.CHECKPOINT_SECONDS = 0\n"
        "wait = lambda run: time.sleep(0.02 if run.generations < 9 else 600)\n"
        f"agents.train({ATTRIBUTE!r}, 'killed', progress=wait, **{request})"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as child:
        agents.train(ATTRIBUTE, tmp_path / "whole", **request)
        while child.poll() is None and not (tmp_path / "killed/champion.json").exists():
            time.sleep(0.01)
        child.send_signal(signal.SIGKILL)
    assert child.returncode == -signal.SIGKILL
    agents.resume(tmp_path / "killed")
    files = contents(tmp_path / "killed")
    assert files == contents(tmp_path / "whole")
    weights = [name for name in files if name.endswith(".safetensors")]
    assert len(weights) == 2 and all(safetensors.numpy.load(files[name]) for name in weights)
    assert agents.resume(tmp_path / "killed", generations=13)["generations"] == 13


def test_a_diverged_run_keeps_its_last_good_checkpoint(tmp_path, monkeypatch):
    game, request = own_games.Point, {"generations": 4, "settings": TINY}
    step = game._step

    def spoil(run):
        if run.generations == 2:
            monkeypatch.setattr(game, "_step", lambda env: (step(env), env.rewards.fill(np.nan)))

    with pytest.raises(UsageError, match=r"diverged in generation 2.*keeps its last good"):
        agents.train("Point-v0", tmp_path / "run", progress=spoil, **request)
    monkeypatch.undo()
    assert len(read_history(tmp_path / "run")["generation"]) == 2
    assert all(
        np.isfinite(each).all() for each in agents.load(tmp_path / "run").weights.arrays.values()
    )
    agents.resume(tmp_path / "run")
    agents.train("Point-v0", tmp_path / "whole", **request)
    assert contents(tmp_path / "run") == contents(tmp_path / "whole")


@pytest.mark.parametrize("env", [SIGNAL, ATTRIBUTE, NAVIGATION])
def test_a_huge_learning_rate_is_named(cli, env):
    tunes = [f"--tune={name}={value}" for name, value in (TINY | {"updates": 9}).items()]
    code, _, error = cli("train", env, *tunes, "--tune", "learning_rate=1e38")
    assert code == 1 and "diverged" in error and "learning_rate" in error and "\n" not in error


@pytest.mark.parametrize(("env", "options"), [(NAVIGATION, ARENA), (ATTRIBUTE, {})])
def test_a_saved_team_needs_only_its_own_observations(env, options, tmp_path, monkeypatch):
    run = trained(env, 1, options, **TINY)
    run.team().save(tmp_path / "team.json")
    batch = comm_envs.make_batch(env, 5, **options)
    played = comm_envs.record(batch, run.team(), seed=0)
    for name in ("state", "channel_routes", "right_answers", "speaker_meanings"):
        monkeypatch.setattr(type(batch), name, None)
    team = agents.load(tmp_path / "team.json")
    for agent, (role, seat) in batch.seats.items():  # alone, without any teammate's observation
        team.reset()
        alone = [team.act({agent: seen})[agent] for seen in played.observations[role][:, 3, seat]]
        expected = played.actions[role][:, 3, seat]
        np.testing.assert_allclose(np.reshape(alone, expected.shape), expected, atol=1e-5)


def test_a_team_is_a_partner_in_worlds_at_different_steps():
    team = trained(ATTRIBUTE, 1, updates=20).team()
    env = comm_envs.make_batch(ATTRIBUTE, 6)
    together = comm_envs.record(env, team, seed=np.arange(6))
    policy, late = comm_envs.make_policy(env, team), np.arange(6) % 2 == 1
    seen = env.reset(np.arange(6))
    policy.reset(np.ones(6, bool))
    env.step(policy.act(seen))
    seen = env.reset(np.arange(6), late)
    policy.reset(late)
    for step in range(4):
        actions = policy.act(seen)
        for role, expected in together.actions.items():
            assert (actions[role][late] == expected[step, late]).all()
            assert (actions[role][~late] == expected[step + 1, ~late]).all()
        seen = env.step(actions).observations
    single = gymnasium.make(ATTRIBUTE, partner=team)
    single.reset(seed=0)
    assert single.step(np.zeros(3, int))[0].argmax() == together.actions["sender"][0, 0, 0, 0]


def test_a_team_trained_deaf_stays_deaf():
    team = trained(NAVIGATION, 1, ARENA | {"hearing_radius": 0}, **TINY).team()
    found = [team.evaluate(50, conditions=[], hearing_radius=each)["fitness"] for each in (0, 5)]
    played = [
        comm_envs.record(comm_envs.make_batch(NAVIGATION, 4, **ARENA, hearing_radius=each), team, 0)
        for each in (0, 5)
    ]
    assert found[0] == found[1]
    assert (played[0].actions["robot"] == played[1].actions["robot"]).all()


def test_every_command_takes_a_trained_team(cli, tmp_path):
    tunes = [f"--tune={name}={value}" for name, value in TINY.items()]
    arguments = ("--generations", 2, "--tune", "answers=false", "--out", "run")
    code, out, _ = cli("train", SIGNAL, *tunes, *arguments)
    assert code == 0 and "speech_gradients, central_critic." in out
    assert cli("train", "--config", "run/config.json", "--out", "again")[0] == 0
    assert contents(tmp_path / "run") == contents(tmp_path / "again")
    assert json.loads(cli("evaluate", "run", "--json")[1])["episodes"] == 1000
    assert cli("watch", "run", "--out", "run.gif", "--episodes", 1)[0] == 0
    assert cli("analyze", "run", "--out", "report", "--episodes", 50)[0] == 0
    assert (tmp_path / "report/1-run-fitness.png").exists()
    assert "do not fit" in cli("evaluate", "run", "--set", "window=4")[2]


@pytest.mark.parametrize("harm", ["flip", "truncate", "delete", "rename"])
def test_damaged_weights_are_named(tmp_path, harm):
    trained(SIGNAL, 1, **TINY).team().save(tmp_path / "team.json")
    (path,), team = tmp_path.glob("weights-*.safetensors"), tmp_path / "team.json"
    content = path.read_bytes()
    path.unlink()
    if harm == "rename":
        team.write_text(team.read_text().replace(path.name, "../other.pt"))
    elif harm != "delete":
        path.write_bytes(content[:-9] if harm == "truncate" else content[:-2] + b"\x01\x02")
    gc.collect()  # arrays that are still in memory would be used in place of the file's
    with pytest.raises(UsageError, match="weights"):
        agents.load(team)


def test_a_users_model_trains_in_workers_and_is_never_imported(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules["agents.models.registry"].own_models, "tiny", Tiny)
    settings = {"model": "Tiny", "learning_rate": 0.03, "updates": 40, "worlds": 32}
    plan = {"env": "Point-v0", "algorithm": "ppo", "generations": 2, "settings": settings}
    result = agents.sweep(plan | {"seeds": 2}, tmp_path / "sweep", jobs=2)
    assert not result.failures and [row["test_score"] for row in result.rows] == [1, 1]
    folder = tmp_path / "sweep/runs" / result.rows[0]["run"]
    agents.train("Point-v0", tmp_path / "alone", generations=2, settings=settings)
    assert agents.load(folder).weights == agents.load(tmp_path / "alone").weights
    monkeypatch.undo()
    with pytest.raises(UsageError, match=r"unknown model 'tiny'.*--import"):
        agents.load(folder)


def test_a_sweep_on_dask_equals_a_local_one(tmp_path):
    distributed = pytest.importorskip("distributed")
    plan = {"env": ATTRIBUTE, "algorithm": "ppo", "generations": 2, "seeds": 3, "settings": TINY}
    with distributed.LocalCluster(1, threads_per_worker=2, dashboard_address=None) as cluster:
        agents.sweep(plan, tmp_path / "dask", scheduler=cluster.scheduler_address)
    agents.sweep(plan, tmp_path / "local", jobs=1)
    dask, local = (sorted(tmp_path.glob(f"{name}/runs/*/*")) for name in ("dask", "local"))
    assert len(local) == 3 and list(map(contents, dask)) == list(map(contents, local))


@pytest.mark.parametrize(
    ("env", "settings", "cause"),
    [
        (SIGNAL, {"model": "grue"}, "did you mean 'gru'"),
        (SIGNAL, {"model": "gru", "hidden": 4096}, "may have 20,000,000 weights"),
        (SIGNAL, {"worlds": 10, "repeats": 4}, "do not divide"),
        (SIGNAL, {"worlds": 2, "minibatches": 4}, "cannot make"),
        (SIGNAL, {"bumps": 1}, "bumps"),
        (SIGNAL, {"start_from": "nowhere"}, "no run folder"),
        (NAVIGATION, {"repeats": 2}, "whole episode"),
        (NAVIGATION, {"discount": 1}, "whole episode"),
        (NAVIGATION, {"answers": False}, "no right answers"),
        (NAVIGATION, {"worlds": 100_000}, "lower one of those"),
        ("Point-v0", {"model": "positional"}, "episode_steps"),
        ("Point-v0", {"model": "wrong"}, r"must return \(outputs, memory\)"),
    ],
)
def test_bad_settings_are_refused_before_the_work(env, settings, cause, tmp_path, monkeypatch):
    def wrong(shape):
        model = Tiny(shape)
        model.forward = lambda inputs, memory: memory
        return model

    monkeypatch.setitem(sys.modules["agents.models.registry"].own_models, "wrong", wrong)
    with pytest.raises(UsageError, match=cause):
        agents.train(env, tmp_path / "run", settings=settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("generations", [1, 7, 39, 40, 400])
def test_the_schedule_fits_the_budget(generations):
    request = {"env": SIGNAL, "algorithm": "ppo", "options": {"noise": 1}}
    settings = agents.make_spec(request | {"generations": generations}).settings
    tried = (settings["tryouts"] - 1) * settings["tryout_length"]
    assert tried + settings["anneal"] == generations
    assert settings["tryouts"] == 1 or settings["anneal"] >= settings["tryout_length"]


def test_training_goes_on_from_a_saved_team(cli, tmp_path):
    first = trained(SIGNAL, 2, CLASSES, model="gru", hidden=16, learning_rate=0.02).team()
    first.save(tmp_path / "first.json")
    settings = TINY | {"start_from": str(tmp_path / "first.json"), "learning_rate": 1e-12}
    request = {"generations": 1, "options": CLASSES | {"noise": 0.01}, "settings": settings}
    agents.train(SIGNAL, tmp_path / "run", **request)
    swept = agents.sweep({"env": SIGNAL, "algorithm": "ppo", "seeds": 1, **request}, "sweep", 1)
    assert "only train" in cli("evolve", SIGNAL, "--algorithm=es", "--tune=start_from=run")[2]
    assert "only evolve" in cli("train", SIGNAL, "--tune=start_from=referential")[2]
    assert "do not fit" in cli("train", SIGNAL, "--tune=start_from=run")[2]
    for path in (tmp_path / "first.json", *tmp_path.glob("weights-*")):
        path.unlink()
    gc.collect()
    agents.resume(tmp_path / "run", generations=2)
    folder = tmp_path / "sweep/runs" / swept.rows[0]["run"]
    assert cli("train", "--config", folder / "config.json", "--out", "again")[0] == 0
    for team in map(agents.load, ("run", "again")):
        for key, weights in first.weights.arrays.items():
            np.testing.assert_allclose(team.weights.arrays[key], weights, atol=1e-8)


def test_a_start_is_scaled_to_the_new_ranges():
    loud = trained(SIGNAL, 2, CLASSES | {"amplitude": "unlimited"}, learning_rate=0.1).team()
    run = trained(SIGNAL, 1, CLASSES, start_from=loud, learning_rate=0.1)
    assert scores(run.team())["intact"] == 1


def test_a_schedule_follows_what_it_is_fitted_to():
    def planned(env=NAVIGATION, **request):
        return agents.make_spec({"env": env, "algorithm": "ppo", **request})

    for generations in (None, 100):
        assert planned(generations=generations, settings={"anneal": 5}).settings["warm_up"] == 3
    assert planned(options={"max_cycles": 5000}).settings["updates"] * 25 >= 4 * 5000
    with pytest.raises(UsageError, match="must cover an episode"):
        planned(settings={"updates": 7})
    short = planned(generations=2, settings={"worlds": 8})
    longer = agents.make_spec(as_request(short) | {"generations": 40})
    assert longer == planned(generations=40, settings={"worlds": 8})


def test_answers_may_be_any_view_of_an_array(monkeypatch):
    def answers(env):
        return {"pointer.action": np.column_stack([0 * env.coin, env.coin])[:, ::-1]}

    monkeypatch.setattr(own_games.Point, "right_answers", answers)
    assert scores(trained("Point-v0", 1, updates=30, worlds=32).team())["intact"] == 1


def test_a_team_is_a_partner_in_forked_envs():
    script = (
        "import agents, comm_envs, gymnasium, torch\n"
        "torch.set_num_threads(2); torch.ones(10**6).sum()\n"
        f"run = agents.Run(dict(env={ATTRIBUTE!r}, algorithm='ppo', "
        f"settings={TINY | {'model': 'gru'}}))\n"
        "run.step(); team = run.team()\n"
        f"make = lambda: gymnasium.make({ATTRIBUTE!r}, partner=team)\n"
        "envs = gymnasium.vector.AsyncVectorEnv([make], context='fork')\n"
        "envs.reset(); print(envs.step(envs.action_space.sample())[0].sum()); envs.close()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120) == b"1.0\n"
