"""The pages and pictures of an analysis."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agents.files import document
from agents.players import Player
from agents.runs.folder import HISTORY, read_history
from agents.runs.pictures import history_pictures, networks_picture, picture
from agents.studies.analysis import Analysis
from agents.studies.clusters import add_clusters
from agents.studies.corpora import (
    add_corpus_table,
    attach_corpus,
)
from agents.studies.report import Report
from agents.studies.report_folder import ANALYSIS
from agents.team import Team
from comm_envs import analysis
from comm_envs.analysis.crossplay import lent_role
from comm_envs.analysis.language import Language, Picture, language_of
from comm_envs.analysis.symbol_plots import corpus_pictures
from comm_envs.evaluation.opponents import opponent_note
from comm_envs.evaluation.report import Evaluation
from comm_envs.registry import make_batch

MOST_DETAILED = 8  # teams that get a section of pictures
_FEWEST_CLUSTERED = 4
_MOST_CROSSED = 30
_MOST_ROWS_SHOWN = 32  # a longer table of a game's own is only a CSV file
_LEGEND = (
    "Mutual information is in bits, out of the state's entropy. Positive listening is the share of "
    "guesses, or of the actions' range, that changes when another episode's signals are heard."
)


def describe(report: Report, players: Mapping[str, Player], found: Analysis, episodes: int) -> None:
    """Also adds each team's `cross_play` to what was found."""
    report.table("measures", found._tables()["teams"], _LEGEND)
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
        if language and found[name].corpus:
            attach_corpus(report, prefix, found[name].corpus)
        if number <= MOST_DETAILED:
            report.heading(name)
            _add_details(report, prefix, name, found[name], language)
    report.attach(ANALYSIS, document("analysis", {"teams": found}))


def _add_cross_play(
    report: Report, players: Mapping[str, Player], found: Analysis, episodes: int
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
        f"The score when one team's speaker joins the rest of another team "
        f"({found[names[0]]['backend']}).",
    )
    report.data("cross-play", found._tables()["cross_play"])


def _add_details(
    report: Report,
    prefix: str,
    name: str,
    found: Evaluation,
    language: Language | None,
) -> None:
    tables = found._tables()
    if "speakers" in tables:
        report.table(f"{prefix}-speakers", tables["speakers"])
    if "opponents" in tables:
        report.table(f"{prefix}-opponents", tables["opponents"], opponent_note(found))
    if "corpus" in found:
        add_corpus_table(report, prefix, found["corpus"])
    for each in _pictures(name, language, found) if language else corpus_pictures(found.corpus):
        figure = picture(each.draw, each.size, each.grid)
        report.figure(f"{prefix}-{each.name}", figure, each.caption)
    for table, rows in (language.tables(found) if language else {}).items():
        if len(rows) <= _MOST_ROWS_SHOWN:
            report.table(f"{prefix}-{table}", rows, f"{table.capitalize()}.")
        else:
            report.data(f"{prefix}-{table}", rows)


def _pictures(name: str, language: Language, found: Evaluation) -> Iterator[Picture]:
    score_name, curve = found["score_name"], found.get("noise_curve")

    def draw_tests(axes: Any) -> None:
        analysis.plot_conditions(found, ax=axes[0] if curve else axes)
        if curve:
            analysis.plot_noise_curve(found, axes[1])

    caption = (
        f"Scores on {found['episodes']:,} test episodes ({found['backend']}) with 95% intervals"
    )
    caption += f", and under channel noise ({curve['backend'][0]})." if curve else "."
    yield Picture(
        "interventions", caption, draw_tests, (10 if curve else 7, 3.4), (1, 1 + bool(curve))
    )
    if held_out := found.get("held_out"):
        yield Picture(
            "held-out",
            f"Scores on what training never showed ({found['backend']}).",
            lambda ax: analysis.plot_conditions(held_out, f"held-out {score_name}", ax),
        )
    if found.corpus:
        yield from corpus_pictures(found.corpus)
    yield from language.pictures(found)
    if isinstance(language.policy, Team):
        if language.policy.networks:
            yield networks_picture(language.policy)
        if (Path(name) / HISTORY).exists():
            yield from history_pictures(read_history(Path(name)))
