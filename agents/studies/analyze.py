"""The analysis of saved teams, as one report."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from agents.files import PathLike, document, has_content, owning
from agents.runs import pictures
from agents.runs.folder import HISTORY, read_history
from agents.runs.pictures import picture
from agents.studies.report import Report
from agents.studies.report_folder import ANALYSIS, report_files
from agents.studies.stopping import stoppable
from agents.team import Team, load
from comm_envs import analysis
from comm_envs.analysis.clustering import MIN_SAMPLES
from comm_envs.core.batch import Array
from comm_envs.errors import UsageError

MOST_DETAILED = 8  # teams that get a section of pictures


def analyze(
    agents: Sequence[PathLike] | PathLike,
    out: PathLike,
    episodes: int = 1000,
    options: Mapping[str, Any] | None = None,
) -> dict[str, dict[str, Any]]:
    """Measure each team, write a report into `out`, and return the measures by team.

    Four or more signaling systems with signals of one length are also clustered.
    """
    if isinstance(agents, str | os.PathLike):
        agents = [agents]
    teams = {str(agent): load(agent).with_options(**options or {}) for agent in agents}
    if not teams:
        raise UsageError("name at least one team to analyze")
    with stoppable() as stop, _analysis_folder(Path(out)):
        found = {
            name: analysis.measure(team.env_id, team, episodes, **team.options)
            for name, team in teams.items()
        }
        report = _report(teams, found)
        with stop.deferred():
            report.write(Path(out))
    return found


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


def _report(teams: Mapping[str, Team], found: dict[str, dict[str, Any]]) -> Report:
    report = Report("Analysis of communication")
    report.attach(ANALYSIS, document("analysis", {"teams": found}))
    report.table(
        "measures", [{"team": name} | headline(each) for name, each in found.items()], _LEGEND
    )
    signals = {
        name: analysis.concept_signals(team.env_id, team, **team.options)
        for name, team in teams.items()
        if "dimension" in found[name]["measures"]
    }
    if len(signals) >= MIN_SAMPLES and len({each.shape[1:] for each in signals.values()}) == 1:
        settings = ["{decoding}, {amplitude}".format(**teams[name].options) for name in signals]
        report.heading("Kinds of signals")
        add_clusters(report, list(signals), list(signals.values()), settings)
    for number, (name, team) in enumerate(list(teams.items())[:MOST_DETAILED], 1):
        prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', Path(name).name)[:40]}"
        _add_team(report, name, prefix, team, found[name], signals.get(name))
    return report


_LEGEND = (
    "Mutual information is in bits, out of the state's entropy. Positive listening is the share of "
    "guesses, or of the wheels' range, that changes when another episode's signals are heard."
)


def headline(found: dict[str, Any]) -> dict[str, Any]:
    name = found["score_name"]
    scores = {key: found[key] for key in (name, f"held_out_{name}") if key in found}
    return scores | found["measures"]


def add_clusters(report: Report, names: list[str], systems: list[Array], groups: list[str]) -> Any:
    waveforms = analysis.system_waveforms(systems)
    clusters, points = analysis.cluster(waveforms), analysis.tsne_map(waveforms)
    report.figure(
        "clusters",
        picture(lambda ax: analysis.plot_clusters(points, clusters.labels, groups, ax), (8, 4.6)),
        "t-SNE map of each system's last signal, scaled to [0, 1]. Colors are OPTICS clusters; "
        "gray is noise.",
    )
    count = len(clusters.central)

    def draw_central(axes: Any) -> None:
        for label, ax in enumerate(axes):
            if label >= count:
                ax.set_axis_off()
                continue
            analysis.plot_signals(waveforms[clusters.central[label], None], ax, legend=False)
            ax.set(title=f"cluster {label}: {clusters.shares[label]:.0%}", ylabel="")

    if count:
        rows = -(-count // 4)
        report.figure(
            "central-signals",
            picture(draw_central, (10, 2.4 * rows), (rows, 4)),
            "Each cluster's central signal, and its share once noise has joined in.",
        )
    columns = zip(names, groups, clusters.labels.tolist(), clusters.nearest.tolist(), strict=True)
    report.data(
        "clusters",
        [
            dict(zip(("system", "setting", "cluster", "nearest"), row, strict=True))
            for row in columns
        ],
    )
    return clusters


def _add_team(
    report: Report, name: str, prefix: str, team: Team, found: dict[str, Any], signals: Array | None
) -> None:
    def add(kind: str, png: bytes, caption: str) -> None:
        report.figure(f"{prefix}-{kind}", png, caption)

    def draw_tests(axes: Any) -> None:
        analysis.plot_conditions(found["conditions"], found["score_name"], axes[0])
        if "noise_curve" in found:
            analysis.plot_noise_curve(found["noise_curve"], axes[1])

    report.heading(name)
    add(
        "interventions",
        picture(draw_tests, (10, 3.4), (1, 2)),
        f"Scores on {found['episodes']:,} test episodes ({found['backend']}) with 95% intervals, "
        "and under channel noise.",
    )
    if held_out := found.get("held_out"):
        add(
            "held-out",
            picture(
                lambda ax: analysis.plot_conditions(held_out["conditions"], found["score_name"], ax)
            ),
            f"Scores on what training never showed. Chance is {held_out['chance']:.3g}.",
        )
    if signals is not None:
        points = analysis.constellation(signals).points
        add("signals", pictures.signals_picture(team), "Each concept's signal.")
        add(
            "constellation",
            picture(lambda ax: analysis.plot_constellation(points, ax)),
            f"The constellation, of dimension {np.shape(points)[1]}.",
        )
    if lexicon := found.get("lexicon"):
        add(
            "lexicon",
            picture(lambda axes: _draw_lexicon(lexicon, axes), (10, 6.4), (2, 2)),
            "What is said in each situation, and what a listener does on hearing one level.",
        )
        for table, rows in lexicon.items():
            report.data(f"{prefix}-{table}", rows)
    add("networks", pictures.networks_picture(team), "Blue excites and red inhibits.")
    if (Path(name) / HISTORY).exists():
        add("fitness", pictures.fitness_picture(read_history(Path(name))), "Fitness by generation.")


def _draw_lexicon(lexicon: dict[str, Any], axes: Any) -> None:
    analysis.plot_speech(lexicon["says"], axes[0]).set_title("speaker")
    panels = (("speed", "on a target"), ("turn", "searching"), ("speed", "searching"))
    for ax, (quantity, listener) in zip(axes[1:], panels, strict=True):
        analysis.plot_responses(lexicon["responses"], quantity, listener, ax)
        ax.set_title(f"listener {listener}")
