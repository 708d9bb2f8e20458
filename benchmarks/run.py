"""Times this package beside its peers, and prints Markdown tables. Run it on an idle machine.

    python benchmarks/run.py [SECTION...]

A peer that is not installed is left out. PEER_PYTHON_JAXMARL (or _VMAS, _MPE2, _EGG) may name
another Python that has it.
"""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ours
import plain
from threadpoolctl import threadpool_limits
from timing import per_second, random_corpus

import agents
import comm_envs

SIGNAL, REFERENTIAL, NAVIGATION = "SignalGame-v0", "ReferentialGame-v0", "PioneerNavigation-v0"
ATTRIBUTE, DIALOGUE, JAMMED = "AttributeGame-v0", "DialogueGame-v0", "JammedSignalGame-v0"
CROWD = {"n_robots": 40, "n_targets": 10, "arena_size": 22}
CLASSIFICATION = {"decoding": "classification", "amplitude": "limited"}
COMMAND = [sys.executable, "-c", "from agents.cli.main import main; main()"]

_TURNS = 5
Rows = Iterator[tuple[Any, ...]]


def peer(name: str) -> dict[str, float]:
    python = os.environ.get(f"PEER_PYTHON_{name.partition('_')[0].upper()}", sys.executable)
    done = subprocess.run(
        [python, Path(__file__).with_name("peers.py"), name], capture_output=True, text=True
    )
    if done.returncode:
        print(f"{name} is left out: {done.stderr.splitlines()[-1]}", file=sys.stderr)
        return {}
    return json.loads(done.stdout.splitlines()[-1])


def on_one_thread(measure: Callable[[], Any]) -> Any:
    before = comm_envs.set_threads(1)
    try:
        return measure()
    finally:
        comm_envs.set_threads(before)


def comparisons() -> Rows:
    yield "Ours", "Per second", "Beside", "Per second", "Ratio"
    mpe2, vmas, jaxmarl, loop = peer("mpe2"), peer("vmas"), peer("jaxmarl"), plain.pymunk_steps()
    robots = max(ours.vector(NAVIGATION, worlds, seat="all") for worlds in (4096, 16384, 65536))
    signals = max(ours.vector(SIGNAL, worlds, seat="all") for worlds in (4096, 16384, 65536))
    ga, neat = (ours.evolution(NAVIGATION, 50, 10, algorithm=name)[1] for name in ("ga", "neat"))
    pairs = on_one_thread(lambda: ours.evolution(SIGNAL, 100, 200, options=CLASSIFICATION)[0])
    lone_ga = on_one_thread(lambda: ours.evolution(NAVIGATION, 50, 10)[1])
    large, corpus = (NAVIGATION, 65536), random_corpus(10_000)
    for name, rate, rival, theirs in (
        (
            "Signaling, Parallel env",
            ours.parallel(SIGNAL),
            "mpe2 simple_speaker_listener",
            mpe2.get("speaker_listener"),
        ),
        (
            "Signaling, vector env",
            signals,
            "VMAS simple_speaker_listener",
            vmas.get("speaker_listener"),
        ),
        (
            "Navigation, Parallel env on pymunk",
            ours.parallel(NAVIGATION),
            "mpe2 simple_spread",
            mpe2.get("spread"),
        ),
        ("Navigation, vector env", robots, "JaxMARL simple_spread", jaxmarl.get("spread")),
        ("Navigation, vector env", robots, "VMAS navigation", vmas.get("navigation")),
        (
            "Co-evolution generations, one thread",
            pairs,
            "loop over pairs with neat.ctrnn",
            plain.neat_generations(CLASSIFICATION),
        ),
        (
            "Topographic similarity of 10,000 messages, pairs",
            per_second(
                lambda: comm_envs.analysis.topographic_similarity(*corpus), 10_000 * 9999 / 2
            ),
            "EGG",
            peer("egg").get("pairs"),
        ),
        ("GA evolution", ga, "pymunk loop with Python rays", loop),
        ("NEAT evolution", neat, "our GA", ga),
        ("GA evolution", ga, "the same on one thread", lone_ga),
        (
            "Navigation batch of 65,536",
            ours.batch(*large),
            "the same on one thread",
            on_one_thread(lambda: ours.batch(*large)),
        ),
    ):
        if theirs:
            yield name, rate, rival, theirs, f"{rate / theirs:,.{2 if rate < 3 * theirs else 1}f}x"


