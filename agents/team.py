"""Evolved teams: playing them, saving them and loading them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.files import (
    PathLike,
    blaming,
    document,
    read_versioned,
    write_atomically,
    write_attachments,
)
from agents.networks.network import Network
from agents.task import make_task
from comm_envs.core.attachments import with_attachments
from comm_envs.core.options import Options, fold_keys
from comm_envs.core.policy import DictPolicy
from comm_envs.errors import UsageError, nearest
from comm_envs.evaluation.scores import evaluate
from comm_envs.registry import game_class

CHAMPION = "champion.json"
PRETRAINED = Path(__file__).parent / "pretrained"


class _ChampionFile(Options):
    env: str
    options: dict[str, Any]
    origin: dict[str, Any]
    networks: dict[str, Network]


class Team(DictPolicy):
    """One network for each role of a game. `policy` is its batched form."""

    def __init__(
        self,
        env_id: str,
        networks: Mapping[str, Network],
        options: Mapping[str, Any] | None = None,
        origin: Mapping[str, Any] | None = None,
    ) -> None:
        task = make_task(env_id, **(options or {}))
        self.env_id, self.networks = env_id, dict(networks)
        self.options: dict[str, Any] = task.config.as_dict()
        self.origin = dict(origin or {})
        """How it was made."""
        if self.networks.keys() != task.wirings.keys():
            raise UsageError(f"this game needs networks for: {', '.join(task.wirings)}")
        super().__init__(task.policy_of(self.networks), task.config)

    def with_options(self, /, **changes: Any) -> "Team":
        """The same networks, in a game with other options."""
        changes = fold_keys(changes)
        kept = game_class(self.env_id).Config.without_idle(self.options | changes)
        return Team(self.env_id, self.networks, kept | changes, self.origin)

    def evaluate(
        self,
        episodes: int = 1000,
        seed: int = 0,
        conditions: list[str] | None = None,
        **changes: Any,
    ) -> dict[str, Any]:
        """`comm_envs.evaluate` in this team's own game, with any `changes` to its options."""
        team = self.with_options(**changes) if changes else self
        return evaluate(self.env_id, team, episodes, seed, conditions, **team.options)

    def as_json(self) -> str:
        content = _ChampionFile(
            env=self.env_id, options=self.options, origin=self.origin, networks=self.networks
        )
        return document("champion", content.as_dict())

    def save(self, path: PathLike) -> None:
        """Write a champion file and, beside it, any table of objects that its game has."""
        write_attachments(Path(path).parent, self.options)
        write_atomically(Path(path), self.as_json())


def pretrained_names() -> list[str]:
    return sorted(path.stem for path in PRETRAINED.glob("*.json"))


def load(agent: PathLike) -> Team:
    """A team from a run folder, a champion file or a pretrained name."""
    if not isinstance(agent, str | os.PathLike):
        raise UsageError(f"expected a path or a pretrained name, not a {type(agent).__name__}")
    path = Path(agent)
    if (path / CHAMPION).exists() or (path.is_dir() and agent not in pretrained_names()):
        if (path / "runs").is_dir() and not (path / CHAMPION).exists():
            raise UsageError(f"{path} is not a run folder; a sweep's are {path}/runs/*/*")
        path /= CHAMPION
    elif not path.is_file():
        if agent not in pretrained_names():
            match = nearest(agent, pretrained_names())
            hint = f"did you mean {match!r}?" if match else "`comm-envs list` shows the names"
            raise UsageError(f"{agent} is no run folder, champion file or pretrained team; {hint}")
        path = PRETRAINED / f"{agent}.json"
    content, version = read_versioned(path, "champion")
    with blaming(path):
        saved = _ChampionFile.parse(content, "field")
        options, networks = (
            game_class(saved.env).Config.without_idle(with_attachments(saved.options, path.parent)),
            saved.networks,
        )
        if version < 3:
            roles = make_task(saved.env, **options).contract.roles
            networks = {
                name: _without_padding(network, roles[name].choices) if name in roles else network
                for name, network in networks.items()
            }
        return Team(saved.env, networks, options, saved.origin)


def _without_padding(network: Network, choices: tuple[int, ...]) -> Network:
    """Formats 1 and 2 gave every choice as many outputs as the largest. The spare ones hide."""
    most = max(choices)
    if most == min(choices) or network.outputs != most * len(choices):
        return network
    real = [group * most + each for group, count in enumerate(choices) for each in range(count)]
    order = real + sorted(set(range(network.outputs)) - set(real))
    keys = {old: new for new, old in enumerate(order)}
    return network.replace(outputs=len(real), **network.renumbered(keys))
