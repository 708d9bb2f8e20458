"""Playing some steps in a batch of worlds, and running the networks over them again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.learner import Diverged
from agents.models.actor import Actor, ByField
from agents.models.policy import as_tensor
from agents.training.settings import TrainingSettings
from agents.training.speech import Hearing
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.batch import BatchEnv
from comm_envs.core.contract import Channel
from comm_envs.core.fields import Field
from comm_envs.core.policy import Policy, seed_policy
from comm_envs.core.seeds import Purpose, episode_seeds

_NOTHING = torch.zeros(0)


@dataclass
class Moment:
    """One step. Every tensor has the worlds first."""

    observations: dict[str, Tensor]
    routes: ByField
    is_first: Tensor
    states: Tensor
    picked: ByField = field(default_factory=dict)
    rewards: dict[str, Tensor] = field(default_factory=dict)
    is_last: Tensor = _NOTHING
    """Where the episode ended, with nothing more to earn."""
    is_cut: Tensor = _NOTHING
    """Where it was only cut short."""
    is_graded: Tensor = _NOTHING
    answers: ByField = field(default_factory=dict)

    def of_worlds(self, worlds: slice) -> "Moment":
        def part(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: each[worlds] for key, each in value.items()}
            return value[worlds]

        return Moment(*(part(getattr(self, each.name)) for each in fields(self)))


class Players(NamedTuple):
    """The networks that learn, and the helps that they get."""

    actors: Mapping[str, Actor]
    channels: list[Channel]
    """Those that gradients cross."""
    guesses: Mapping[str, Field]
    """The fields that learn from right answers, by path."""


class Unroll:
    """A team's networks from step to step, with the outputs that the losses need."""

    def __init__(
        self, players: Players, memories: Mapping[str, Tensor], remembers: bool = False
    ) -> None:
        self._actors, self._channels, guesses = players
        self._unspoken_guesses = guesses.keys() - {speech.path for speech, _ in self._channels}
        self._remembers = remembers
        self.memories = dict(memories)
        self.outputs: list[ByField] = []
        self.remembered: list[dict[str, Tensor]] = []
        """If it `remembers`, the memories that each step began with."""
        self._previous: Moment | None = None

    def step(self, moment: Moment) -> ByField:
        observations = dict(moment.observations)
        if self._previous and not self._previous.answers:
            for path in self._unspoken_guesses:
                del self.outputs[-1][path]  # which frees most of a wide guess's memory
        if self._previous and torch.is_grad_enabled():
            for speech, heard in self._channels:
                head, path = self._actors[speech.role].heads[speech.path], speech.path
                spoken = head.spoken(self.outputs[-1][path], self._previous.picked[path])
                observations[heard.role] = Hearing.apply(
                    observations[heard.role], spoken, moment.routes[heard.path], heard.features
                )
        if moment.is_first.numpy().any():
            goes_on = (~moment.is_first[:, None, None]).float()
            self.memories = {role: memory * goes_on for role, memory in self.memories.items()}
        if self._remembers:
            self.remembered.append(dict(self.memories))
        outputs: ByField = {}
        for role, actor in self._actors.items():
            own, self.memories[role] = actor(observations[role], self.memories[role])
            outputs |= own
        self.outputs.append(outputs)
        self._previous = moment
        return outputs


class Segment(NamedTuple):
    memories: dict[str, Tensor]
    """At its start."""
    moments: list[Moment]
    after: Moment
    """What is observed next."""

    def of_worlds(self, worlds: slice) -> "Segment":
        return Segment(
            {role: memory[worlds] for role, memory in self.memories.items()},
            [moment.of_worlds(worlds) for moment in self.moments],
            self.after.of_worlds(worlds),
        )


