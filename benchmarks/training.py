"""The studies of `train` in docs/results.md: python benchmarks/training.py OUT [STUDY...]

Each is a sweep into a folder under OUT, where finished runs are kept.
"""

import json
import sys
from pathlib import Path

import numpy as np

import agents
import comm_envs

LARGE = {"attributes": 2, "values": 100, "alphabet": 100, "message_length": 3}
RARE = [pair for value in range(2, 100) for pair in ([0, value], [value, 0])]
ZIPF = {"attributes": 1, "values": 1000, "prior": "zipf", "held_out": 0}
ZIPF |= {"alphabet": 40, "message_length": 30, "stop_symbol": True}
LIMITED = {"decoding": "classification", "amplitude": "limited"}
ATTRIBUTE, SIGNAL, NAVIGATION = "AttributeGame-v0", "SignalGame-v0", "PioneerNavigation-v0"

STUDIES = {  # the game, the number of seeds, options and settings
    "attributes": (ATTRIBUTE, 10, LARGE, {}),
    "attributes-gru": (ATTRIBUTE, 2, LARGE, {"model": "gru"}),
    "attributes-without-speech-gradients": (ATTRIBUTE, 3, LARGE, {"speech_gradients": False}),
    "attributes-without-central-critic": (ATTRIBUTE, 3, LARGE, {"central_critic": False}),
    "rare-value": (ATTRIBUTE, 10, LARGE | {"held_out": RARE}, {}),
    "zipf": (ATTRIBUTE, 5, ZIPF | {"length_cost": 0.05}, {}),
    "zipf-without-cost": (ATTRIBUTE, 1, ZIPF, {}),
    "noise-0.5": (SIGNAL, 10, LIMITED | {"noise": 0.5}, {}),
    "noise-1": (SIGNAL, 10, LIMITED | {"noise": 1.0}, {}),
    "dialogue": ("DialogueGame-v0", 10, {}, {}),
    "robots": (NAVIGATION, 10, {}, {}),
    "robots-without-speech-gradients": (NAVIGATION, 3, {}, {"speech_gradients": False}),
    "robots-without-central-critic": (NAVIGATION, 3, {}, {"central_critic": False}),
}
FIRST_SEED = 10  # tuning used others
QUICK_EPISODES = 20_000  # for the games of one message; robots keep their run's own test


def figures(folder: Path) -> dict[str, float]:
    team, test = agents.load(folder), json.loads((folder / "summary.json").read_text())["test"]
    if team.env_id == NAVIGATION:
        lost = test["conditions"]["deafened"]["loss"]["mean"]
        return {"fitness": test["fitness"], "solved": test["solved"], "lost when deafened": lost}
    test = team.evaluate(QUICK_EPISODES, conditions=[])
    found = {name: test[name] for name in ("accuracy", "held_out_accuracy") if name in test}
    if team.options.get("stop_symbol"):
        env = comm_envs.make_batch(team.env_id, QUICK_EPISODES, **team.options)
        comm_envs.rollout(env, team, seed=0)
        found["mean length"] = env.lengths.mean()
    return found


def study(name: str, out: Path, jobs: int | None = None) -> None:
    env, seeds, options, settings = STUDIES[name]
    plan = {
        "env": env,
        "seeds": list(range(FIRST_SEED, FIRST_SEED + seeds)),
        "options": options,
        "settings": settings,
    }
    rows = agents.sweep(plan | {"algorithm": "ppo"}, out / name, jobs).rows
    runs = [figures(out / name / "runs" / row["run"]) for row in rows]
    seconds = json.loads((out / name / "timing.json").read_text())["cpu_seconds"] / seeds
    print(f"{name}: {seeds} seeds, {seconds:.0f} s a run")
    for figure in runs[0]:
        values = np.array([run[figure] for run in runs])
        print(f"  {figure}: median {np.median(values):.3f} of {values.round(3)}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:] or STUDIES:
        study(name, Path(sys.argv[1]))
