"""The networks of one search, and the losses that train them."""

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from agents.learner import Diverged
from agents.models.policy import (
    TrainedPolicy,
    arrays_of,
    load_arrays,
    new_actors,
    one_thread,
    seeded,
)
from agents.task import Task
from agents.training.channels import open_channels
from agents.training.critic import Critic, advantages, less_the_others
from agents.training.optimizers import Optimizers
from agents.training.segments import Arena, Players, Segment, Unroll
from agents.training.settings import TrainingSettings
from comm_envs.core.arrays import Array
from comm_envs.core.policy import Policy

_CLIP = 0.2
_CALM = 0.85  # the share of the entropy bonus that an episode loses by being understood
_REUSED_BYTES = 30 << 20

_Errors = dict[str, dict[int, Tensor]]
"""By side and step, each world's loss on the guesses that ended its episode there."""


class _Estimates(NamedTuple):
    """What a role's present networks make of a segment, as [steps, worlds, agents]."""

    log_probs: Tensor
    entropies: Tensor
    values: Tensor
    """One step more."""


class _Targets(NamedTuple):
    """What a role learns from. It is fixed when a segment is played."""

    log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class Trainer:
    def __init__(
        self, task: Task, settings: TrainingSettings, seed: int, opponent: Policy | None
    ) -> None:
        self._task, self._settings, self._opponent = task, settings, opponent
        self._channels = open_channels(task) if settings.speech_gradients else []
        self._guesses = {field.path: field for field in task.guesses if settings.answers}
        self.actors = actors = new_actors(task, settings.design, seed, settings.start_from)
        self._players = Players(actors, self._channels, self._guesses)
        self._sampled = {
            role: paths
            for role, actor in actors.items()
            if (paths := [path for path in actor.heads if path not in self._guesses])
        }
        with seeded(seed + 1):
            self._critics = critics = {
                role: Critic(task, role, actors[role], settings.central_critic)
                for role in self._sampled
                if settings.repeats == 1
            }
        self._modules: dict[str, nn.Module] = {f"actor.{role}": actors[role] for role in actors}
        self._modules |= {f"critic.{role}": critics[role] for role in critics}
        sides = [
            ([actors[role] for role in roles], [critics[role] for role in roles if role in critics])
            for roles in task.contract.sides.values()
            if roles[0] in actors
        ]
        self._optimizers = Optimizers(sides, settings)

    @one_thread()
    def train(self, config: Any, age: int, seed: int) -> None:
        """One generation in the game with these options, after `age` earlier ones."""
        settings = self._settings
        # Once it has seen a block this large freed, glibc keeps each update's memory for the next.
        torch.empty(_REUSED_BYTES, dtype=torch.uint8)
        env, opponent = self._task.game(config, settings.worlds), copy.deepcopy(self._opponent)
        arena = Arena(env, self._players, settings, seed, opponent, self._task.preset.could_go_on)
        for update in range(settings.updates):
            self._update(arena, max(0.0, 1 - (age + update / settings.updates) / settings.anneal))
        weights = nn.ModuleList(self._modules.values()).parameters()
        if not all(each.isfinite().all() for each in weights):
            raise Diverged("a weight is not finite")

    def _update(self, arena: Arena, share_left: float) -> None:
        """With one minibatch, the first epoch learns from the very pass that played."""
        settings = self._settings
        is_whole = settings.minibatches == 1
        with torch.set_grad_enabled(is_whole):
            segment, unroll = arena.play()
            views = {role: critic.views(segment, unroll) for role, critic in self._critics.items()}
            errors, estimates = (
                self._errors(segment, unroll),
                self._estimates(segment, unroll, views),
            )
        targets = {
            role: self._targets(role, segment, own, errors) for role, own in estimates.items()
        }
        if is_whole:
            self._descend(errors, estimates, targets, share_left)
        ends = [
            settings.worlds * part // settings.minibatches
            for part in range(settings.minibatches + 1)
        ]
        for _ in range(settings.epochs - is_whole):
            for worlds in map(slice, ends, ends[1:]):
                part = segment.of_worlds(worlds)
                unroll = Unroll(self._players, part.memories)
                for moment in part.moments:
                    unroll.step(moment)
                self._descend(
                    self._errors(part, unroll),
                    self._estimates(part, unroll, {r: own[:, worlds] for r, own in views.items()}),
                    {r: _Targets(*(each[:, worlds] for each in own)) for r, own in targets.items()},
                    share_left,
                )

    def _errors(self, segment: Segment, unroll: Unroll) -> _Errors:
        errors: _Errors = {}
        for step, moment in enumerate(segment.moments):
            for path, answers in moment.answers.items():
                field, outputs = self._guesses[path], unroll.outputs[step][path]
                right = answers.reshape(len(outputs), -1, field.size)
                loss = self.actors[field.role].heads[path].loss(outputs, right)
                own = errors.setdefault(self._side(field.role), {})
                own[step] = loss.mean(1) * moment.is_graded + own.get(step, 0)
        return errors

    def _estimates(
        self, segment: Segment, unroll: Unroll, views: Mapping[str, Tensor]
    ) -> dict[str, _Estimates]:
        estimates = {}
        for role, paths in self._sampled.items():
            by_field = [
                self.actors[role]
                .heads[path]
                .log_prob_and_entropy(
                    torch.stack([outputs[path] for outputs in unroll.outputs]),
                    torch.stack([moment.picked[path] for moment in segment.moments]),
                )
                for path in paths
            ]
            log_probs, entropies = (
                torch.stack(each).sum(0) for each in zip(*by_field, strict=True)
            )
            values = torch.zeros(len(log_probs) + 1, *log_probs.shape[1:])
            if role in views:
                values = self._critics[role](views[role])
            estimates[role] = _Estimates(log_probs, entropies, values)
        return estimates

    @torch.no_grad()
    def _targets(
        self, role: str, segment: Segment, estimates: _Estimates, errors: _Errors
    ) -> _Targets:
        settings, moments = self._settings, segment.moments
        rewards = torch.stack([moment.rewards[role] for moment in moments])
        if not self._channels:  # or the errors reach the speaker already, and with far less noise
            for step, error in errors.get(self._side(role), {}).items():
                rewards[step] -= error[:, None]
        for side in sorted(errors.keys() - {self._side(role)}) if settings.secrecy else ():
            for step, error in errors[side].items():
                rewards[step] += settings.secrecy * error[:, None]
        is_last = torch.stack([moment.is_last for moment in moments])
        is_cut = torch.stack([moment.is_cut for moment in moments])
        gae = settings.gae if role in self._critics else 1.0
        gains = advantages(rewards, estimates.values, is_last, is_cut, settings.discount, gae)
        returns = gains + estimates.values[:-1]
        if role in self._critics:
            self._critics[role].note(returns)
        else:
            gains = less_the_others(returns, settings.repeats)
        # Beside a cross-entropy, the noise of a team that is nearly right must not be magnified.
        spread = gains.std(correction=0).clamp(min=1.0 if self._guesses else 1e-8)
        return _Targets(estimates.log_probs.detach(), (gains - gains.mean()) / spread, returns)

    def _descend(
        self,
        errors: _Errors,
        estimates: Mapping[str, _Estimates],
        targets: Mapping[str, _Targets],
        share_left: float,
    ) -> None:
        """Each loss is a sum over steps, and a mean over worlds and agents."""
        losses = [error.mean() for own in errors.values() for error in own.values()]
        for role, own in estimates.items():
            played, gains, returns = targets[role]
            ratio = (own.log_probs - played).exp()
            gained = torch.minimum(ratio * gains, ratio.clamp(1 - _CLIP, 1 + _CLIP) * gains)
            bonus = self._settings.entropy * share_left * own.entropies
            if missed := list(errors.get(self._side(role), {}).values()):
                # Or two meanings that share a message would keep it: no other is understood yet.
                understood = (-torch.stack(missed).sum(0)).exp().detach()[:, None]
                bonus = bonus * (1 - _CALM * understood)
            loss = -gained - bonus
            if role in self._critics:
                loss = (
                    loss + ((own.values[:-1] - returns) / self._critics[role].units()[1]).square()
                )
            losses.append(loss.sum(0).mean())
        if losses:
            self._optimizers.descend(torch.stack(losses).sum(), share_left)

    def _side(self, role: str) -> str:
        return self._task.contract.roles[role].side

    def policy(self) -> TrainedPolicy:
        return TrainedPolicy(self.actors)

    def weights(self) -> dict[str, Array]:
        """All that the team needs to play."""
        return arrays_of(self.actors)

    def arrays(self) -> dict[str, Array]:
        """All that training needs to go on."""
        return arrays_of(self._modules) | self._optimizers.arrays()

    def restore(self, arrays: Mapping[str, Array]) -> None:
        moments = {key: own for key, own in arrays.items() if key.startswith("optimizer.")}
        load_arrays(self._modules, {key: arrays[key] for key in arrays.keys() - moments.keys()})
        self._optimizers.restore(moments)
