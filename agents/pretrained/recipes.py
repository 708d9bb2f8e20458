"""Remakes pretrained teams: `python -m agents.pretrained.recipes [NAME...]`.

The runs go under runs/pretrained, where finished ones are reused.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path

from agents.team import PRETRAINED, load

_SETTINGS = product(("regression", "classification"), ("unlimited", "limited"))
# The GA's large, sparse mutations find a protocol, and the evolution strategy refines it.
_BEST = (
    "--seed 104 --generations 400 --tune hidden=6 --tune trials=32 --tune mutation_rate=0.025 "
    "--tune half_life=none --tune hush_rate=0 --tune success_bonus=0.1",
    "--algorithm es --tune hidden=12 --tune success_bonus=0.08 --tune validate_every=50",
)

# The arguments of `comm-envs evolve` for each stage. A stage starts from the one before it.
RECIPES = {
    **{
        f"signal-{decoding}-{amplitude}": [
            f"SignalGame-v0 --algorithm cmaes --set decoding={decoding} --set amplitude={amplitude}"
        ]
        for decoding, amplitude in _SETTINGS
    },
    "referential": ["ReferentialGame-v0 --algorithm cmaes"],
    "navigation-ga": ["PioneerNavigation-v0"],
    "navigation-neat": ["PioneerNavigation-v0 --algorithm neat"],
    "navigation-best": [f"PioneerNavigation-v0 {stage}" for stage in _BEST],
    "navigation-deaf": [f"PioneerNavigation-v0 --set hearing_radius=0 {stage}" for stage in _BEST],
    "navigation-beacon": [f"PioneerNavigation-v0 --set beacon=true {stage}" for stage in _BEST],
}


def remake(name: str) -> None:
    work, commands, start = Path("runs/pretrained"), [], ""
    work.mkdir(parents=True, exist_ok=True)
    for stage, arguments in enumerate(RECIPES[name], 1):
        folder = f"{name}-{stage}"
        commands.append(f"comm-envs evolve {arguments}{start} --out {folder}")
        command = f"comm-envs resume {folder}" if (work / folder).exists() else commands[-1]
        subprocess.run(command.split(), cwd=work, check=True)
        start = f" --tune start_from={folder}"
    team = load(work / folder)
    team.origin["command"] = " && ".join(commands)
    team.save(PRETRAINED / f"{name}.json")


if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        remake(name)
