"""Evolved and trained teams: playing them, saving them and loading them."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agents.files import (
    PathLike,
    blaming,
    document,
    read_versioned,
    write_atomically,
    write_attachments,
)
from agents.models.registry import Design, require_torch
from agents.networks.network import Network
from agents.task import Task, make_task
from comm_envs.core.attachments import Attachment, with_attachments
from comm_envs.core.options import Options, fold_keys
from comm_envs.core.policy import DictPolicy, Policy
from comm_envs.core.tables import Tabular
from comm_envs.errors import UsageError, nearest
from comm_envs.evaluation.opponents import FRESH_OPPONENTS
from comm_envs.evaluation.report import Evaluation
from comm_envs.evaluation.scores import evaluate
from comm_envs.registry import game_class

if TYPE_CHECKING:
    from comm_envs.rendering.watch import Video

CHAMPION = "champion.json"
PRETRAINED = Path(__file__).parent / "pretrained"


class _TeamFile(Options):
    env: str
    options: dict[str, Any]
    origin: dict[str, Any]


class _ChampionFile(_TeamFile):
    networks: dict[str, Network]


class _TrainedFile(_TeamFile):
    design: Design
    weights: str


class Team(Tabular, DictPolicy):
    """One network for each role of a game. It acts on PettingZoo's dicts, as a `DictPolicy`.

    Its tables are `roles` and `options`. A notebook shows it with a video.

    Args:
        env_id: The game's id.
        networks: A `Network` for each role, by the role's name.
        options: The game's options.
        origin: A note of how it was made.

    Attributes:
        policy: Its batched form.
    """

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
        super().__init__(self._policy_for(task), task.config)

    def _policy_for(self, task: Task) -> Policy:
        if self.networks.keys() != task.wirings.keys():
            raise UsageError(f"this game needs networks for: {', '.join(task.wirings)}")
        return task.policy_of(self.networks)

    def _in_game(self, options: Mapping[str, Any]) -> "Team":
        return Team(self.env_id, self.networks, options, self.origin)

    def with_options(self, /, **changes: Any) -> "Team":
        """Give the same networks in a game with other options.

        Args:
            **changes: The options to change.
        """
        changes = fold_keys(changes)
        kept = game_class(self.env_id).Config.without_idle(self.options | changes)
        return self._in_game(kept | changes)

    def evaluate(
        self,
        episodes: int = 1000,
        seed: int = 0,
        conditions: list[str] | None = None,
        fresh_opponents: int = FRESH_OPPONENTS,
        **changes: Any,
    ) -> Evaluation:
        """Score the team in its own game, as `comm_envs.evaluate` does.

        Args:
            episodes: Test episodes for each condition.
            seed: Picks the episodes.
            conditions: The names of the interventions to play. The default is all that can act.
            fresh_opponents: In a game with sides, how many opponents learn against the frozen team.
            **changes: Changes to the game's options.
        """
        team = self.with_options(**changes) if changes else self
        return evaluate(
            self.env_id,
            team,
            episodes,
            seed,
            conditions,
            fresh_opponents=fresh_opponents,
            **team.options,
        )

    def video(self, episodes: int | None = None, seed: int = 0) -> "Video":
        """Film the team in its own game, for a notebook.

        Args:
            episodes: How many episodes to show. The default is one, or up to 10 concepts.
            seed: Picks the episodes.
        """
        from comm_envs.rendering.watch import video

        return video(self.env_id, self, episodes, seed, **self.options)

    def _headline(self) -> str:
        maker = f", made by {self.origin['algorithm']}" if "algorithm" in self.origin else ""
        return f"{self.env_id}{maker}"

    def _tables(self) -> dict[str, Any]:
        roles = [
            {"role": name, "agents": role.count, "inputs": role.observation_size} | self._size(name)
            for name, role in self.roles.items()
        ]
        return {"roles": roles, "options": lambda: [self.options]}

    def _size(self, role: str) -> dict[str, Any]:
        network = self.networks[role]
        return {"neurons": len(network.neurons), "connections": len(network.connections)}

    def _repr_html_(self) -> str:
        return super()._repr_html_() + self.video()._repr_html_()

    def as_json(self) -> str:
        content = _ChampionFile(
            env=self.env_id, options=self.options, origin=self.origin, networks=self.networks
        )
        return document("champion", content.as_dict())

    def files(self, name: str) -> dict[str, str | Attachment]:
        """The champion file of that name, after the files that it needs beside the game's."""
        return {name: self.as_json()}

    def save(self, path: PathLike) -> None:
        """Write a champion file and, beside it, any weights and table of objects that it needs.

        Args:
            path: The file.
        """
        path = Path(path)
        write_attachments(path.parent, self.options)
        for name, content in self.files(path.name).items():
            write_atomically(path.parent / name, content)


class TrainedTeam(Team):
    """A PyTorch network for each role, as `policy.actors` has them. `networks` is empty."""

    def __init__(
        self,
        env_id: str,
        design: Mapping[str, Any],
        weights: Attachment,
        options: Mapping[str, Any] | None = None,
        origin: Mapping[str, Any] | None = None,
    ) -> None:
        self.design, self.weights = Design.parse(design, "field"), weights
        super().__init__(env_id, {}, options, origin)

    def _policy_for(self, task: Task) -> Policy:
        require_torch()
        from agents.models.policy import TrainedPolicy

        return TrainedPolicy.of(task, self.design, self.weights.arrays)

    def _in_game(self, options: Mapping[str, Any]) -> "TrainedTeam":
        return TrainedTeam(self.env_id, self.design.as_dict(), self.weights, options, self.origin)

    def _size(self, role: str) -> dict[str, Any]:
        return {"model": self.design.model, "hidden": self.design.hidden}

    def as_json(self) -> str:
        content = {"env": self.env_id, "options": self.options, "origin": self.origin}
        saved = _TrainedFile(**content, design=self.design, weights=str(self.weights))  # type: ignore[arg-type]
        return document("champion", saved.as_dict())

    def files(self, name: str) -> dict[str, str | Attachment]:
        return {self.weights: self.weights} | super().files(name)

    def save(self, path: PathLike) -> None:
        """The weights get a name of their own, since a run deletes those that it has outgrown."""
        saved = copy.copy(self)
        saved.weights = Attachment.of_weights("weights", self.weights.arrays)
        Team.save(saved, path)


def pretrained_names() -> list[str]:
    """List the names of the pretrained teams."""
    return sorted(path.stem for path in PRETRAINED.glob("*.json"))


def load(agent: PathLike) -> Team:
    """Load a `Team`.

    Args:
        agent: A run folder, a champion file or a pretrained team's name.
    """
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
        kind = _TrainedFile if "weights" in content else _ChampionFile
        saved: Any = kind.parse(content, "field")
        options = with_attachments(saved.options, path.parent)
        options = game_class(saved.env).Config.without_idle(options)
        if kind is _TrainedFile:
            weights = with_attachments(saved.weights, path.parent)
            if not isinstance(weights, Attachment):
                raise UsageError("weights must name a file beside this one, as a run wrote it")
            return TrainedTeam(saved.env, saved.design.as_dict(), weights, options, saved.origin)
        networks = saved.networks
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