def language_games() -> Rows:
    yield "Ours", "Per second", "Beside", "Per second", "Ratio"
    single, batched = (peer(name).get("speaker_listener") for name in ("mpe2", "vmas"))
    for game in (ATTRIBUTE, DIALOGUE, JAMMED):
        batch = max(ours.batch(game, worlds) for worlds in (1024, 4096))
        for name, rate, rival, theirs in (
            ("Parallel env", ours.parallel(game), "mpe2", single),
            ("batch", batch, "VMAS", batched),
        ):
            if theirs:
                yield f"{game}, {name}", rate, rival, theirs, f"{rate / theirs:.1f}x"


def training() -> Rows:
    yield "On one core", "Ours", "Beside", "Theirs", "Ratio"
    if not importlib.util.find_spec("torch"):
        return
    turns = []
    for _ in range(_TURNS):  # the machine's own speed drifts by a fifth within minutes
        if theirs := peer("sb3").get("steps"):
            turns.append((on_one_thread(lambda: ours.training(NAVIGATION)), theirs))
    if turns:
        rate, theirs = map(statistics.median, zip(*turns, strict=True))
        yield "Robot steps a second", rate, "RecurrentPPO", theirs, f"{rate / theirs:.2f}x"
    large = {"attributes": 2, "values": 100, "alphabet": 100, "message_length": 3}
    seconds = statistics.median(
        ours.seconds_to_generalize(ATTRIBUTE, seed, **large) for seed in range(3)
    )
    if egg := peer("egg_training"):
        rival = "EGG" if egg["score"] >= 0.9 else f"EGG, stopped at {egg['score']:.0%}"
        ratio = f"{egg['seconds'] / seconds:.1f}x"
        yield "Seconds to 90% held out, 2 x 100 values", seconds, rival, egg["seconds"], ratio


def interfaces() -> Rows:
    games = {
        "Signaling": (SIGNAL, {}),
        "Referential": (REFERENTIAL, {}),
        "100 concepts, window 100": (SIGNAL, {"vocabulary_size": 100, "window": 100, "noise": 0.1}),
        "Attributes": (ATTRIBUTE, {}),
        "Navigation": (NAVIGATION, {}),
        "40 robots": (NAVIGATION, CROWD | {"max_cycles": 50}),
    }
    yield "World steps a second", *games
    for name, measure in {
        "Parallel": ours.parallel,
        "AEC": ours.aec,
        "Gymnasium": ours.single,
    }.items():
        yield name, *(measure(game, **options) for game, options in games.values())
    for name, many in {
        "Vector": ours.vector,
        "Stable-Baselines3": ours.sb3,
        "Batch": ours.batch,
    }.items():
        for worlds in (1, 8, 64, 4096) if name == "Vector" else (1, 64, 4096):
            yield (
                f"{name}, {worlds:,}",
                *(many(game, worlds, **options) for game, options in games.values()),
            )
    for worlds in (1, 8):
        rates = (
            ours.vector(game, worlds, vectorization_mode="sync", **options)
            for game, options in games.values()
        )
        yield f"Gymnasium's loop over envs, {worlds}", *rates
    yield "Frames drawn", *(ours.frames(game, **options) for game, options in games.values())


def evolvers() -> Rows:
    large = {"population": 1000}
    cases = {
        "Signaling": (SIGNAL, {"options": CLASSIFICATION}),
        "100 concepts": (SIGNAL, {"options": {"vocabulary_size": 100, "window": 100}}),
        "Signaling, population 1,000": (SIGNAL, {"settings": large}),
        "Navigation": (NAVIGATION, {}),
        "Navigation, population 1,000": (NAVIGATION, {"settings": large}),
    }
    yield "Generations a second", *cases
    for algorithm in ("neat", "ga", "es", "cmaes"):
        yield (
            algorithm,
            *(
                ours.evolution(game, algorithm=algorithm, **request)[0]
                for game, request in cases.values()
            ),
        )
    big = {"algorithm": "neat", "settings": {"neat": {"num_hidden": 50}}}
    yield (
        "neat, 50 hidden neurons",
        ours.evolution(SIGNAL, **big)[0],
        None,
        None,
        ours.evolution(NAVIGATION, **big)[0],
        None,
    )


