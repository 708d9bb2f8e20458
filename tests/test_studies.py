import csv
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from games import COMMAND, SIGNAL

import agents
from agents.files import document
from agents.runs.run import Run
from agents.studies.statistics import holm, summarize
from comm_envs import UsageError

PLAN = {
    "env": SIGNAL,
    "seeds": 3,
    "generations": 150,
    "options": {"decoding": "classification"},
    "grid": {"amplitude": ["limited", "unlimited"], "settings": {"trials": [1, 2]}, "noise": [0.1]},
}


# Noise that drowns the signal keeps a run from ever being solved.
ENDLESS = {"env": SIGNAL, "generations": 10**7, "options": {"noise": 1e6, "vocabulary_size": 30}}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def tables(out):
    return [(out / name).read_bytes() for name in ("results.csv", "summary.csv")]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    agents.sweep(PLAN, out, jobs=2)
    return out


def test_a_sweep_gives_the_runs_that_evolve_gives(local, tmp_path):
    rows = rows_of(local / "results.csv")
    assert len(rows) == 12
    assert (rows[-1]["amplitude"], rows[-1]["settings.trials"], rows[-1]["seed"]) == (
        "unlimited",
        "2",
        "2",
    )
    options = {"decoding": "classification", "noise": 0.1}
    agents.evolve(
        SIGNAL, tmp_path, seed=2, generations=150, options=options, settings={"trials": 2}
    )
    for name in ("champion.json", "history.csv"):
        assert (tmp_path / name).read_bytes() == (
            local / "runs" / rows[-1]["run"] / name
        ).read_bytes()
    alone, swept = agents.read_run(tmp_path), agents.read_run(local / "runs" / rows[-1]["run"])
    assert alone["test"]["conditions"].items() < swept["test"]["conditions"].items()
    assert alone | {"test": None} == swept | {"test": None}


def test_a_restarted_sweep_runs_only_what_is_missing(local):
    before, (lost, *kept) = tables(local), sorted(local.glob("runs/*/*/summary.json"))
    stamps = [path.stat().st_mtime_ns for path in kept]
    lost.unlink()
    agents.sweep(PLAN, local, jobs=1)
    assert lost.exists()
    assert tables(local) == before
    assert [path.stat().st_mtime_ns for path in kept] == stamps
    with pytest.raises(UsageError, match="other settings"):
        agents.sweep(PLAN | {"generations": 9}, local)
    assert tables(local) == before


def test_a_cluster_survives_a_lost_worker_and_drops_a_stopped_sweep(local, tmp_path):
    distributed = pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(name, *arguments):
            home = tmp_path / f"{name}-{len(list(tmp_path.iterdir()))}"
            home.mkdir()
            command = [
                sys.executable,
                "-m",
                f"distributed.cli.dask_{name}",
                *arguments,
                "--host",
                "127.0.0.1",
            ]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=home))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)

        def kill_midway(done, total):
            if done == 4:
                workers[0].kill()

        result = agents.sweep(PLAN, tmp_path / "out", scheduler=address, progress=kill_midway)
        assert workers[0].wait(10) == -9

        with distributed.Client(address) as client:

            def is_busy():
                counts = client.run(lambda dask_worker: len(dask_worker.active_keys))
                return any(counts.values())

            threading.Thread(
                target=lambda: eventually(is_busy) and os.kill(os.getpid(), signal.SIGINT)
            ).start()
            with pytest.raises(KeyboardInterrupt):
                agents.sweep(ENDLESS, tmp_path / "stopped", scheduler=address)
            assert eventually(lambda: not is_busy(), 10)
    assert not result.failures
    assert tables(tmp_path / "out") == tables(local)
    assert len(list(tmp_path.glob("worker-*"))) == 2
    assert not list(tmp_path.glob("worker-*/**/*.json"))


def test_a_failed_run_is_reported_and_costs_no_other(cli, monkeypatch):
    step = Run.step

    def fail_seed_0(run):
        if run.spec.seed == 0:
            raise RuntimeError("out of luck")
        step(run)

    Path("plan.toml").write_text(f'env = "{SIGNAL}"\ngenerations = 3\nseeds = 2\n')
    with monkeypatch.context() as patch:
        patch.setattr(Run, "step", fail_seed_0)
        code, _, err = cli("sweep", "plan.toml", "--out", "out", "--jobs", 1)
    failed, finished = rows_of(Path("out/results.csv"))
    assert code == 1
    assert "seed-0 failed: RuntimeError: out of luck" in err
    assert (failed["error"], failed["test_score"]) == ("RuntimeError: out of luck", "")
    alone = agents.evolve(SIGNAL, "alone", seed=1, generations=3)
    assert float(finished["test_score"]) == alone["test"]["accuracy"]
    assert {row["runs"] for row in rows_of(Path("out/summary.csv"))} == {"1"}
    assert cli("sweep", "plan.toml", "--out", "out", "--jobs", 1)[0] == 0
    assert {row["runs"] for row in rows_of(Path("out/summary.csv"))} == {"2"}


