"""The commands. Each is a few lines over a public function."""

import gc
import json
import shlex
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import agents
from agents.cli.imports import import_flags, import_modules
from agents.papers import DEMO, DEMO_TITLE, PAPERS

app = typer.Typer(
    help="Evolve or train agents that communicate, and test whether they really do.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_AGENT = "A run folder, a champion file, a pretrained name, or ID[:TEAM] for a scripted team."
Agent = Annotated[str, Argument(help=_AGENT)]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="OPTION=VALUE", help="An option of the environment.")
]
Game = Annotated[str | None, Argument(metavar="ID", help="An environment's id.")]
Tunes = Annotated[
    list[str] | None,
    Option("--tune", metavar="SETTING=VALUE", help="A setting of the algorithm; see list."),
]
ConfigFile = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Defaults for these flags, or a config.json.")
]
RunSeed = Annotated[int | None, Option(help="Decides the run. [default: 0]")]
Generations = Annotated[int | None, Option(help="The most generations to run.")]
Episodes = Annotated[int, Option(help="Test episodes for each condition.")]
TestSeed = Annotated[int, Option(help="Picks the test episodes.")]
RunOut = Annotated[Path | None, Option(help="A new folder for the run. [default: under runs/]")]
StudyOut = Annotated[Path, Option(help="The folder for results; finished runs there are kept.")]
Jobs = Annotated[int | None, Option(help="Local worker processes. [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
FreshOpponents = Annotated[
    int, Option(help="In a game with sides: how many opponents learn against the frozen team.")
]
FigureFormat = Annotated[
    str, Option(metavar="pdf|svg", help="Save every figure in this format too.", show_default=False)
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else.")]
Imports = Annotated[
    list[str] | None,
    Option(
        "--import",
        metavar="MODULE",
        callback=import_modules,
        help="A module or .py file that registers your own games or models.",
    ),
]
OwnPolicy = Annotated[
    str | None,
    Option(
        "--policy", metavar="MODULE:NAME", help="Play the game ID with NAME(config), your policy."
    ),
]


def _print_json(result: object) -> None:
    print(json.dumps(result, indent=1))


def _carry_out(folder: Path, as_json: bool, work: Callable[..., dict[str, Any]]) -> None:
    from agents.cli import output

    try:
        with output.progress_bar("generation") as update:
            summary = work(
                progress=lambda run: update(
                    run.generations, run.spec.generations, f"champion {run.champion_fitness:.3f}"
                )
            )
    except KeyboardInterrupt:
        hint = f" Go on with: comm-envs resume {shlex.quote(str(folder))}{import_flags()}"
        print(f"Stopped.{hint if folder.exists() else ''}", file=sys.stderr)
        raise typer.Exit(130) from None
    if as_json:
        _print_json({"folder": str(folder), **summary})
    else:
        output.run_result(folder, summary)


@app.command()
def demo(
    out: RunOut = None,
    seed: Annotated[int, Option(help="Decides the run.")] = 0,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Evolve a small language in seconds and show it."""
    if not as_json:
        print(DEMO_TITLE)
    evolve(**DEMO, seed=seed, out=out, as_json=as_json)


@app.command("list")
def list_(as_json: AsJson = False, imports: Imports = None) -> None:
    """Environments, their options, algorithms and pretrained agents."""
    from agents.cli import catalog, output

    if as_json:
        _print_json(catalog.sections())
        return
    for title, rows in catalog.sections().items():
        output.table(rows, title)


@app.command()
def evolve(
    env: Game = None,
    algorithm: Annotated[
        str | None, Option(help="neat, ga, es or cmaes. [default: the game's; see list]")
    ] = None,
    changes: Sets = None,
    tune: Tunes = None,
    config: ConfigFile = None,
    seed: RunSeed = None,
    generations: Generations = None,
    out: RunOut = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Evolve a team into a run folder. Ctrl-C saves and stops."""
    from agents.cli.arguments import assignments, run_spec, unused_folder

    typed = {"env": env, "algorithm": algorithm, "seed": seed, "generations": generations}
    tables = {"options": assignments("--set", changes), "settings": assignments("--tune", tune)}
    spec = run_spec(config, typed | tables)
    folder = out or unused_folder(f"{spec.env}-{spec.algorithm}-seed{spec.seed}")
    _carry_out(
        folder,
        as_json,
        lambda progress: agents.evolve(out=folder, progress=progress, **spec.as_dict()),
    )


@app.command()
def train(
    env: Game = None,
    changes: Sets = None,
    tune: Tunes = None,
    config: ConfigFile = None,
    seed: RunSeed = None,
    generations: Generations = None,
    out: RunOut = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Train a team by gradients (PPO) into a run folder. Ctrl-C saves and stops."""
    from agents.runs.spec import TRAINING_ALGORITHM

    evolve(env, TRAINING_ALGORITHM, changes, tune, config, seed, generations, out, as_json)


@app.command()
def resume(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    generations: Annotated[int | None, Option(help="Raise the run's budget to this.")] = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Finish a stopped run, exactly as if it had never stopped."""
    _carry_out(
        folder,
        as_json,
        lambda progress: agents.resume(folder, generations=generations, progress=progress),
    )


@app.command()
def evaluate(
    agent: Agent,
    episodes: Episodes = 1000,
    changes: Sets = None,
    seed: TestSeed = 0,
    fresh_opponents: FreshOpponents = 3,
    own_policy: OwnPolicy = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Score a team on test episodes, with its channel intact, cut, shuffled and held."""
    import comm_envs
    from agents.cli import arguments

    env_id, policy, options = arguments.named_player(agent, changes, own_policy)
    from agents.cli import output

    with output.progress_bar("condition") as update:
        report = comm_envs.evaluate(
            env_id,
            policy,
            episodes,
            seed,
            progress=update,
            fresh_opponents=fresh_opponents,
            **options,
        )
    if as_json:
        _print_json(report)
    else:
        output.evaluation(report)


@app.command()
def watch(
    agent: Agent,
    out: Annotated[Path | None, Option(help="Write a .gif or .mp4; needs no display.")] = None,
    episodes: Annotated[int | None, Option(help="How many episodes to show.")] = None,
    changes: Sets = None,
    seed: TestSeed = 0,
    own_policy: OwnPolicy = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Watch a team. Space pauses, right steps, up and down set the speed, N skips, Q quits."""
    import comm_envs
    from agents.cli import arguments

    env_id, policy, options = arguments.named_player(agent, changes, own_policy)
    comm_envs.watch(env_id, policy, out, episodes, seed, **options)
    if as_json:
        _print_json({"out": out and str(out)})
    elif out:
        print(f"Wrote {out}")


@app.command()
def analyze(
    teams: Annotated[
        list[str],
        Argument(metavar="AGENT...", help=f"{_AGENT} Or a corpus, as .csv or .jsonl."),
    ],
    out: Annotated[Path | None, Option(help="The report's folder. [default: under runs/]")] = None,
    episodes: Episodes = 1000,
    changes: Sets = None,
    fresh_opponents: FreshOpponents = 3,
    figure_format: FigureFormat = "png",
    own_policy: OwnPolicy = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Measure how teams communicate, and write a report with plots."""
    from agents.cli import arguments

    folder = out or arguments.unused_folder("analysis")
    options, env_id = arguments.assignments("--set", changes), None
    named: Any = teams
    if own_policy:  # the first argument is its game, and any others are teams to compare it with
        env_id, policy, _ = arguments.named_player(teams[0], changes, own_policy)
        named = {own_policy: policy} | {name: name for name in teams[1:]}
    found = agents.analyze(named, folder, episodes, options, env_id, fresh_opponents, figure_format)
    if as_json:
        _print_json(found)
    else:
        from agents.cli import output

        output.analysis(found, folder)


def _report_failures(failures: dict[str, str]) -> None:
    for name, error in failures.items():
        print(f"error: run {name} failed: {error}", file=sys.stderr)
    if failures:
        raise typer.Exit(1)


@app.command()
def sweep(
    plan: Annotated[
        Path, Argument(metavar="FILE.toml", help="The grid of settings, and the seeds.")
    ],
    out: StudyOut,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    figure_format: FigureFormat = "png",
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Run a grid of settings times seeds, on all cores or on a cluster."""
    from agents.cli import output

    with output.progress_bar("run") as update:
        result = agents.sweep(plan, out, jobs, scheduler, update, figure_format)
    if as_json:
        _print_json(result._asdict())
    else:
        output.sweep(result.summary, out)
    _report_failures(result.failures)


@app.command()
def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help=f"{' or '.join(PAPERS)}.")],
    out: StudyOut,
    quick: Annotated[bool, Option("--quick", help="A small version, in under a minute.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    figure_format: FigureFormat = "png",
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Run a paper's experiments, and write a report with our results beside its own."""
    from agents.cli import output

    with output.progress_bar("run") as update:
        result = agents.reproduce(paper, out, quick, jobs, scheduler, update, figure_format)
    if as_json:
        _print_json({"report": str(result.report), "failures": result.failures})
    else:
        output.say(f"Report: {result.report}")
    _report_failures(result.failures)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    gc.set_threshold(50_000)  # collections took a fifth of the time that imports take
    try:
        app()
    except (ValueError, OSError, MemoryError) as error:
        from comm_envs.errors import UsageError

        if isinstance(error, ValueError) and not isinstance(error, UsageError):
            raise  # our fault, not the user's: the traceback is the bug report
        place = getattr(error, "filename", None)
        cause = f"{place}: {error.strerror}" if isinstance(error, OSError) and place else str(error)
        sys.exit(f"error: {cause or 'out of memory'}")
    finally:
        gc.freeze()  # or Python would walk through every library's objects before it exits
