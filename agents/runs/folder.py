"""The files of a run folder."""

import csv
import hashlib
import json
import platform
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from agents.files import (
    blaming,
    csv_text,
    document,
    read_document,
    read_text,
    read_versioned,
    write_atomically,
)
from agents.runs.older_formats import upgraded_spec, upgraded_state
from agents.runs.run import TEST_EPISODES, Run, history_columns
from agents.runs.spec import RunSpec, learner_class
from agents.team import CHAMPION, load
from comm_envs.core.arrays import Array
from comm_envs.core.attachments import attachments_in, with_attachments
from comm_envs.core.options import Options
from comm_envs.errors import UsageError

CONFIG = "config.json"
CHECKPOINT = "checkpoint.json"
HISTORY = "history.csv"
SUMMARY = "summary.json"  # written last: it marks the run as finished

_OWN_WEIGHTS = re.compile(r"(champion|checkpoint)-[0-9a-f]{16}\.safetensors(\.partial)?")
_CONFIG_DIGEST = "config_sha256"
_LIBRARIES = ("comm-envs", "numpy", "numba", "neat-python", "cmaes", "pymunk")


def config_text(spec: RunSpec) -> str:
    libraries = _LIBRARIES + learner_class(spec.algorithm).libraries
    versions = {"python": platform.python_version()} | {name: version(name) for name in libraries}
    return document("config", spec.as_dict() | {"versions": versions})


def _spec_in(folder: Path, request: dict[str, Any], format_version: int) -> RunSpec:
    return upgraded_spec(with_attachments(request, folder), format_version)


def read_config(path: Path) -> RunSpec:
    request, format_version = read_versioned(path, "config")
    request.pop("versions", None)
    with blaming(path):
        return _spec_in(path.parent, request, format_version)


def read_spec(folder: Path) -> RunSpec:
    return read_config(folder / CONFIG)


class _Estimate(Options):
    mean: float
    low: float | None
    high: float | None


class _Condition(Options):
    score: _Estimate
    solved: _Estimate
    loss: _Estimate


class _Test(Options, extra="allow"):
    env: str
    backend: str
    episodes: int
    score_name: str
    conditions: dict[Literal["intact", "deafened", "shuffled"], _Condition] = Field(min_length=2)


class _Summary(Options):
    generations: int
    solved: bool
    restarts: int
    champion_generation: int
    champion_fitness: float
    test: _Test
    test_episodes: int = TEST_EPISODES
    helps: list[str] | None = None


def _config_digest(config: str) -> str:
    return _digest({key: v for key, v in json.loads(config).items() if key != "versions"})


def summary_text(config: str, summary: dict[str, Any]) -> str:
    """A summary, tied to the text of the config that it came from."""
    return document("summary", summary | {_CONFIG_DIGEST: _config_digest(config)})


def check_finished(folder: Path, spec: RunSpec) -> None:
    """Refuse a finished run whose config no longer says how its result was made."""
    summary = folder / SUMMARY
    digest = read_document(summary, "summary").get(_CONFIG_DIGEST)
    if (folder / CHECKPOINT).exists():
        run = load_run(folder, spec)
        fits = run.finished and run.generations <= spec.generations
    else:
        team, made = load(folder), read_summary(folder)["generations"]
        fits = (team.env_id, team.options) == (spec.env, spec.options) and made <= spec.generations
        fits &= (team.origin.get("algorithm"), team.origin.get("seed")) == (
            spec.algorithm,
            spec.seed,
        )
    if not fits or digest not in (None, _config_digest(read_text(folder / CONFIG))):
        raise UsageError(
            f"{summary}: it belongs to other settings than those in {CONFIG}; undo the edit, and "
            "use resume --generations for a longer run"
        )


def read_summary(folder: Path) -> dict[str, Any]:
    content = read_document(folder / SUMMARY, "summary")
    content.pop(_CONFIG_DIGEST, None)
    with blaming(folder / SUMMARY):
        summary = _Summary.parse(content, "field").as_dict()
    return {key: value for key, value in summary.items() if key in content}


def read_history(folder: Path) -> dict[str, Array]:
    with blaming(folder / HISTORY):
        rows = [row for row in csv.reader(read_text(folder / HISTORY).splitlines()) if any(row)]
        if len(rows) < 2 or not {"generation", "champion_fitness"} <= set(rows[0]):
            raise UsageError("it must have rows under the columns generation and champion_fitness")
        return history_columns(rows[0], np.array(rows[1:], float))


def progress_files(run: Run) -> dict[str, str]:
    columns = (
        values.round(6).tolist() for values in history_columns(run.columns, run.history).values()
    )
    history = csv_text(run.columns, zip(*columns, strict=True))
    return {HISTORY: history} | run.team().files(CHAMPION)


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _identity(spec: RunSpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude={"generations"})  # a run may be extended


def save_checkpoint(folder: Path, run: Run) -> None:
    content = {"run": _identity(run.spec), "state": run.state()}
    checkpoint = document("checkpoint", content | {"sha256": _digest(content)}, indent=None)
    # Weights are named by their content, so the old ones stay whole until nothing names them.
    files: dict[str, str] = {each: each for each in attachments_in(content["state"])}
    files |= {CHECKPOINT: checkpoint} | progress_files(run)
    write_files(folder, files)
    for path in folder.iterdir():
        if _OWN_WEIGHTS.fullmatch(path.name) and path.name not in files:
            path.unlink()


def load_run(folder: Path, spec: RunSpec) -> Run:
    """The run as of its checkpoint, or at its start if it has none."""
    run, path = Run(spec), folder / CHECKPOINT
    if path.exists():
        content, format_version = read_versioned(path, "checkpoint")
        with blaming(path):
            # Its arrays go straight to compiled code, so they must be exactly what we wrote.
            if content.pop("sha256", None) != _digest(content):
                raise UsageError("corrupt or edited; delete it to run again from generation 0")
            if _identity(_spec_in(folder, content["run"], format_version)) != _identity(spec):
                raise UsageError(f"it belongs to other settings than those in {CONFIG}")
            state = with_attachments(content["state"], folder)
            run.restore(upgraded_state(state, format_version, spec))
    return run
