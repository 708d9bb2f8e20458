"""The experiments of the two papers, and the demo that is taken from the first."""

from typing import Any

PAPERS = {"signaling": "agents.papers.signaling.study", "navigation": "agents.papers.navigation"}
DEMO: dict[str, Any] = {"env": "SignalGame-v0", "changes": ["amplitude=limited"]}
DEMO_TITLE = "A sender and a receiver evolve signals in [0, 1] for five concepts."
