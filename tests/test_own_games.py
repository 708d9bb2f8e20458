"""A user's game, policy and rewards get all that ours get."""

import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from games import COMMAND, NAVIGATION, REFERENTIAL, SIGNAL, every_setting
from gymnasium.spaces import Box, Discrete
from own_games import Knowing, Point, PointConfig

import agents
import comm_envs
from agents.runs import folder as stored
from agents.training.channels import open_channels
from comm_envs import Choice, Numbers, Role, UsageError, analysis

POINT, SPY = "Point-v0", "Eavesdropper-v0"
TESTS = Path(__file__).parent
EXAMPLE = TESTS.parent / "examples/eavesdropper.py"


@pytest.fixture(scope="module")
def example():
    if not EXAMPLE.exists():
        pytest.skip("the examples are not beside the tests")
    sys.path.insert(0, str(EXAMPLE.parent))
    import eavesdropper

    sys.path.pop(0)
    return eavesdropper


def finished(**request):
    run = agents.Run(request)
    while not run.finished:
        run.step()
    return run


@every_setting
def test_our_games_keep_the_contract(game, options):
    comm_envs.check_game(game, **options)


def test_assigning_to_a_batchs_arrays_fills_them():
    comm_envs.check_game(POINT)
    outcome = comm_envs.rollout(comm_envs.make_batch(POINT, 50), Knowing(None), 0)
    assert outcome.returns.tolist() == [1] * 50
    assert outcome.success.all()
    with pytest.raises(UsageError, match=r"rewards has shape \(3,\)"):
        comm_envs.make_batch(POINT, 50).rewards = np.zeros(3)


def test_each_choice_has_its_own_size():
    env = pettingzoo.make("parallel", POINT)
    env.reset(seed=0)
    with pytest.raises(UsageError, match="pointer_0 must be a whole number from 0 to 1"):
        env.step({"teller_0": 0, "pointer_0": [2, 0]})
    assert agents.make_task(POINT).wirings["pointer"].outputs == 7
    played = comm_envs.record(comm_envs.make_batch(POINT, 300), "random", 0).actions["pointer"]
    assert played.max((0, 1, 2)).tolist() == [1, 4]


def test_symbols_are_held_and_shuffled_like_any_speech():
    conditions = comm_envs.evaluate(POINT, Knowing(None), 2000)["conditions"]
    assert list(conditions) == ["intact", "deafened", "shuffled", "held at 0"]
    scores = [each["score"]["mean"] for each in conditions.values()]
    assert scores == pytest.approx([1, 0.5, 0.5, 0.5], abs=0.04)


@pytest.mark.parametrize("algorithm", ["ga", "neat", "es", "cmaes"])
def test_neutral_defaults_learn_a_code(algorithm):
    run = finished(env=POINT, algorithm=algorithm, generations=40)
    assert not {"warm_up", "graded"} & run.spec.settings.keys()
    assert run.spec.settings["tryouts"] == 1
    assert run.summary()["solved"]


@pytest.mark.parametrize("algorithm", ["ga", "neat"])
def test_every_symbol_starts_quiet(algorithm):
    request = {"env": SIGNAL, "options": {"alphabet": 4}, "settings": {"quiet_start": True}}
    (search,) = agents.Run(request | {"algorithm": algorithm}).learner.searches
    links = search.evolver.ask().networks(3)["sender"].connections
    assert {link.target for link in links} >= {0, 1, 2, 3}
    assert not any(link.weight for link in links if link.target < 4)


@pytest.mark.parametrize(
    ("env", "changes"),
    [
        (SIGNAL, {"algorithm": "ga", "settings": {"warm_up": 5}}),
        (SIGNAL, {"settings": {"opponents": 2}}),
        (SIGNAL, {"options": {"alphabet": 3, "amplitude": "limited"}}),
        (SIGNAL, {"options": {"amplitude": "limited", "max_amplitude": 5}}),
        (NAVIGATION, {"settings": {"graded": False}}),
        (NAVIGATION, {"settings": {"stopping": "paper"}}),
        (REFERENTIAL, {"options": {"candidates": 4}}),
        (REFERENTIAL, {"options": {"features": 2, "objects": [[0, 1], [1, 0]]}}),
    ],
)
def test_what_has_no_effect_is_refused(env, changes):
    with pytest.raises(UsageError, match="has no effect"):
        agents.make_spec({"env": env} | changes)


