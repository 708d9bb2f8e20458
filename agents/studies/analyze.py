"""The analysis of teams and policies, as one report."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agents.files import PathLike, has_content, owning
from agents.players import is_corpus_file, player
from agents.studies.analysis import Analysis
from agents.studies.report_folder import ANALYSIS, report_files
from agents.studies.stopping import stoppable
from comm_envs import analysis
from comm_envs.core.options import fold_keys
from comm_envs.errors import UsageError
from comm_envs.evaluation.opponents import FRESH_OPPONENTS


def analyze(
    agents: Any,
    out: PathLike,
    episodes: int = 1000,
    options: Mapping[str, Any] | None = None,
    env: str | None = None,
    fresh_opponents: int = FRESH_OPPONENTS,
    figure_format: str = "png",
) -> Analysis:
    """Measure how teams communicate, and write a report.

    Teams of one game meet in cross-play, and four or more signaling systems of one length are
    clustered.

    Args:
        agents: One team, a list of them, or a dict by name. Each is a run folder, a champion file,
            a pretrained name, a loaded team, `"ID:TEAM"` for a scripted team, any policy, or a
            corpus file.
        out: The folder for `report.html` and its files.
        episodes: Test episodes for each condition.
        options: Changes to the game's options.
        env: The game's id, for a policy that does not know its game.
        fresh_opponents: In a game with sides, how many opponents learn against each team.
        figure_format: With `"pdf"` or `"svg"`, every figure is saved in that format too.
    """
    named, options = _named(agents), fold_keys(options or {})
    if not named:
        raise UsageError("name at least one team or corpus to analyze")
    files = [name for name, agent in named.items() if is_corpus_file(agent)]
    players = {
        name: player(each, options, env) for name, each in named.items() if name not in files
    }
    # These load matplotlib, which a mistyped option need not wait for.
    from agents.studies.analysis_report import describe
    from agents.studies.corpora import corpus_in, measure_corpus
    from agents.studies.report import Report

    report, found = Report("Analysis of communication", figure_format), Analysis()
    corpora = {name: corpus_in(named[name], options, is_alone=not players) for name in files}
    with stoppable() as stop, _analysis_folder(Path(out)):
        for name in named:
            if name in corpora:
                found[name] = measure_corpus(corpora[name])
            else:
                game, policy, own = players[name]
                found[name] = analysis.measure(game, policy, episodes, fresh_opponents, **own)
        describe(report, players, found, episodes)
        with stop.deferred():
            report.write(Path(out))
    return found


def _named(agents: Any) -> dict[str, Any]:
    if isinstance(agents, Mapping):
        return {str(name): agent for name, agent in agents.items()}
    is_one = isinstance(agents, str) or not hasattr(agents, "__iter__")
    named: dict[str, Any] = {}
    for number, agent in enumerate([agents] if is_one else agents, 1):
        is_path = isinstance(agent, str) or hasattr(agent, "__fspath__")
        name = str(agent) if is_path else type(agent).__name__
        named[name if is_path or name not in named else f"{name} {number}"] = agent
    return named


@contextmanager
def _analysis_folder(out: Path) -> Iterator[None]:
    """Own a folder that is new or holds an analysis. A failure leaves no new folder."""
    if out.is_file() or (has_content(out) and ANALYSIS not in report_files(out)):
        raise UsageError(f"{out} holds other files; name a new folder for the analysis")
    is_new = not out.exists()
    with owning(out):
        try:
            yield
        except BaseException:
            if is_new and not has_content(out):
                shutil.rmtree(out, ignore_errors=True)
            raise
