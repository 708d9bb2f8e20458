"""Which cells of a grid are one, and which stored runs are a cell's."""

import shutil
import tomllib
import warnings
from pathlib import Path

import pytest
from games import SIGNAL

import agents
from agents import files
from agents.studies.grid import cells_of
from comm_envs import UsageError

SAMPLES = Path(__file__).parent / "samples" / "sweeps"
OLD_PLAN = tomllib.loads((SAMPLES / "plan.toml").read_text())
PLAN = {"env": SIGNAL, "generations": 1}
BOTH_ROLES = {"neat": {role: {"conn_add_prob": 0.3} for role in ("sender", "receiver")}}


@pytest.mark.parametrize(
    ("grid", "settings", "message"),
    [
        ({"settings.neat.conn_add_prob": [0.1, 0.9]}, BOTH_ROLES, "overridden"),
        ({"settings.neat.conn_add_prob": [0.1]}, BOTH_ROLES, "overridden"),
        ({"settings.population": [10, 30]}, {"neat.pop_size": 20}, "overridden"),
        ({"noise": [0, 0.0]}, {}, "noise = 0 and with noise = 0.0 give the same runs"),
        ({"noise": [0.0, -0.0]}, {}, "same runs"),
        ({"noise": [0.1, "0.1"]}, {}, "same runs"),
        ({"algorithm": ["neat", "NEAT"]}, {}, "same runs"),
        ({"amplitude": ["limited", "Limited"]}, {}, "same runs"),
        ({"algorithm": ["ga"], "settings.hidden": [3, [3]]}, {}, "same runs"),
        ({"options": [{}, {"window": 10}]}, {}, "same runs"),
        ({"noise": [0.1], "options.noise": [0.2, 0.3]}, {}, "sets options.noise twice"),
        ({"noise": [0.1], "options": [{"Noise": 0.2}]}, {}, "sets options.noise twice"),
        ({"settings.trials": [1], "settings": {"trials": [2]}}, {}, "sets settings.trials twice"),
    ],
)
def test_labels_that_would_lie_are_refused(grid, settings, message, tmp_path):
    """Such grids used to give equal runs under different labels."""
    with pytest.raises(UsageError, match=message):
        agents.sweep(PLAN | {"grid": grid, "settings": settings}, tmp_path / "out", jobs=1)
    assert not (tmp_path / "out").exists()


def test_an_entry_that_one_role_overrides_still_varies_the_other():
    grid = {"settings.neat.conn_add_prob": [0.1, 0.9]}
    cells = cells_of(PLAN | {"grid": grid, "settings.neat.sender.conn_add_prob": 0.3})
    tables = [cell.spec.settings["neat"] for cell in cells]
    assert [table["receiver"]["conn_add_prob"] for table in tables] == [0.1, 0.9]


@pytest.mark.parametrize(
    "grid",
    [
        {"settings.trials": [1, 3]},
        {"settings.tryouts": [1], "settings.tryout_length": [5, 9]},
    ],
)
def test_cells_that_differ_without_effect_are_pointed_out(grid, tmp_path):
    with pytest.warns(UserWarning, match="no effect"):
        rows = agents.sweep(PLAN | {"generations": 3, "grid": grid}, tmp_path, jobs=1).rows
    assert len({(tmp_path / "runs" / row["run"] / "history.csv").read_text() for row in rows}) == 1


def test_a_respelled_sweep_finds_its_runs(tmp_path):
    first = {"noise": [0, 1], "amplitude": ["limited"], "algorithm": ["neat"]}
    second = {"Algorithm": ["NEAT"], "options.noise": [1.0, -0.0], "amplitude": ["Limited"]}
    before = agents.sweep(PLAN | {"grid": first}, tmp_path, jobs=1).rows
    after = agents.sweep(PLAN | {"grid": second}, tmp_path, jobs=1).rows
    assert [row["run"] for row in after] == [row["run"] for row in reversed(before)]
    with pytest.raises(UsageError, match="other settings"):
        agents.sweep(PLAN | {"grid": second, "generations": 2}, tmp_path, jobs=1)


@pytest.fixture(params=[1, 2], ids="format {}".format)
def begun(request, tmp_path):
    """A released version's sweep without its second run, and that run's history."""
    out = shutil.copytree(SAMPLES / f"format-{request.param}", tmp_path / "out")
    (second,) = out.glob("runs/*/seed-1")
    history = (second / "history.csv").read_text()
    shutil.rmtree(second)
    return out, second / "history.csv", history


@pytest.mark.parametrize("noise", [0, 0.0])
def test_a_released_versions_sweep_goes_on_as_it_began(begun, noise):
    out, path, history = begun
    (next(out.glob("runs/*/seed-0")) / "summary.json").unlink()
    for _ in range(2):
        with warnings.catch_warnings(action="ignore"):
            result = agents.sweep(OLD_PLAN | {"grid": {"sensor_noise": [noise]}}, out, jobs=1)
        assert [row["error"] for row in result.rows] == [None, None]
        assert path.read_text() == history
    assert len(list(out.glob("runs/*"))) == 1


def test_the_user_hears_once_which_defaults_are_older(tmp_path):
    out = shutil.copytree(SAMPLES / "format-1", tmp_path / "out")
    with pytest.warns(UserWarning, match=r"linkage = 0\.0 \(today 0\.7\)") as told:
        agents.sweep(OLD_PLAN | {"seeds": 3}, out, jobs=1)
    (ours,) = [str(each.message) for each in told if each.category is UserWarning]
    assert "population" not in ours


@pytest.mark.parametrize(
    "change",
    [
        {"generations": 4},
        {"algorithm": "es"},
        {"settings.linkage": 0.3},
        {"options.beacon": True},
        {"options": {"physics": "compiled"}},
    ],
)
def test_an_older_run_that_disagrees_with_the_plan_is_refused(begun, change):
    with pytest.raises(UsageError, match="other settings"):
        agents.sweep(OLD_PLAN | change, begun[0], jobs=1)


def test_only_an_older_format_excuses_other_defaults(tmp_path, monkeypatch):
    agents.sweep(PLAN | {"settings.neat.conn_add_prob": 0.1}, tmp_path, jobs=1)
    with pytest.raises(UsageError, match="other settings"):
        agents.sweep(PLAN, tmp_path, jobs=1)
    monkeypatch.setattr(files, "FORMAT_VERSION", files.FORMAT_VERSION + 1)
    with pytest.raises(UsageError, match="other settings"):
        agents.sweep(PLAN | {"settings.neat.conn_add_prob": 0.2}, tmp_path, jobs=1)
    with pytest.warns(UserWarning, match="neat.sender.conn_add_prob = 0.1"):
        agents.sweep(PLAN, tmp_path, jobs=1)
