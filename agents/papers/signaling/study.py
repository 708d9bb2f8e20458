"""Running the signaling study, and writing its report."""

from collections import Counter

from agents.papers.signaling import experiments, figures, paper, tables
from agents.papers.signaling.experiments import SETTINGS, Budget, usual_size
from agents.papers.signaling.results import Results, converged, generations, name
from agents.studies.cells import Cell
from agents.studies.clusters import add_clusters
from agents.studies.jobs import Runner
from agents.studies.report import Report
from agents.team import load
from comm_envs import analysis
from comm_envs.analysis.clustering import MIN_SAMPLES

TITLE = "A Signal-Centric Perspective on the Evolution of Symbolic Communication, reproduced"
_EXAMPLE = ("regression", "limited")
_APART = (
    "Means and standard deviations are over the runs that converged, and NA means that none did. "
    "The last column is the gap between the two means in standard errors of that gap."
)


def run(runner: Runner, quick: bool) -> list[Cell]:
    neat, cmaes = (
        (Budget(2, 40), Budget(1, 40)) if quick else (Budget(paper.RUNS, None), Budget(10, None))
    )
    series = [
        *experiments.paper_series(neat),
        *([cell] for cell in experiments.beyond_cells(cmaes)),
    ]
    return experiments.run_series(runner, series)


def describe(report: Report, runner: Runner, cells: list[Cell]) -> None:
    results = Results(runner, cells)
    report.text(
        "Lotito, Custode and Iacca (2021) co-evolve senders and receivers with NEAT. "
        "Every section but the last follows their protocol, with nothing tuned to match. A series "
        "of vocabulary sizes stops at the first in which no run converges."
    )
    _convergence(report, results)
    report.heading("Zero-shot")
    report.table("table-3", tables.zero_shot(results), f"Table 3: concepts right, of 10. {_APART}")
    report.heading("Noise")
    for number, trials in ((4, 1), (5, 3)):
        caption = f"Table {number}: percent right on 1,000 trials, trained on {trials} a concept."
        report.table(f"table-{number}", tables.noise(results, trials), f"{caption} {_APART}")
    report.heading("Referential game")
    report.table("referential", tables.referential(results), "Section 5.4.")
    unlimited = {name(s): results.runs("referential", s, objects=5) for s in SETTINGS[::2]}
    report.figure(
        "figure-5", figures.trends(unlimited), "Figure 5: best fitness so far, with 5 objects."
    )
    _constellations(report, results)
    _clusters(report, results)
    report.heading("Past the paper")
    report.text(
        "The same games, with a fixed CTRNN pair, a graded loss and CMA-ES at its defaults."
    )
    report.table(
        "cmaes-solved",
        tables.beyond_solved(results),
        "Runs with no test error, and concepts right out of 10 after training on 3.",
    )
    report.table(
        "cmaes-noise",
        tables.beyond_noise(results),
        f"Percent right on {tables.FRESH_TRIALS:,} fresh trials, over all runs, beside the better "
        "of the paper's Tables 4 and 5. The error ratio is ours over the paper's.",
    )


def _convergence(report: Report, results: Results) -> None:
    report.heading("Convergence")
    rows = tables.convergence(results)
    report.figure(
        "figure-2",
        figures.convergence(rows),
        "Figure 2. Generations count from 0, and a run that gave up counts as its whole budget.",
    )
    report.table(
        "convergence",
        rows,
        f"With the authors' data in the folder that {tables.REFERENCE_DATA} names, a last column "
        "tests whether we need more than twice their generations (Mann-Whitney, Holm-corrected).",
    )
    usual = {
        f"{name(s)}, {usual_size(s)} concepts": results.runs(
            "convergence", s, vocabulary_size=usual_size(s)
        )
        for s in SETTINGS
    }
    caption = "Figure 3: best fitness so far, as mean and standard deviation over the runs."
    report.figure("figure-3", figures.trends(usual), caption)


def _constellations(report: Report, results: Results) -> None:
    report.heading("Signals and constellations")
    examples = {
        "figures-1-and-6": (
            "Figures 1 and 6: without noise",
            results.runs("convergence", _EXAMPLE, vocabulary_size=5),
        ),
        "figure-7": (
            "Figure 7: sigma 0.1, 3 trials",
            results.runs("noise", _EXAMPLE, trials=3, noise=0.1),
        ),
    }
    for file, (caption, runs) in examples.items():
        if runs:
            by_length = sorted(zip(generations(runs), runs, strict=True))
            steps = figures.champions(by_length[len(runs) // 2][1])
            report.figure(
                file,
                figures.stages(steps[:-1][:3] + steps[-1:]),
                f"{caption}. Champions of the limited-regression run of median length.",
            )


def _clusters(report: Report, results: Results) -> None:
    found = [
        (f"{run.parent.name}/{run.name}", figures.signals_of(load(run)), name(setting))
        for setting in SETTINGS[:3]
        for run in converged(results.runs("convergence", setting, vocabulary_size=5))
    ]
    if len(found) < MIN_SAMPLES:
        return
    names, systems, groups = map(list, zip(*found, strict=True))
    report.heading("Clustering")
    report.text(
        f"Figures 8 and 9, on the {len(systems)} converged systems with 5 concepts. The paper does "
        "not say what it clusters; we take each system's last signal, scaled to [0, 1]."
    )
    shares = sorted(add_clusters(report, names, systems, groups).shares, reverse=True)
    report.table(
        "cluster-shares",
        [
            {
                "source": source,
                "clusters": len(each),
                "shares": ", ".join(f"{share:.0%}" for share in each),
            }
            for source, each in (("ours", shares), ("paper", paper.CLUSTER_SHARES))
        ],
    )
    dimensions = Counter(analysis.constellation(system).dimension for system in systems)
    report.table(
        "dimensions",
        [
            {"dimension": dimension, "systems": count}
            for dimension, count in sorted(dimensions.items())
        ],
        "The dimension of their constellations. The paper finds at most 2.",
    )