class Arena:
    """A batch in which the actors explore. `opponent` plays any other roles.

    If whole episodes fit into a segment, each segment begins afresh. Longer ones go on from one
    segment to the next, and the first is cut at a random step, so that every segment holds all
    stages of an episode.
    """

    def __init__(
        self,
        env: BatchEnv,
        players: Players,
        settings: TrainingSettings,
        seed: int,
        opponent: Policy | None = None,
        could_go_on: bool = False,
    ) -> None:
        self._env, self._players, self._could_go_on = env, players, could_go_on
        self._actors, self._channels, self._guesses = players
        self._settings, self._seed, self._opponent = settings, seed, opponent
        self._segments = 0
        self._generator = torch.Generator().manual_seed(seed)
        worlds, longest = env.num_worlds, env.config.episode_steps
        self._is_episodic = longest is not None and longest <= settings.segment
        self._until_cut = np.full(worlds, -1)
        if longest and not self._is_episodic:
            self._until_cut = np.random.default_rng(seed).integers(1, longest + 1, worlds)
        self._memories = {role: actor.blank_memory(worlds) for role, actor in self._actors.items()}
        self._is_first = np.ones(worlds, np.bool_)
        if opponent:
            seed_policy(opponent, seed)

    def play(self) -> tuple[Segment, Unroll]:
        if self._is_episodic or not self._segments:
            repeats, worlds = self._settings.repeats, self._env.num_worlds
            seeds = episode_seeds(Purpose.TRAINING, worlds // repeats, self._seed, self._segments)
            self._begin(np.ones(worlds, np.bool_), seeds.repeat(repeats))
        self._segments += 1
        remembers = self._settings.repeats == 1 and not self._settings.central_critic
        unroll, moments = Unroll(self._players, self._memories, remembers), []
        for _ in range(self._settings.segment):
            moments.append(moment := self._observe())
            self._act(moment, unroll.step(moment))
            self._settle(moment)
        segment = Segment(self._memories, moments, self._observe())
        self._memories = {role: memory.detach() for role, memory in unroll.memories.items()}
        return segment, unroll

    def _observe(self) -> Moment:
        env, routes = self._env, {}
        declared = env.channel_routes() if self._channels else {}
        for _, heard in self._channels:
            shape = (env.num_worlds, env.roles[heard.role].count, 1)
            speakers = np.array(declared.get(heard.path, np.zeros(shape)), np.int64, order="C")
            speakers[self._is_first] = -1
            routes[heard.path] = torch.from_numpy(speakers)
        return Moment(
            {role: as_tensor(env.observations[role]) for role in self._actors},
            routes,
            torch.from_numpy(self._is_first),
            as_tensor(env.state()) if self._settings.reads_states else _NOTHING,
        )

    def _act(self, moment: Moment, outputs: ByField) -> None:
        env, actions = self._env, {}
        for role, actor in self._actors.items():
            for path, head in actor.heads.items():
                is_guess, own = path in self._guesses, outputs[path]
                moment.picked[path] = (
                    head.best(own) if is_guess else head.sample(own, self._generator)
                )
            actions[role] = actor.action(moment.picked)
            if not np.isfinite(actions[role]).all():
                raise Diverged(f"the {role}'s action is not finite")
        if self._opponent:
            others = {role: seen for role, seen in env.observe().items() if role not in actions}
            actions = dict(self._opponent.act(others)) | actions
        env.step(actions)

    def _settle(self, moment: Moment) -> None:
        env, finished = self._env, self._env.finished
        moment.rewards = {role: as_tensor(env.agent_rewards[role]) for role in self._actors}
        self._until_cut -= 1
        is_over = finished | (self._until_cut == 0)
        is_last = env.terminated.copy() if self._could_go_on and not self._is_episodic else finished
        moment.is_last, moment.is_cut = map(torch.from_numpy, (is_last, is_over & ~is_last))
        if self._guesses and finished.any():
            answers: dict[str, Array] = env.right_answers()
            moment.is_graded = torch.from_numpy(finished)
            moment.answers = {
                path: torch.from_numpy(np.array(answers[path])) for path in self._guesses
            }
        self._until_cut[is_over] = -1
        self._begin(is_over)

    def _begin(self, mask: Mask, seeds: Array | None = None) -> None:
        self._is_first = mask
        if mask.any():
            self._env.reset(seeds, mask)
            if self._opponent:
                self._opponent.reset(mask)
