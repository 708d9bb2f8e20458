import csv
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from games import NAVIGATION, SIGNAL

import agents
from agents.studies.statistics import holm, summarize
from comm_envs import UsageError

PLAN = {
    "env": SIGNAL,
    "seeds": 3,
    "generations": 150,
    "options": {"decoding": "classification"},
    "grid": {"amplitude": ["limited", "unlimited"], "settings": {"trials": [1, 2]}, "noise": [0.1]},
}


def tables(out):
    return [(out / name).read_bytes() for name in ("results.csv", "summary.csv")]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    agents.sweep(PLAN, out, jobs=2)
    return out


def test_a_sweep_gives_the_runs_that_evolve_gives(local, tmp_path):
    rows = list(csv.DictReader((local / "results.csv").read_text().splitlines()))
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
    for name in ("champion.json", "history.csv", "summary.json"):
        assert (tmp_path / name).read_bytes() == (
            local / "runs" / rows[-1]["run"] / name
        ).read_bytes()


def test_a_restarted_sweep_runs_only_what_is_missing(local):
    before, (lost, *kept) = tables(local), sorted(local.glob("runs/*/*/summary.json"))
    stamps = [path.stat().st_mtime_ns for path in kept]
    lost.unlink()
    agents.sweep(PLAN, local, jobs=1)
    assert tables(local) == before
    assert [path.stat().st_mtime_ns for path in kept] == stamps
    with pytest.raises(UsageError, match="other settings"):
        agents.sweep(PLAN | {"generations": 9}, local)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(local, tmp_path):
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
    assert not result.failures
    assert tables(tmp_path / "out") == tables(local)
    assert not list(tmp_path.glob("worker-*/**/*.json"))


def test_a_failed_run_is_reported_and_costs_no_other(cli):
    Path("plan.toml").write_text(
        f'env = "{NAVIGATION}"\ngenerations = 1\n[options]\nmax_cycles = 5\nphysics = "compiled"\n'
        "[grid]\narena_size = [2.5, 7.0]\n"
    )
    code, _, err = cli("sweep", "plan.toml", "--out", "out", "--jobs", 1)
    failed, finished = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert code == 1
    assert "cannot be placed" in err
    assert "cannot be placed" in failed["error"]
    assert float(finished["test_score"]) >= 0.5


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
    assert summary["mean_low"] < 15 < summary["mean_high"]
    assert set(summarize([2, 2]).values()) == {2}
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
    assert cli("reproduce", paper, "--quick", "--out", "out", "--jobs", 1)[0] == 0
    assert files | {"runs.csv"} <= {path.name for path in Path("out").iterdir()}
    page = Path("out/report.html").read_text()
    assert (
        page.count("<img")
        == page.count('src="data:image/png')
        == len(list(Path("out").glob("*.png")))
    )
    assert "of which 0 failed" in page