def test_cases_may_be_layouts():
    layouts = [[[2, 2], [5, 5]], [[1, 6], [6, 1]], [[3, 3], [6, 6]]]
    options = {"physics": "compiled", "max_cycles": 1}
    robots = [[[2, 2, 0], [5, 5, 0], [1, 6, 0], [0.5, 0.5, 0]]] * 3
    cases = {"targets": layouts, "robots": robots}
    outcome = comm_envs.play_test(NAVIGATION, "explorer", 6, cases=cases, **options)
    assert outcome.scores.tolist() == [0.75, 0.625, 0.5] * 2


def test_a_robots_routes_name_whom_it_hears():
    env = comm_envs.make_batch(NAVIGATION, 40, arena_size=4)
    env.reset(0)
    assert (env.channel_routes()["robot.heard"] == -1).all()
    actions = np.random.default_rng(0).random((40, 4, 3)).astype(np.float32)
    heard = env.step({"robot": actions}).observations["robot"][..., 9:]
    routes = env.channel_routes()["robot.heard"]
    said = actions[np.arange(40)[:, None, None], routes, 2]
    assert np.array_equal(heard, said * (routes >= 0))
    assert 0.3 < (routes >= 0).mean() < 0.75


def test_mixed_fields_are_laid_out_in_order():
    role = Role.of(
        2, [Choice("a", [2, 3]), Numbers("b", -2, 2)], [Numbers("x", 0, 9), Choice("y", 3)]
    )
    assert role.observation_space == Box(np.float32([0] * 5 + [-2]), np.float32([1] * 5 + [2]))
    assert role.action_space == Box(np.zeros(4, np.float32), np.float32([9, 1, 1, 1]))


def broken(**parts):
    comm_envs.register_game("Broken-v0", type("Broken", (Point,), parts))
    return "Broken-v0"


def after(method, change):
    def both(self, *arguments):
        getattr(Point, method)(self, *arguments)
        change(self, *arguments)

    return {method: both}


class Undeclared(PointConfig):
    def roles(self):
        roles = super().roles()
        pointer = roles["pointer"]
        return roles | {
            "pointer": Role(1, pointer.observation_space, pointer.action_space, range(2))
        }


class Unpaid(PointConfig):
    def roles(self):
        return super().roles() | {"rival": Role(1, Box(0, 1, (1,)), Discrete(2), side="other")}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (after("_step", lambda env: env.truncated.fill(False)), "has not ended"),
        (after("_step", lambda env: env.rewards.fill(1)), "finished world still earns"),
        (
            after("_step", lambda env: env.observations["pointer"].fill(2)),
            "outside its observation",
        ),
        (after("_step", lambda env: env.actions["teller"].fill(0)), "changes self.actions"),
        (after("_step", lambda env: env.observations["pointer"].fill(0)), "never changes with it"),
        (
            after("_reset", lambda env, mask, _: env.observations["pointer"].fill(0)),
            "not in its mask",
        ),
        (
            after(
                "_reset",
                lambda env, mask, _: np.copyto(
                    env.coin, np.random.default_rng().integers(2, size=len(mask)), where=mask
                ),
            ),
            "self.uniform",
        ),
        (
            after(
                "_reset",
                lambda env, mask, _: np.copyto(env.coin, np.arange(len(mask)) % 2, where=mask),
            ),
            "its place",
        ),
        ({"Config": Undeclared}, "deafening would not cut it"),
        ({"Config": Unpaid}, "rival is never paid"),
        ({"default_seat": "pointer"}, "default_seat"),
        (
            {
                "Config": type(
                    "Seeded", (PointConfig,), {"__annotations__": {"seed": int}, "seed": 0}
                )
            },
            "called seed",
        ),
        (
            {"start_names": ("coin",), "test_starts": lambda env: {"coin": np.arange(2)}},
            "ignores its starts",
        ),
        (
            {"start_names": ("coin",), "held_out_starts": lambda env: {"coin": np.array([1])}}
            | after(
                "_reset",
                lambda env, mask, starts: (
                    starts
                    and (env.coin.fill(1), env.set_field("teller.seen", np.eye(2)[env.coin], mask))
                ),
            ),
            "draws a held-out one",
        ),
        (
            {"channel_routes": lambda env: {"pointer.heard": np.full((env.num_worlds, 1, 1), -1)}},
            "name nobody",
        ),
        ({"state": lambda env: env.coin}, r"state\(\) has shape"),
        (
            {"right_answers": lambda env: {"pointer.action": np.full((env.num_worlds, 2), 3)}},
            "cannot be played",
        ),
        ({"right_answers": lambda env: {"pointer.guess": env.coin}}, "unknown action field"),
        ({"speaker_meanings": lambda env: {"pointer": {"coin": env.coin}}}, "no role that speaks"),
    ],
)
def test_the_checker_names_what_is_wrong(parts, message):
    with pytest.raises(UsageError, match=message):
        comm_envs.check_game(broken(**parts))


