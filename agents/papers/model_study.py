"""The study of Marocco and Nolfi, which Allen and Ballen set out to repeat."""

from pathlib import Path
from typing import Any

from agents.files import read_toml
from agents.runs.spec import merged
from agents.studies.cells import Cell
from agents.studies.jobs import Runner
from agents.studies.report import Report
from agents.studies.statistics import spread
from agents.team import load
from comm_envs import analysis

CONFIG = Path(__file__).with_name("marocco_nolfi.toml")
RUNS = 10
HEARING, DEAF = "Marocco and Nolfi, hearing", "Marocco and Nolfi, deaf"


def requests() -> dict[str, dict[str, Any]]:
    hearing = read_toml(CONFIG)
    return {HEARING: hearing, DEAF: merged(hearing, {"options.hearing_radius": 0})}


def describe(report: Report, runner: Runner, cells: dict[str, Cell]) -> None:
    report.heading("Marocco and Nolfi's setting")
    report.text(
        "The setting's figures are second-hand, from Allen and Ballen and from a thesis that "
        "replicates the study, and the speeds and the GA's aids are ours. About five signals are "
        "said to have evolved in the original, and we found no success rate for it."
    )
    results, signals = [], []
    for name in (HEARING, DEAF):
        rows = [row for row in cells[name].rows(runner) if not row["error"]]
        counts = []
        for row in rows if name == HEARING else ():
            team = load(runner.folder(row["run"]))
            found = analysis.measure(team.env_id, team, 100, **team.options)
            counts.append(found["measures"]["signals_that_matter"])
            signals += [{"seed": row["seed"]} | each for each in found["lexicon"]["signals"]]
        results.append(
            {
                "robots": name.rpartition(" ")[2],
                "runs": len(rows),
                "fitness": spread([row["test_score"] for row in rows], 3),
                "solved": spread([row["test_solved"] for row in rows]),
                "signals_that_matter": ", ".join(map(str, counts)) or None,
            }
        )
    report.table("model-study", results, "Champions on unseen layouts, with a count for each run.")
    caption = "What each hearing team says, and what it loses if that becomes its usual speech."
    report.table("model-study-signals", signals, caption)
