"""Remakes pretrained teams: `python -m agents.pretrained.recipes [NAME...]`.

The runs go under runs/pretrained, where finished ones are reused.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path

from agents.team import PRETRAINED, load

_SETTINGS = product(("regression", "classification"), ("unlimited", "limited"))
_ES = (
    "--algorithm es --tune hidden=16 --tune success_bonus=0.04 --tune half_life=600 "
    "--tune validate_every=100 --tune validation_trials=16384"
)
# The GA finds a protocol, and the evolution strategy grows the network and refines it.
_BEST = (
    "--generations 3400 --tune tryouts=12",
    _ES,
    f"{_ES} --generations 1500 --tune population=512 --tune sigma=0.2 --tune learning_rate=0.04",
)

# The second stage has larger batches, looks further ahead, and lets the exploring noise shrink.
_PPO = (
    "--generations 12 --tune updates=1000 --tune worlds=192 --tune hidden=48 --tune warm_up=8 "
    "--tune validation_episodes=4096",
    "--generations 10 --tune updates=500 --tune worlds=384 --tune entropy=0 --tune discount=0.98 "
    "--tune gae=0.85 --tune learning_rate=0.0015 --tune validation_episodes=4096",
)

# The arguments of `comm-envs` for each stage. A stage starts from the one before it.
RECIPES = {
    **{
        f"signal-{decoding}-{amplitude}": [
            f"evolve SignalGame-v0 --algorithm cmaes --set decoding={decoding} "
            f"--set amplitude={amplitude}"
        ]
        for decoding, amplitude in _SETTINGS
    },
    "referential": ["evolve ReferentialGame-v0 --algorithm cmaes"],
    "dialogue": ["train DialogueGame-v0"],
    "jammed": ["train JammedSignalGame-v0"],
    "navigation-ga": ["evolve PioneerNavigation-v0 --generations 2400 --tune tryouts=6"],
    "navigation-neat": ["evolve PioneerNavigation-v0 --algorithm neat"],
    "navigation-best": [f"evolve PioneerNavigation-v0 {stage}" for stage in _BEST],
    "navigation-deaf": [
        f"evolve PioneerNavigation-v0 --set hearing_radius=0 {stage}" for stage in _BEST
    ],
    "navigation-beacon": [
        f"evolve PioneerNavigation-v0 --set beacon=true {stage}" for stage in _BEST
    ],
    "navigation-ppo": [f"train PioneerNavigation-v0 {stage}" for stage in _PPO],
    "navigation-ppo-deaf": [
        f"train PioneerNavigation-v0 --set hearing_radius=0 {stage}" for stage in _PPO
    ],
}


def remake(name: str) -> None:
    work, commands, start = Path("runs/pretrained"), [], ""
    work.mkdir(parents=True, exist_ok=True)
    for stage, arguments in enumerate(RECIPES[name], 1):
        folder = f"{name}-{stage}"
        commands.append(f"comm-envs {arguments}{start} --out {folder}")
        command = f"comm-envs resume {folder}" if (work / folder).exists() else commands[-1]
        subprocess.run(command.split(), cwd=work, check=True)
        start = f" --tune start_from={folder}"
    team = load(work / folder)
    team.origin["command"] = " && ".join(commands)
    team.save(PRETRAINED / f"{name}.json")
    named = "".join(path.read_text() for path in PRETRAINED.glob("*.json"))
    for weights in PRETRAINED.glob("*.safetensors"):
        if weights.name not in named:
            weights.unlink()


if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        remake(name)