def test_every_adapter_pays_each_agent_its_own_reward(example):
    env, team = pettingzoo.make("parallel", SPY), example.PlainCode(example.EavesdropperConfig())
    team, (observations, _) = comm_envs.DictPolicy(team, env.config), env.reset(seed=0)
    while env.agents:
        observations, rewards, *_ = env.step(team.act(observations))
    assert rewards == {"sender_0": 0, "receiver_0": 0, "eavesdropper_0": 1}
    for seat, earned in (("eavesdropper_0", 1), ("receiver_0", 0)):
        single = gymnasium.make(SPY, seat=seat, partner="plain")
        vector = gymnasium.make_vec(SPY, 3, seat=seat, partner="plain")
        single.reset(seed=0), vector.reset(seed=0)
        assert single.step(single.step(0)[0][:4].argmax())[1] == earned
        assert vector.step(vector.step([0] * 3)[0][:, :4].argmax(1))[1].tolist() == [earned] * 3


def test_an_intervention_can_take_one_direction(example):
    env = comm_envs.make_batch(SPY, 4000)
    for wrapper in (comm_envs.Deafened, comm_envs.ShuffledSpeech):
        for listener, expected in (("receiver", (0.25, 1)), ("eavesdropper", (1, 0.25))):
            policy = wrapper(env, "plain", channel=f"sender to {listener}")
            understood = comm_envs.rollout(env, policy, 0).success.mean()
            overheard = comm_envs.rollout(env, policy, 0, side="spy").scores.mean()
            assert (understood, overheard) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("code", "overheard", "bits"), [("pad", 0.25, 0), ("plain", 1, 2)])
def test_only_the_pad_holds_a_fresh_eavesdropper_to_chance(example, code, overheard, bits):
    report = comm_envs.evaluate(SPY, code, 10_000, conditions=[])
    assert sum(name.startswith("fresh") for name in report["opponents"]) == 3
    assert report["solved"] == 1
    assert report["other_sides"]["spy"]["mean"] == pytest.approx(overheard, abs=0.015)
    assert analysis.measure(SPY, code)["measures"]["mutual_information"] == pytest.approx(
        bits, abs=0.01
    )


@pytest.mark.parametrize("algorithm", ["ga", "neat"])
def test_a_run_with_sides_resumes_exactly(example, algorithm):
    settings = {"population": 8, "trials": 8, "validation_trials": 16}
    spec = agents.make_spec(
        {"env": SPY, "algorithm": algorithm, "generations": 25, "settings": settings}
    )
    unbroken, broken = finished(**spec.as_dict()), agents.Run(spec)
    while not broken.finished:
        broken.step()
        state, broken = json.loads(json.dumps(broken.state())), agents.Run(spec)
        broken.restore(state)
    assert broken.state() == unbroken.state()


def test_an_evolved_eavesdropper_plays_for_itself(example):
    """With one reward for all, it would learn to be always wrong, which decodes just as well."""
    run = finished(env=SPY, generations=60, options={"secrets": 2})
    own = run.team().evaluate(4000, fresh_opponents=0)["opponents"]["its own"]
    assert own["other_sides"]["spy"]["mean"] > 0.47


