import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def reference_lines(name):
    folder = os.environ.get("COMM_ENVS_REFERENCE_DATA")
    if not folder:
        pytest.skip("COMM_ENVS_REFERENCE_DATA does not name the folder of the authors' data")
    return [json.loads(line) for line in Path(folder, name).read_text().splitlines()]


@pytest.fixture(scope="session")
def authors_pairs():
    return reference_lines("evolved_pairs.jsonl")


@pytest.fixture(scope="session")
def known_corpora():
    return reference_lines("corpus_measures.jsonl")


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, and gives (exit code, stdout, stderr)."""
    from agents.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["comm-envs", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        code = stop.value.code
        return (1, out, err + code) if isinstance(code, str) else (code or 0, out, err)

    return run
