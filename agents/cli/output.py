"""What the commands print. Results go to stdout, and progress to a terminal's stderr."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box, progress
from rich.console import Console
from rich.table import Table

from agents.cli.imports import import_flags
from agents.studies.analysis import headline
from comm_envs.evaluation.opponents import opponent_note, opponent_rows
from comm_envs.evaluation.report import measure_rows

_BARS_IN_ASCII = str.maketrans("▁▂▃▄▅▆▇█", "01234567")


def say(text: str = "") -> None:
    Console(markup=False, highlight=False, emoji=False, soft_wrap=True).print(text)


def table(rows: Sequence[Mapping[str, Any]], title: str | None = None) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    grid = Table(
        title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, pad_edge=False
    )
    for column in columns:
        grid.add_column(column, overflow="fold")
    console = Console(markup=False, highlight=False, emoji=False)
    bars = {} if console.encoding.startswith("utf") else _BARS_IN_ASCII
    for row in rows:
        cells = ("" if row.get(column) is None else row[column] for column in columns)
        grid.add_row(
            *(
                f"{cell:.4g}" if isinstance(cell, float) else str(cell).translate(bars)
                for cell in cells
            )
        )
    console.width = console.width if console.is_terminal else 200
    console.print(grid)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[..., None]]:
    """Gives `update(done, total, note)`."""
    console = Console(stderr=True)
    columns = (
        progress.TextColumn(unit),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
    )
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.file.isatty()
    ) as bar:
        task = bar.add_task("starting (a first run compiles for some seconds)", total=None)
        yield lambda done, total, note="": bar.update(
            task, completed=done, total=total, description=note
        )


def _interval(estimate: Mapping[str, float], form: str, is_exact: bool) -> str:
    if estimate["low"] is None:
        return f"{estimate['mean']:{form}} (every episode)"
    if is_exact and estimate["low"] == estimate["high"]:
        return f"{estimate['mean']:{form}} (exact)"
    return f"{estimate['mean']:{form}} [{estimate['low']:{form}}, {estimate['high']:{form}}]"


def _conditions(title: str, name: str, scores: Mapping[str, Any], backend: str) -> None:
    form, is_exact = ".1%" if name == "accuracy" else ".3f", scores.get("exact", False)
    score = scores["conditions"]["intact"]["score"]["mean"]
    played = "every case" if is_exact else f"{scores['episodes']:,} test episodes"
    chance = f"; chance is {scores['chance']:{form}}" if scores.get("chance") is not None else ""
    say(f"{title}: {name} {score:{form}} on {played} ({backend}){chance}")
    rows = []
    for condition, result in scores["conditions"].items():
        row = {"channel": condition, f"{name} [95% CI]": _interval(result["score"], form, is_exact)}
        if name != "accuracy":
            row["solved [95% CI]"] = _interval(result["solved"], ".1%", is_exact)
        loss = _interval(result["loss"], form, is_exact)
        rows.append(row | {"loss [paired 95% CI]": "" if condition == "intact" else loss})
    table(rows)


def evaluation(report: Mapping[str, Any]) -> None:
    _conditions(report["env"], report["score_name"], report, report["backend"])
    if "held_out" in report:
        _conditions("Held out", report["score_name"], report["held_out"], report["backend"])
    if "opponents" in report:
        say(opponent_note(report))
        table(opponent_rows(report, lambda estimate: _interval(estimate, ".3f", False)))
    left_out = report.get("left_out", {})
    for reason in dict.fromkeys(left_out.values()):
        names = ", ".join(name for name in left_out if left_out[name] == reason)
        say(f"Left out, since {reason}: {names}.")


def run_result(folder: Path, summary: Mapping[str, Any]) -> None:
    from agents.runs.folder import read_spec
    from agents.task import make_task
    from agents.team import load
    from comm_envs.analysis.language import language_of
    from comm_envs.registry import make_batch

    team, count = load(folder), summary["generations"]
    generations = f"{count:,} generation{'s' * (count != 1)}"
    stopping = read_spec(folder).settings.get("stopping")
    if not make_task(team.env_id, **team.options).preset.ends_when_flawless:
        say(f"Finished {generations}.")
    elif summary["solved"] and stopping == "paper":
        say(f"Stopped after {generations} by the paper's rule, which luck can meet.")
    else:
        say(f"{'Solved' if summary['solved'] else 'Not solved'} after {generations}.")
    if "helps" in summary:
        say(f"Training's aids beyond plain RL: {', '.join(summary['helps']) or 'none'}.")
    language = language_of(make_batch(team.env_id, 1, **team.options), team)
    if "opponents" not in summary["test"] and (vocabulary := language.vocabulary()):
        table(vocabulary[0])
        say(vocabulary[1])
    else:
        evaluation(summary["test"])
    for plot in sorted(folder.glob("*.png")):
        say(f"{plot.stem.capitalize()} plot: {plot}")
    say(
        f"Next: comm-envs evaluate {shlex.quote(str(folder))}{import_flags()}, or watch, or analyze"
    )


def analysis(found: Mapping[str, Any], folder: Path) -> None:
    for name, each in found.items():
        table(measure_rows(headline(each), each.get("corpus", {})), name)
        if speakers := each._tables().get("speakers"):
            table(speakers, "The measures above are of the first of these speakers")
    say(f"Report: {folder / 'report.html'}")


def sweep(summary: Sequence[Mapping[str, Any]], folder: Path) -> None:
    scores = [row for row in summary if row["metric"] == "test_score"]
    table([{key: v for key, v in row.items() if not key.startswith("iqm")} for row in scores])
    say(f"Every run: {folder / 'results.csv'}\nSummary: {folder / 'summary.csv'}")
    say(f"Report: {folder / 'report.html'}")