def test_a_code_that_only_fools_known_eavesdroppers_is_found_out(example):
    class Shifted(example.PlainCode):
        def act(self, observations):
            shifts = {"sender": 1, "receiver": -1, "eavesdropper": 0}
            return {
                role: (own + shifts[role]) % 4 for role, own in super().act(observations).items()
            }

    report = comm_envs.evaluate(SPY, Shifted(example.EavesdropperConfig()), conditions=[])
    scores = {name: own["score"]["mean"] for name, own in report["opponents"].items()}
    assert scores["its own"] == scores["scripted: plain"] == 1
    assert (report["return"], report["worst_opponent"][:5]) == (0, "fresh")
    assert max(score for name, score in scores.items() if name.startswith("fresh")) <= 0.3


def command(folder, *arguments, **more):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=folder, capture_output=True, text=True, **more
    )


def test_the_example_works_in_every_command(example, cli):
    own, tiny = ["--import", EXAMPLE], ["--tune=population=8", "--tune=trials=8"]
    assert (
        f"--import {EXAMPLE}" in cli("evolve", SPY, "--generations=3", "--out=run", *tiny, *own)[1]
    )
    assert "Finished 5" in cli("resume", "run", "--generations=5", *own)[1]
    assert "deafened sender to receiver" in cli("evaluate", "run", *own)[1]
    assert cli("watch", "run", "--out=run.gif", *own)[0] == 0
    policy = [SPY, f"--policy={EXAMPLE}:PlainCode"]
    assert json.loads(cli("evaluate", *policy, "--json")[1])["other_sides"]["spy"]["mean"] == 1
    assert cli("watch", *policy, "--out=plain.gif")[0] == 0
    found = json.loads(cli("analyze", *policy, "run", f"{SPY}:pad", "--json", *own)[1])
    assert [each["solved"] == 1 for each in found.values()] == [True, False, True]
    assert SPY in cli("list", *own)[1]
    refused = command(".", "evaluate", "run")
    assert (refused.returncode, "--import MODULE" in refused.stderr) == (1, True)


