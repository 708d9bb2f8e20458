"""Remakes pretrained teams: `python -m agents.pretrained.recipes [NAME...]`.

The runs go under runs/pretrained, where finished ones are reused.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path

from agents.team import PRETRAINED, load

_SETTINGS = product(("regression", "classification"), ("unlimited", "limited"))

# The arguments of `comm-envs evolve` for each stage. A stage starts from the one before it.
RECIPES = {
    **{
        f"signal-{decoding}-{amplitude}": [
            f"SignalGame-v0 --algorithm cmaes --set decoding={decoding} --set amplitude={amplitude}"
        ]
        for decoding, amplitude in _SETTINGS
    },
    "referential": ["ReferentialGame-v0 --algorithm cmaes"],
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