def living(group):
    """The ids and command lines of a process group's members."""
    listing = subprocess.check_output(
        ["ps", "-A", "-ww", "-o", "pgid=,stat=,pid=,args="], text=True
    )
    rows = (line.split(None, 3) for line in listing.splitlines())
    return {int(row[2]): row[3] for row in rows if int(row[0]) == group and row[1][0] != "Z"}


def kill_a_worker(group):
    worker = next(pid for pid, command in living(group).items() if "LokyProcess" in command)
    os.kill(worker, signal.SIGKILL)


@pytest.mark.parametrize(
    ("jobs", "stop", "code"),
    [
        pytest.param(2, lambda pid: os.kill(pid, signal.SIGTERM), 130, id="sigterm"),
        pytest.param(1, lambda pid: os.kill(pid, signal.SIGTERM), 130, id="sigterm, no workers"),
        pytest.param(2, lambda pid: os.killpg(pid, signal.SIGINT), 130, id="ctrl-c"),
        pytest.param(2, lambda pid: os.kill(pid, signal.SIGKILL), -9, id="sigkill"),
        pytest.param(2, kill_a_worker, 1, id="killed worker"),
    ],
)
def test_a_stopped_sweep_ends_its_workers_and_tables_its_finished_runs(jobs, stop, code, tmp_path):
    """Workers used to go on computing, and no table was written."""
    (tmp_path / "plan.toml").write_text(
        f'env = "{SIGNAL}"\n[options]\nnoise = 1e6\nvocabulary_size = 30\n'
        "[grid]\ngenerations = [1, 9_000_000, 10_000_000]\n"
    )
    out, log = tmp_path / "out", tmp_path / "log"
    command = [*COMMAND, "sweep", tmp_path / "plan.toml", "--out", out, "--jobs", str(jobs)]
    with log.open("w") as stderr:
        process = subprocess.Popen(command, stderr=stderr, start_new_session=True)
    try:
        assert eventually(lambda: list(out.glob("runs/*/*/summary.json")))
        stop(process.pid)
        assert process.wait(20) == code
        assert eventually(lambda: not living(process.pid), 10)
    finally:
        if living(process.pid):
            os.killpg(process.pid, signal.SIGKILL)
    if code != -9:
        assert "Traceback" not in log.read_text()
        assert [row["generations"] for row in rows_of(out / "results.csv")] == ["1"]
        assert {row["generations"] for row in rows_of(out / "summary.csv")} == {"1"}


def test_any_error_leaves_the_finished_runs_in_the_tables(tmp_path):
    def fail(done, total):
        if done == 2:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        agents.sweep({"env": SIGNAL, "generations": 1, "seeds": 4}, tmp_path, 1, progress=fail)
    assert [row["seed"] for row in rows_of(tmp_path / "results.csv")] == ["0", "1"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grid": {"noise": 0.1}}, "must be a list"),
        ({"grid": {"noise": [0.1, 0.1]}}, "distinct"),
        ({"grid": {"nois": [0.1]}}, "did you mean 'noise'"),
        ({"seeds": 10**9}, "seeds"),
        (
            {"grid": {name: list(range(3, 999)) for name in ("window", "noise", "channels")}},
            "100,000 runs",
        ),
    ],
)
def test_a_bad_plan_is_refused_before_any_run(change, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        agents.sweep(PLAN | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_keeps_out_of_a_folder_of_other_files(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(UsageError, match="holds other files"):
        agents.sweep(PLAN, tmp_path)


def test_summaries_have_known_answers():
    summary = summarize([0, 1, 2, 3, 4, 5, 6, 99])
    assert (summary["mean"], summary["iqm"]) == (15, 3.5)
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.parametrize(
    ("paper", "files"),
    [
        (
            "signaling",
            {"figure-2.png", "figure-7.png", "table-3.csv", "table-5.csv", "cmaes-noise.csv"},
        ),
        ("navigation", {"table-1.csv", "ablation.csv", "ablation.png"}),
    ],
)
def test_quick_reproductions_write_self_contained_reports(cli, paper, files):
    # What is left of a report on the other paper, by a version that listed no files.
    other = {"signaling": "table-1.csv ablation.csv trends.png"}.get(
        paper, "figure-2.png convergence.csv table-3.csv"
    )
    Path("out").mkdir()
    Path("out/timing.json").write_text(document("timing", {}))
    for name in ("runs.csv", "report.html", *other.split()):
        Path("out", name).write_text("old")
    assert cli("reproduce", paper, "--quick", "--out", "out", "--jobs", 1)[0] == 0
    assert not [name for name in other.split() if Path("out", name).exists()]
    assert files | {"runs.csv"} <= {path.name for path in Path("out").iterdir()}
    page = Path("out/report.html").read_text()
    assert (
        page.count("<img")
        == page.count('src="data:image/png')
        == len(list(Path("out").glob("*.png")))
    )
    runs = rows_of(Path("out/runs.csv"))
    assert len(runs) == len(list(Path("out").glob("runs/*/*/summary.json")))
    assert f"{len(runs)} runs, of which 0 failed" in page
