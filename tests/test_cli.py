import json
import subprocess
import sys
from pathlib import Path

import imageio.v2 as imageio
import pytest
from games import COMMAND, NAVIGATION, REFERENTIAL, SIGNAL
from PIL import Image

from agents.cli.arguments import assignments


@pytest.mark.parametrize("game", [SIGNAL, REFERENTIAL])
def test_evolve_then_evaluate_gives_full_accuracy(cli, game):
    code, out, err = cli("evolve", game, "--set", "amplitude=limited", "--out", "run")
    assert (code, err) == (0, "")
    assert "Vocabulary accuracy: 100.0%" in out
    assert all(
        f"run/{plot}" in out and Path("run", plot).exists()
        for plot in ("fitness.png", "signals.png")
    )
    assert "accuracy 100.0%" in cli("evaluate", "run")[1]
    assert json.loads(cli("evaluate", "run", "--json", "--set", "noise=2")[1])["accuracy"] < 0.5
    assert "Solved" in cli("resume", "run")[1]


def test_the_demo_never_reuses_a_folder(cli):
    assert all("100.0%" in cli("demo")[1] for _ in range(2))
    assert len(list(Path("runs").iterdir())) == 2


def test_list_shows_games_options_algorithms_and_teams(cli):
    out = cli("list")[1]
    assert all(word in out for word in (NAVIGATION, "hearing_radius", "cmaes", "navigation-best"))