def tools() -> Rows:
    yield "Seconds", "signal-regression-limited", "referential", "navigation-best"
    teams = [
        agents.load(name)
        for name in ("signal-regression-limited", "referential", "navigation-best")
    ]

    def seconds(work: Callable[[Any], object]) -> list[float]:
        return [1 / per_second(lambda team=team: work(team)) for team in teams]

    yield "One condition, 1,000 episodes", *seconds(lambda team: team.evaluate(conditions=[]))
    yield (
        "Analysis, 100 episodes",
        *seconds(lambda team: comm_envs.analysis.measure(team.env_id, team, 100, **team.options)),
    )


def start_up() -> Rows:
    yield "Start-up", "Seconds"
    with tempfile.TemporaryDirectory() as folder:
        fresh = os.environ | {"NUMBA_CACHE_DIR": folder}

        def seconds(command: list[str], repeats: int) -> float:
            times = []
            for _ in range(repeats):
                started = time.perf_counter()
                subprocess.run(command, cwd=folder, env=fresh, capture_output=True, check=True)
                times.append(time.perf_counter() - started)
            return statistics.median(times)

        script = (
            "import gymnasium, pettingzoo, time; t = time.perf_counter(); import comm_envs\n"
            "print(time.perf_counter() - t)"
        )
        yield (
            "`import comm_envs`, after gymnasium and pettingzoo",
            float(subprocess.check_output([sys.executable, "-c", script])),
        )
        yield "`comm-envs --help`", seconds([*COMMAND, "--help"], 5)


def scaling() -> Rows:
    yield "Job, in a process of its own", "Seconds", "Peak MB"
    batch = "comm_envs.rollout(comm_envs.make_batch('PioneerNavigation-v0', {}), 'protocol')"
    run = (
        "request = dict(env={!r}, generations={}, options={}, settings={})\n"
        "run = agents.Run(agents.make_spec(request))\n"
        "while not run.finished: run.step()"
    )
    unsolvable = CLASSIFICATION | {"vocabulary_size": 8}
    jobs = {f"An episode in {n:,} navigation worlds": batch.format(n) for n in (10_000, 100_000)}
    jobs |= {
        f"{n:,} generations of co-evolution": run.format(SIGNAL, n, unsolvable, {})
        for n in (1000, 10_000)
    }
    jobs |= {
        f"10 GA generations of {n:,}": run.format(NAVIGATION, 10, {}, {"population": n})
        for n in (100, 1000)
    }
    rows = "import numpy; rows = numpy.random.default_rng(0).integers(20, size=({}, 13))\n"
    jobs |= {
        f"Topographic similarity of {n:,} messages": rows.format(n)
        + "comm_envs.analysis.topographic_similarity(rows[:, :3], rows[:, 3:])"
        for n in (10_000, 1_000_000)
    }
    jobs["Starting a game of a million objects"] = (
        f"comm_envs.make_batch({ATTRIBUTE!r}, 1000, attributes=6, values=10).reset()"
    )
    jobs["Starting a game on a table of 100,000 x 512"] = (
        "import numpy; table = numpy.random.default_rng(0).random((100_000, 512), 'f')\n"
        f"comm_envs.make_batch({REFERENTIAL!r}, 1000, objects=table, shuffle=True).reset()"
    )
    for name, job in jobs.items():
        script = (
            f"import agents, comm_envs, time\nagents.Run\nt = time.perf_counter()\n{job}\n"
            "status = open('/proc/self/status').read()\n"
            "print(time.perf_counter() - t, status.split('VmHWM:')[1].split()[0])"
        )
        seconds, kilobytes = map(
            float, subprocess.check_output([sys.executable, "-c", script]).split()
        )
        yield name, seconds, kilobytes / 1024


def shown(value: Any) -> str:
    if not isinstance(value, float):
        return value or ""
    scale, unit = (1e6, " M") if value >= 999_500 else (1e3, " k") if value >= 999.5 else (1, "")
    return f"{value / scale:.3g}{unit}"


if __name__ == "__main__":
    sections = {
        each.__name__: each
        for each in (
            comparisons,
            language_games,
            training,
            interfaces,
            evolvers,
            tools,
            start_up,
            scaling,
        )
    }
    with threadpool_limits(1, "blas"):
        for section in sys.argv[1:] or sections:
            for number, row in enumerate(sections[section]()):
                print("|", " | ".join(map(shown, row)), "|", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")
            print()
