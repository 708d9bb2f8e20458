"""The analysis of teams and policies, as one report."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agents.files import PathLike, document, has_content, owning
from agents.players import Player, player
from agents.runs.folder import HISTORY, read_history
from agents.runs.pictures import history_pictures, networks_picture, picture
from agents.studies.clusters import add_clusters
from agents.studies.corpora import (
    add_corpus_table,
    attach_corpus,
    corpus_in,
    is_corpus_file,
    measure_corpus,
)
from agents.studies.report import Report
from agents.studies.report_folder import ANALYSIS, report_files
from agents.studies.stopping import stoppable
from agents.team import Team
from comm_envs import analysis
from comm_envs.analysis.corpus import Corpus
from comm_envs.analysis.crossplay import lent_role
from comm_envs.analysis.language import Language, Picture, language_of
from comm_envs.analysis.symbol_plots import corpus_pictures
from comm_envs.core.options import fold_keys
from comm_envs.errors import UsageError
from comm_envs.evaluation.opponents import opponent_note, opponent_rows
from comm_envs.registry import make_batch

MOST_DETAILED = 8  # teams that get a section of pictures
_FEWEST_CLUSTERED = 4
_MOST_CROSSED = 30
_MOST_ROWS_SHOWN = 32  # a longer table of a game's own is only a CSV file
_LEGEND = (
    "Mutual information is in bits, out of the state's entropy. Positive listening is the share of "
    "guesses, or of the actions' range, that changes when another episode's signals are heard."
)


def analyze(
    agents: Any,
    out: PathLike,
    episodes: int = 1000,
    options: Mapping[str, Any] | None = None,
    env: str | None = None,
) -> dict[str, dict[str, Any]]:
    """Measure each team, write a report into `out`, and return the measures by team.

    `agents` is one team, a list, or a dict by name. Each is a run folder, a champion file, a
    pretrained name, a loaded team, "ID:TEAM" for a scripted team, any policy for the game `env`;
    or else a corpus file. `options` change the game's. Teams of one game meet in cross-play, and
    four or more signaling systems of one length are clustered.
    """
    named, options = _named(agents), fold_keys(options or {})
    if not named:
        raise UsageError("name at least one team or corpus to analyze")
    files = [name for name, agent in named.items() if is_corpus_file(agent)]
    players = {
        name: player(each, options, env) for name, each in named.items() if name not in files
    }
    corpora = {name: corpus_in(named[name], options, is_alone=not players) for name in files}
    with stoppable() as stop, _analysis_folder(Path(out)):
        found = {
            name: measure_corpus(corpora[name])
            if name in corpora
            else _measure(players[name], episodes)
            for name in named
        }
        report = _report(players, corpora, found, episodes)
        with stop.deferred():
            report.write(Path(out))
    return found


def _measure(team: Player, episodes: int) -> dict[str, Any]:
    return analysis.measure(team.env_id, team.policy, episodes, **team.options)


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


def _report(
    players: Mapping[str, Player],
    corpora: Mapping[str, Corpus],
    found: dict[str, dict[str, Any]],
    episodes: int,
) -> Report:
    report = Report("Analysis of communication")
    report.table(
        "measures", [{"team": name} | headline(each) for name, each in found.items()], _LEGEND
    )
    languages = {
        name: language_of(make_batch(each.env_id, 1, **each.options), each.policy)
        for name, each in players.items()
    }
    systems = {name: system for name, each in languages.items() if (system := each.system())}
    lengths = {signals.shape[1:] for signals, _ in systems.values()}
    if len(systems) >= _FEWEST_CLUSTERED and len(lengths) == 1:
        report.heading("Kinds of signals")
        add_clusters(report, list(systems), *map(list, zip(*systems.values(), strict=True)))
    _add_cross_play(report, players, found, episodes)
    for number, name in enumerate(found, 1):
        prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', Path(name).name)[:40]}"
        language = languages.get(name)
        if language and language.corpus:
            attach_corpus(report, prefix, language.corpus)
        if number <= MOST_DETAILED:
            report.heading(name)
            _add_details(report, prefix, name, found[name], language, corpora.get(name))
    report.attach(ANALYSIS, document("analysis", {"teams": found}))
    return report


def _add_cross_play(
    report: Report, players: Mapping[str, Player], found: dict[str, dict[str, Any]], episodes: int
) -> None:
    """For the teams that share the first one's game and options."""
    first = next(iter(players.values()), None)
    names = [
        name
        for name, each in players.items()
        if first and (each.env_id, each.options) == (first.env_id, first.options)
    ][:_MOST_CROSSED]
    if not first or len(names) < 2 or not lent_role(make_batch(first.env_id, 1, **first.options)):
        return
    policies = [players[name].policy for name in names]
    scores = analysis.cross_play(first.env_id, policies, episodes, **first.options)
    for name, row in zip(names, scores.tolist(), strict=True):
        found[name]["cross_play"] = dict(zip(names, row, strict=True))
    report.heading("Cross-play")
    report.figure(
        "cross-play",
        picture(lambda ax: analysis.plot_cross_play(scores, names, ax), (7, 5)),
        "The score when one team's speaker joins the rest of another team.",
    )
    report.data(
        "cross-play", [{"speaker from": name} | found[name]["cross_play"] for name in names]
    )