def test_a_stored_file_never_causes_an_import(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('imported', 'w')")
    monkeypatch.chdir(tmp_path), monkeypatch.syspath_prepend(tmp_path)
    champion = json.loads(agents.load("referential").as_json())
    for name in ("planted:Game-v0", "planted:Game", "planted"):
        Path("champion.json").write_text(json.dumps(champion | {"env": name}))
        for read in (
            lambda: agents.load("champion.json"),
            lambda name=name: agents.sweep({"env": name}, "out"),
        ):
            with pytest.raises(UsageError, match="--import MODULE"):
                read()
    assert not Path("imported").exists()


def test_workers_get_a_game_that_only_the_parent_can_import(example, tmp_path):
    distributed = pytest.importorskip("distributed")
    plan = {
        "env": SPY,
        "seeds": 2,
        "generations": 3,
        "settings": {"population": 8},
        "grid": {"secrets": [2]},
    }
    alone, local = (agents.sweep(plan, tmp_path / str(jobs), jobs) for jobs in (1, 2))
    with distributed.LocalCluster(
        n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = agents.sweep(plan, tmp_path / "dask", scheduler=cluster.scheduler_address)
    assert (alone.failures, len(alone.rows)) == ({}, 2)
    assert alone.rows == local.rows == remote.rows


def test_an_installed_package_offers_its_games(tmp_path):
    shutil.copy(TESTS / "own_games.py", tmp_path / "plug_in.py")
    (info := tmp_path / "plug_in-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plug-in\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[comm_envs.games]\nPlugged-v0 = plug_in:Point\n")
    done = command(tmp_path, "evaluate", "Plugged-v0", "--json", check=True)
    assert json.loads(done.stdout)["return"] == pytest.approx(0.5, abs=0.06)


def test_analyze_takes_any_policy(tmp_path):
    found = agents.analyze({"mine": Knowing(None), "noise": "random"}, tmp_path, 200, env=POINT)
    assert [each["measures"]["positive_listening"] > 0.15 for each in found.values()] == [
        True,
        False,
    ]
    with pytest.raises(UsageError, match="pass env=ID"):
        agents.analyze(Knowing(None), tmp_path)


def test_a_users_run_of_format_2_goes_on_to_the_same_history(tmp_path):
    sample = TESTS / "samples/own-games/format-2"
    runpy.run_path(str(sample / "relay.py"))
    folder = shutil.copytree(sample / "relay-ga", tmp_path / "run")
    agents.resume(folder, generations=12)
    assert (folder / "history.csv").read_text() == (sample / "history-of-12.csv").read_text()


def test_a_team_with_padded_choices_still_opens():
    folder = TESTS / "samples/own-games/format-2/padded"
    team, summary = agents.load(folder), stored.read_summary(folder)
    assert team.networks["pointer"].outputs == 7
    assert team.evaluate(conditions=[])["return"] == summary["test"]["return"] == 1


class Uneven(Point):
    """Its episodes last a step longer on heads, and a finished pointer sees nothing."""

    def _reset(self, mask, starts):
        super()._reset(mask, starts)
        self.steps[mask] = -self.coin[mask]

    def _step(self):
        super()._step()
        self.observations["pointer"][self.truncated] = 0

    def speaker_meanings(self):
        return {"teller": {"coin": self.coin}}

    def right_answers(self):
        return {"pointer.action": np.column_stack([self.coin, self.coin])}


class Mute(Knowing):
    def act(self, observations):
        return {role: 0 * action for role, action in super().act(observations).items()}


def test_the_length_of_an_episode_is_no_signal():
    comm_envs.register_game("Uneven-v0", Uneven)
    bits = [
        analysis.measure("Uneven-v0", team)["measures"]["mutual_information"]
        for team in (Mute(None), "random", Knowing(None))
    ]
    assert bits == pytest.approx([0, 0, 1], abs=0.01)


def test_a_guess_is_graded_at_its_own_worlds_last_step():
    comm_envs.register_game("Uneven-v0", Uneven)
    run = finished(env="Uneven-v0", generations=60, settings={"hidden": 0})
    assert run.champion_fitness > 0.95


@pytest.mark.parametrize("pay", [1, 5])
def test_a_nearly_perfect_score_keeps_its_interval(pay):
    class Slipping(Knowing):
        def seed(self, seed):
            self.rng = np.random.default_rng(seed)

        def act(self, observations):
            actions = super().act(observations)
            slips = self.rng.random((len(actions["pointer"]), 1, 1)) < 0.03
            return actions | {"pointer": actions["pointer"] ^ slips}

    game = broken(scores=lambda env, returns: pay * returns)
    reports = [comm_envs.evaluate(game, Slipping(None), 30, seed, []) for seed in range(100)]
    scores = [report["conditions"]["intact"]["score"] for report in reports]
    given = [
        each["low"] <= 0.97 * pay <= each["high"] for each in scores if each["low"] is not None
    ]
    assert len(given) > 40
    assert np.mean(given) > 0.88


def test_an_episode_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("comm_envs.core.rollout.MAX_UNDECLARED_STEPS", 50)
    with pytest.raises(UsageError, match="episode_steps"):
        comm_envs.rollout(comm_envs.make_batch(POINT, 2, steps=99), "random")


def test_gradients_serve_each_side_and_never_cross_between_them(example):
    pytest.importorskip("torch")
    assert [heard.role for _, heard in open_channels(agents.make_task(SPY))] == ["receiver"]
    overheard, env = {}, comm_envs.make_batch(SPY, 4000)
    for code in ("pad", "plain"):
        attacked = agents.fresh_opponent(SPY, code, algorithm="ppo", generations=1)
        overheard[code] = comm_envs.rollout(env, attacked, 0, side="spy").scores.mean()
    assert overheard == {"pad": pytest.approx(0.25, abs=0.03), "plain": 1}
    run = agents.Run({"env": SPY, "algorithm": "ppo", "generations": 3, "settings": {"updates": 2}})
    while not run.finished:
        run.step()
    assert run.champion.generation == 2, "a score against its own spy chooses no champion"
