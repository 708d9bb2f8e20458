"""The jamming study in docs/results.md: python benchmarks/jamming.py OUT

Pairs learn against jammers, in quiet, or under Gaussian noise of the jammer's power, and all are
then attacked in the default game. Finished pairs in OUT are kept.
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import agents
from comm_envs.games.jamming.attack import breaking_budgets
from comm_envs.games.jamming.language import plot_budgets

GAME = "JammedSignalGame-v0"
CONFIG = agents.make_task(GAME).config
CHANNELS = {
    "against jammers": {},
    "in quiet": {"jam_budget": 0},
    "under noise": {"jam_budget": 0, "noise": CONFIG.jam_budget / np.sqrt(CONFIG.window - 1)},
}
LEARNERS = {"trained": "ppo", "evolved": "cmaes"}
FIRST_SEEDS = {"trained": 10, "evolved": 20}  # tuning used others


def attacked(algorithm: str, options: dict[str, float], seed: int) -> dict[str, object]:
    run = agents.Run({"env": GAME, "algorithm": algorithm, "seed": seed, "options": options})
    while not run.finished:
        run.step()
    team = run.team().with_options(**CONFIG.as_dict())
    report = team.evaluate(conditions=[])
    return {
        "worst": report["accuracy"],
        "own": report["opponents"]["its own"]["score"]["mean"],
        "breaking": breaking_budgets(CONFIG, team, CONFIG.pool.trained).tolist(),
    }


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    figure = Figure((10, 3.6), layout="constrained")
    for ax, (how, algorithm) in zip(figure.subplots(1, 2), LEARNERS.items(), strict=True):
        curves = {}
        for channel, options in CHANNELS.items():
            runs = []
            for seed in range(FIRST_SEEDS[how], FIRST_SEEDS[how] + (5 if options else 10)):
                if not (path := out / f"{how} {channel} {seed}.json").exists():
                    path.write_text(json.dumps(attacked(algorithm, options, seed)))
                runs.append(json.loads(path.read_text()))
            curves[channel] = np.array([run["breaking"] for run in runs])
            figures = {name: [run[name] for run in runs] for name in ("worst", "own")}
            for name, values in (figures | {"breaking": curves[channel].min(1)}).items():
                print(f"{how} {channel}, {name}: {np.median(values):.2f} of {np.round(values, 2)}")
        plot_budgets(curves, CONFIG, ax).set_title(how)
    figure.axes[0].get_legend().remove()
    figure.savefig(out / "jamming.png", dpi=100)


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main(Path(sys.argv[1]))