def _add_details(
    report: Report,
    prefix: str,
    name: str,
    found: dict[str, Any],
    language: Language | None,
    corpus: Corpus | None,
) -> None:
    if len(speakers := found.get("speakers", {})) > 1:
        rows = [{"speaker": role} | own for role, own in speakers.items()]
        report.table(f"{prefix}-speakers", rows)
    if "opponents" in found:
        report.table(f"{prefix}-opponents", opponent_rows(found), opponent_note(found))
    if "corpus" in found:
        add_corpus_table(report, prefix, found["corpus"])
    for each in _pictures(name, language, found) if language else corpus_pictures(corpus):  # type: ignore[arg-type]
        png = picture(each.draw, each.size, each.grid)
        report.figure(f"{prefix}-{each.name}", png, each.caption)
    for table, rows in (language.tables(found) if language else {}).items():
        if len(rows) <= _MOST_ROWS_SHOWN:
            report.table(f"{prefix}-{table}", rows, f"{table.capitalize()}.")
        else:
            report.data(f"{prefix}-{table}", rows)


def headline(found: dict[str, Any]) -> dict[str, Any]:
    name = found.get("score_name", "messages")
    scores = {key: found[key] for key in (name, f"held_out_{name}") if key in found}
    others = {f"{side}_return": own["mean"] for side, own in found.get("other_sides", {}).items()}
    return scores | others | found["measures"]


def _pictures(name: str, language: Language, found: dict[str, Any]) -> Iterator[Picture]:
    score_name, curve = found["score_name"], found.get("noise_curve")

    def draw_tests(axes: Any) -> None:
        analysis.plot_conditions(found["conditions"], score_name, axes[0] if curve else axes)
        if curve:
            analysis.plot_noise_curve(curve, axes[1])

    caption = (
        f"Scores on {found['episodes']:,} test episodes ({found['backend']}) with 95% intervals"
    )
    caption += ", and under channel noise." if curve else "."
    yield Picture(
        "interventions", caption, draw_tests, (10 if curve else 7, 3.4), (1, 1 + bool(curve))
    )
    if held_out := found.get("held_out"):
        chance = "" if held_out["chance"] is None else f" Chance is {held_out['chance']:.3g}."
        yield Picture(
            "held-out",
            f"Scores on what training never showed.{chance}",
            lambda ax: analysis.plot_conditions(held_out["conditions"], score_name, ax),
        )
    if language.corpus:
        yield from corpus_pictures(language.corpus)
    yield from language.pictures(found)
    if isinstance(language.policy, Team):
        if language.policy.networks:
            yield networks_picture(language.policy)
        if (Path(name) / HISTORY).exists():
            yield from history_pictures(read_history(Path(name)))