def test_flags_override_a_config_file_as_editors_save_it(cli):
    text = (
        '# réglages\nSeed = 5\ngenerations = 2\n[Options]\nAmplitude = "Limited"\nnoise = 0.5\n'
        "[settings.neat]\nelitism = 2\n"
    )
    Path("a.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    arguments = [
        "--set",
        "noise=.25",
        "--set",
        "concepts=0,2",
        "--tune",
        "neat.sender.conn_add_prob=0.9",
    ]
    assert cli("evolve", SIGNAL, "--config", "a.toml", *arguments, "--out", "one")[0] == 0
    config = json.loads(Path("one/config.json").read_text())
    options, neat = config["options"], config["settings"]["neat"]
    assert (config["seed"], options["amplitude"], options["noise"], options["concepts"]) == (
        5,
        "limited",
        0.25,
        [0, 2],
    )
    assert [(each["elitism"], each["conn_add_prob"]) for each in neat.values()] == [
        (2, 0.9),
        (2, 0.5),
    ]
    cli("evolve", SIGNAL, "--config", "one/config.json", "--out", "two")
    assert Path("one/champion.json").read_text() == Path("two/champion.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evolve", "Signal-v0"], "did you mean 'SignalGame-v0'"),
        (["evolve", SIGNAL, "--set", "amplitud=limited"], "did you mean 'amplitude'"),
        (["evolve", SIGNAL, "--set", "trials=3"], "--tune trials"),
        (["evolve", SIGNAL, "--set", "noise"], "NAME=VALUE"),
        (["evolve", SIGNAL, "--tune", "trails=3"], "did you mean 'trials'"),
        (["evolve", SIGNAL, "--tune", "population=10000"], "teams"),
        (
            ["evolve", SIGNAL, "--set=noise=1", "--set=vocabulary_size=99", "--tune=trials=99999"],
            "lower trials",
        ),
        (
            [
                "evolve",
                NAVIGATION,
                "--algorithm=neat",
                "--tune=population=9999",
                "--tune=neat.num_hidden=99",
            ],
            "lower",
        ),
        (["evolve", SIGNAL, "--set", "alphabet=256", "--set", "channels=64"], "10,000 inputs"),
        (["evolve", SIGNAL, "--algorithm", "cma"], "did you mean 'cmaes'"),
        (["evolve", SIGNAL, "--generations", "0"], "generations"),
        (["evolve", SIGNAL, "--algorithm", "all"], "unknown algorithm 'all'"),
        (["evolve", SIGNAL, "--algorithm", "none"], "unknown algorithm 'none'"),
        (["evolve", NAVIGATION, "--set", "stall_limit=all"], "stall_limit"),
        (["evolve", NAVIGATION, "--set", "physics=all"], "physics"),
        (["evolve", NAVIGATION, "--tune", "half_life=all"], "half_life"),
        (["evolve", SIGNAL, "--tune", "neat.conn_add_prob=true"], "must be a number"),
        (["evolve", SIGNAL, "--config", "none.toml"], "none.toml: No such file"),
        (["evolve", SIGNAL, "--out", "/dev/null/run"], "/dev/null/run: Not a directory"),
        (["evolve", NAVIGATION, "--algorithm", "cmaes", "--tune", "hidden=200"], "lower hidden"),
        (["evolve", NAVIGATION, "--set", "arena_size=2.5"], "cannot be placed"),
        (["evaluate", "navigation-bset"], "did you mean 'navigation-best'"),
        (["evaluate", SIGNAL, "--episodes", "0"], "episodes"),
        (["evaluate", "navigation-ga", "--set", "seed=1"], "unknown option 'seed'"),
        (["evaluate", SIGNAL, "--set", "seed=1"], "unknown option 'seed'"),
        (["resume", "nowhere"], "config.json: No such file"),
        (["watch", SIGNAL, "--out", "a.avi"], ".gif or .mp4"),
        (["reproduce", "signalling", "--out", "x"], "did you mean 'signaling'"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(cli, arguments, message):
    code, out, err = cli(*arguments)
    assert (code, out) == (1, "")
    assert err.startswith("error: ")
    assert message in err
    assert "\n" not in err.strip()
    assert not list(Path().iterdir())


def test_pipes_get_clean_json_and_no_progress_bar():
    result = subprocess.run(
        [*COMMAND, "evaluate", SIGNAL, "--json"], capture_output=True, check=True
    )
    assert json.loads(result.stdout)["accuracy"] == 1
    assert result.stderr == b""


@pytest.mark.parametrize(
    "agent",
    [["signal-regression-limited"], ["referential"], ["navigation-ga", "--set", "max_cycles=9"]],
)
def test_watch_writes_moving_pictures(cli, agent):
    for name in ("a.gif", "a.mp4"):
        assert cli("watch", *agent, "--episodes", 1, "--out", name)[0] == 0
    assert Image.open("a.gif").n_frames >= 10
    with imageio.get_reader("a.mp4") as video:
        assert (video.get_data(0) != video.get_data(8)).any()


def test_analyze_reports_on_all_games_and_clusters_signals(cli):
    teams = [
        f"signal-{d}-{a}"
        for d in ("regression", "classification")
        for a in ("limited", "unlimited")
    ]
    code, out, _ = cli(
        "analyze", *teams, "navigation-best", "--episodes", 40, "--out", "report", "--json"
    )
    found = json.loads(out)
    assert code == 0
    assert all(each["measures"]["positive_listening"] > 0.01 for each in found.values())
    assert {"report.html", "clusters.png", "5-navigation-best-lexicon.png"} <= {
        p.name for p in Path("report").iterdir()
    }


def test_flags_beat_a_stored_config_whose_defaults_follow_the_new_options(cli):
    cli(
        "evolve",
        SIGNAL,
        "--set=amplitude=limited",
        "--tune=neat.conn_add_prob=0.3",
        "--tune=neat.elitism=2",
        "--out=one",
    )
    flags = ["--tune=neat.conn_add_prob=0.01", "--set=amplitude=unlimited"]
    assert cli("evolve", "--config=one/config.json", *flags, "--out=two")[0] == 0
    sender = json.loads(Path("two/config.json").read_text())["settings"]["neat"]["sender"]
    assert (sender["conn_add_prob"], sender["elitism"], sender["activation_default"]) == (
        0.01,
        2,
        "identity",
    )


def test_the_printed_signals_tell_symbols_apart(cli):
    out = cli("evolve", SIGNAL, "--algorithm=cmaes", "--set=alphabet=3", "--set=vocabulary_size=3")[
        1
    ]
    assert len({line.split()[1] for line in out.splitlines() if line.strip().endswith("100%")}) == 3


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("1e1", 10),
        ("-.5", -0.5),
        ("TRUE", True),
        ("0,1", [0, 1]),
        ("tanh,sigmoid", ["tanh", "sigmoid"]),
        ("[tanh, sigmoid]", ["tanh", "sigmoid"]),
        ("[[0,1],[1,0]]", [[0, 1], [1, 0]]),
        ("x10", "x10"),
        ("e5", "e5"),
    ],
)
def test_typed_values_mean_what_the_manual_says(typed, value):
    assert assignments("--set", [f"a={typed}"]) == {"a": value}


@pytest.mark.parametrize(
    "flags",
    [
        ["--tune=neat.activation_options=tanh,sigmoid", "--tune=neat.num_hidden=1e0"],
        ["--algorithm=ga", "--tune=hidden=1e1", "--tune=half_life=None", "--set=concepts=all"],
    ],
)
def test_commands_print_json_and_nothing_else(cli, flags):
    for command in (["evolve", SIGNAL, "--generations=2", "--out=run", *flags], ["resume", "run"]):
        assert json.loads(cli(*command, "--json")[1])["folder"] == "run"
    assert "Environments" in json.loads(cli("list", "--json")[1])


def test_without_torch_only_gradients_are_missing(tmp_path):
    script = (
        "from importlib.machinery import PathFinder as P; find = P.find_spec\n"
        "P.find_spec = lambda name, *rest: None if name == 'torch' else find(name, *rest)\n"
        "from agents.cli.main import main; main()"
    )

    def run(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert "speech_gradients" in run("list", "--json").stdout
    for arguments in (["train", "SignalGame-v0"], ["evaluate", "navigation-ppo"]):
        refused = run(*arguments)
        assert refused.returncode == 1 and refused.stderr.endswith("pip install torch\n")
    assert not list(tmp_path.iterdir())
