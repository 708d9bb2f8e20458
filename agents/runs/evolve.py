"""Running a learner into a folder, with checkpoints, and resuming it."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from agents.files import PathLike, has_content, owning, read_text, write_attachments
from agents.learner import Diverged
from agents.runs import folder as stored
from agents.runs.run import Run
from agents.runs.spec import TRAINING_ALGORITHM, as_request, make_spec, stored_spec
from agents.runs.summary import RunSummary
from comm_envs.errors import UsageError

CHECKPOINT_SECONDS = 5.0

Progress = Callable[[Run], None]


def evolve(
    env: str,
    out: PathLike,
    *,
    algorithm: str | None = None,
    seed: int = 0,
    generations: int | None = None,
    options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> RunSummary:
    """Evolve a team into a run folder.

    Args:
        env: The game's id.
        out: A new or empty folder for the run.
        algorithm: `"neat"`, `"ga"`, `"es"`, `"cmaes"` or `"ppo"`. The default depends on the game.
        seed: Decides the run.
        generations: The most generations to run. The default depends on the game.
        options: The game's options.
        settings: The settings of the algorithm.
        progress: Is called with the `Run` after each generation.

    Returns:
        A `RunSummary`.
    """
    request = {"env": env, "algorithm": algorithm, "seed": seed, "generations": generations}
    run = Run(make_spec(request | {"options": options or {}, "settings": settings or {}}))
    _point_out_idle_settings(run)
    folder = Path(out)
    _require_unused(folder)
    with owning(folder):
        _require_unused(folder)  # another process may have been quicker
        write_attachments(folder, vars(run.spec))
        stored.write_files(folder, {stored.CONFIG: stored.config_text(run.spec)})
        return _complete(folder, run, progress)


def train(
    env: str,
    out: PathLike,
    *,
    seed: int = 0,
    generations: int | None = None,
    options: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> RunSummary:
    """Train a team by gradients (PPO) into a run folder.

    Args:
        env: The game's id.
        out: A new or empty folder for the run.
        seed: Decides the run.
        generations: The most generations to run. The default depends on the game.
        options: The game's options.
        settings: The settings of PPO.
        progress: Is called with the `Run` after each generation.

    Returns:
        A `RunSummary`.
    """
    return evolve(
        env,
        out,
        algorithm=TRAINING_ALGORITHM,
        seed=seed,
        generations=generations,
        options=options,
        settings=settings,
        progress=progress,
    )


def resume(
    folder: PathLike, *, generations: int | None = None, progress: Progress | None = None
) -> RunSummary:
    """Finish a run exactly as if it had never stopped.

    Args:
        folder: The run's folder.
        generations: A larger budget, to extend the run.
        progress: Is called with the `Run` after each generation.

    Returns:
        A `RunSummary`.
    """
    folder = Path(folder)
    spec = stored.read_spec(folder)
    with owning(folder):
        is_finished = (folder / stored.SUMMARY).exists()
        if is_finished:
            stored.check_finished(folder, spec)
        if generations is None or generations == spec.generations:
            if is_finished:
                return read_run(folder)
            return _complete(folder, stored.load_run(folder, spec), progress)
        longer = stored_spec(spec.as_dict() | {"generations": generations})
        if longer.generations < spec.generations:
            raise UsageError(f"the run's {spec.generations} generations can only be raised")
        if is_finished and not (folder / stored.CHECKPOINT).exists():
            raise UsageError(
                f"{folder} has no checkpoint to go on from; for a longer run in a new folder, use "
                f"evolve --config {folder / stored.CONFIG} --generations {generations}"
            )
        run = stored.load_run(folder, longer)
        (folder / stored.SUMMARY).unlink(missing_ok=True)
        stored.write_files(folder, {stored.CONFIG: stored.config_text(longer)})
        return _complete(folder, run, progress)


def read_run(folder: PathLike) -> RunSummary:
    """Read the summary and the history of a finished run.

    Args:
        folder: A run folder, which may lie in a sweep.
    """
    folder = Path(folder)
    if (folder / stored.CONFIG).exists() and not (folder / stored.SUMMARY).exists():
        raise UsageError(f"{folder} has not finished; go on with `comm-envs resume {folder}`")
    return RunSummary(stored.read_summary(folder), stored.read_history(folder))


def _point_out_idle_settings(run: Run) -> None:
    """Not refused, since one config often serves options under which they matter and others."""
    changed = as_request(run.spec).get("settings", {})
    for name in run.learner.idle_settings(run.task, run.spec.settings):
        if name in changed:
            warnings.warn(
                f"setting {name} has no effect with these options and settings", stacklevel=3
            )


def _require_unused(folder: Path) -> None:
    if folder.is_file() or has_content(folder):
        hint = f", or run `comm-envs resume {folder}`" if (folder / stored.CONFIG).exists() else ""
        raise UsageError(f"{folder} already exists and is never overwritten; name another{hint}")


@contextmanager
def _deferred_stop() -> Iterator[threading.Event]:
    """Note Ctrl-C or SIGTERM instead of stopping mid-generation. A second one stops at once."""
    stop = threading.Event()

    def note(number: int, frame: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _step(folder: Path, run: Run) -> None:
    try:
        run.step()
    except Diverged as error:
        if not run.generations:
            raise
        stored.save_checkpoint(folder, run)
        raise Diverged(f"{error}. {folder} keeps its last good checkpoint and champion") from None


def _complete(folder: Path, run: Run, progress: Progress | None) -> RunSummary:
    from agents.runs.pictures import run_pictures

    config = read_text(folder / stored.CONFIG)
    # BLAS threads would fight ours for the cores, and change CMA-ES's rounding.
    with _deferred_stop() as stop, threadpool_limits(1, "blas"):
        due = time.monotonic() + CHECKPOINT_SECONDS
        while not run.finished:
            _step(folder, run)
            if progress:
                progress(run)
            if stop.is_set():
                break
            if (now := time.monotonic()) >= due:
                stored.save_checkpoint(folder, run)
                saving = time.monotonic() - now
                due = now + max(CHECKPOINT_SECONDS, 30 * saving)
        stored.save_checkpoint(folder, run)
    if stop.is_set():
        raise KeyboardInterrupt
    summary, history = run.summary(), stored.read_history(folder)
    stored.write_files(folder, run_pictures(run.team(), history))
    stored.write_files(folder, {stored.SUMMARY: stored.summary_text(config, summary)})
    return RunSummary(summary, history)
