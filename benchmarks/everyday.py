"""What a user waits for, beside an earlier commit. Run it on an idle machine.

    python benchmarks/everyday.py [COMMIT]

The two versions take turns. Their kernels are compiled beforehand, except for the first demo.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = ["-c", "from agents.cli.main import main; main()"]
# Each command, and how often it is timed.
TIMED = {
    "list": 5,
    "evolve SignalGame-v0 --set nois=1": 5,
    "evolve PioneerNavigation-v0 --tune sigmaa=1": 5,
    "analyze navigation-best --set nois=1": 5,
    "evaluate navigation-best --set nois=1": 5,
    "demo": 3,
    "evaluate navigation-best": 1,
    "analyze navigation-best": 1,
}
# A robot's step among 256 over its step among four, at one density and on one thread.
CROWD = """
import comm_envs, ours
comm_envs.set_threads(1)
game = "PioneerNavigation-v0"
many = ours.batch(game, 64, n_robots=256, n_targets={}, arena_size=56) * 256
print(ours.batch(game, 1024) * 4 / many)
"""


def run(source: Path, arguments: list[str], cache: Path) -> tuple[float, bytes]:
    paths = os.pathsep.join(map(str, (source, source / "benchmarks")))
    environment = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(cache)}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True
        )
        seconds = time.perf_counter() - started
    if done.returncode and not done.stderr.startswith(b"error: unknown"):
        sys.exit(done.stderr.decode())
    return seconds, done.stdout


def show(name: str, turns: list[list[float]]) -> None:
    before, now = map(statistics.median, zip(*turns, strict=True))
    print(f"| {name} | {before:.3g} | {now:.3g} | {before / now:.1f}x |", flush=True)


def main(commit: str = "33ba9bc") -> None:
    with tempfile.TemporaryDirectory() as folder:
        earlier, cache = Path(folder, "earlier"), Path(folder, "cache")
        earlier.mkdir()
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        sources = earlier, ROOT
        print(f"| Seconds | {commit} | Now | Gain |\n|---|---|---|---|")
        for source in sources:  # so that Python has its bytecode
            run(source, [*COMMAND, "list"], cache)
        show("`demo`, the first time", [[run(s, [*COMMAND, "demo"], cache)[0] for s in sources]])
        for source in sources:
            run(source, [*COMMAND, "analyze", "navigation-best", "--episodes", "20"], cache)
        for typed, turns in TIMED.items():
            arguments = [*COMMAND, *typed.split()]
            show(
                f"`{typed}`", [[run(s, arguments, cache)[0] for s in sources] for _ in range(turns)]
            )
        for targets in (2, 128):
            script = ["-c", CROWD.format(targets)]
            costs = [[float(run(s, script, cache)[1]) for s in sources] for _ in range(3)]
            show(f"The relative cost of a robot among 256, with {targets} targets", costs)


if __name__ == "__main__":
    main(*sys.argv[1:])
