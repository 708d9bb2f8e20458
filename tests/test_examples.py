"""Every example runs, at a tiny budget, and already does better than chance or standing still."""

import runpy
from pathlib import Path

import pytest

import agents
from comm_envs import registry

EXAMPLES = Path(__file__).parents[1] / "examples"
# The library that each needs, its budget, and the score that it must pass.
BUDGETS = {
    "digits": (None, 500, 0.85),
    "eavesdropper": ("torch", 12, 0.3),
    "new_game": (None, 40, 0.8),
    "own_policy": (None, 30, 0.6),
    "own_neat": (None, 15, 0.58),
    "outside_evolver": ("cma", 20, 0.58),
    "ppo_receiver": ("stable_baselines3", 100_000, 0.35),
    "ppo_navigation": ("stable_baselines3", 700_000, 0.55),
    "torchrl_pair": ("torchrl", 12, 0.35),
}


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.py")))
def test_example(name, tmp_path, monkeypatch):
    library, budget, least = BUDGETS[name]
    if library:
        pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_GAMES", dict(registry._GAMES))
    assert runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](budget) > least


def test_the_example_sweep(tmp_path):
    result = agents.sweep(EXAMPLES / "sweep.toml", tmp_path, jobs=1)
    assert len(result.rows) == 30
    assert sum(row["solved"] for row in result.rows) >= 25
