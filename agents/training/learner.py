"""One generation of PPO: train, validate, choose the champion, and move on among the tryouts."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from agents.learner import Diverged, Learner, Plan, beside_opponent, opponent_plan
from agents.models.registry import require_torch
from agents.task import Task
from agents.team import Team, TrainedTeam
from agents.training import planning
from agents.training.measures import language_measures, measure_names
from agents.training.settings import HELPS, TrainingSettings
from comm_envs.core.arrays import Array
from comm_envs.core.attachments import Attachment
from comm_envs.core.policy import MixedPolicy, Policy
from comm_envs.core.seeds import Purpose
from comm_envs.evaluation.episodes import play_like
from comm_envs.evaluation.interventions import conditions_of
from comm_envs.evaluation.opponents import scripted_opponents, with_opponent

if TYPE_CHECKING:
    from agents.training.trainer import Trainer

_SIZES = ("model", "hidden", "bumps", "worlds", "segment", "discount")
"""The settings that a fresh opponent shares with the run, so that it fits wherever that does."""


class Champion(NamedTuple):
    """The best team so far, with the figures that it was chosen on."""

    weights: Attachment
    generation: int
    fitness: float
    solved: float


class Tryout(NamedTuple):
    """A search between two generations."""

    arrays: dict[str, Array]
    age: int
    fitness: float


class Training(Learner):
    """Recurrent PPO, with a central critic and gradients through speech."""

    libraries = ("torch",)
    make_plan = staticmethod(planning.make_plan)
    idle_settings = staticmethod(planning.idle_settings)

    def __init__(
        self, task: Task, algorithm: str, plan: Plan, seed: int, against: Policy | None = None
    ) -> None:
        super().__init__(task, algorithm, plan, seed, against)
        require_torch()
        self.settings = TrainingSettings.parse(plan.settings)
        self._measures = measure_names(task.sample) if against is None else ()
        fitnesses = ("present_fitness", "deafened_fitness", "champion_fitness")
        self.columns = (*fitnesses, "restarts", "world_steps", *self._measures)
        self._has_rivals = against is None and len(task.contract.sides) > 1
        self.champion: Champion | None = None
        self._restarts, self._is_chosen = 0, self.settings.tryouts == 1
        self._present: Tryout | None = None
        self._best: Tryout | None = None
        """Of the tryouts that have ended."""
        self._trainer = self._trainer_for(None)

    def _trainer_for(self, tryout: Tryout | None) -> "Trainer":
        from agents.training.trainer import Trainer

        trainer = Trainer(self.task, self.settings, self._seed(0, self._restarts), self.against)
        if tryout:
            trainer.restore(tryout.arrays)
        return trainer

    def _seed(self, *context: int) -> int:
        return np.random.SeedSequence((self.seed, *context)).generate_state(1).item()

    def step(self, generation: int) -> Sequence[float]:
        task, settings = self.task, self.settings
        age, config = self._present.age if self._present else 0, task.config
        if age < settings.warm_up:
            config = config.replace(**task.preset.warm_up_options(age / settings.warm_up))
        try:
            self._trainer.train(config, age, self._seed(1, generation))
        except Diverged as cause:
            self._trainer = self._trainer_for(self._present)
            raise Diverged(
                f"training diverged in generation {generation}: {cause}. Try a lower "
                "learning_rate, and check that the game's observations and rewards are finite"
            ) from None
        policy = self._with_opponent(self._trainer.policy())
        fitness, solved = self._worst_of([policy, *self._with_scripted(policy)])
        deafen = conditions_of(task.sample).get("deafened") if self.against is None else None
        deafened = self._validate(deafen(task.sample, policy))[0] if deafen else math.nan
        measures = language_measures(task.sample, policy) if self._measures else []
        # Scores against opponents of different ages cannot be compared, so the latest team leads.
        if self.champion is None or fitness >= self.champion.fitness or self._has_rivals:
            self._crown(generation, fitness, solved)
        restarts, self._present = self._restarts, Tryout(self._trainer.arrays(), age + 1, fitness)
        if not self._is_chosen and age + 1 == settings.tryout_length:
            self._end_tryout(generation, policy, self._present, solved)
        assert self.champion
        steps = (generation + 1) * settings.updates * settings.segment * settings.worlds
        return fitness, deafened, self.champion.fitness, restarts, steps, *measures

    def _with_opponent(self, policy: Policy) -> Policy:
        if self.against is None:
            return policy
        return MixedPolicy(self.against, dict.fromkeys(self.task.wirings, policy))

    def _crown(self, generation: int, fitness: float, solved: float) -> None:
        weights = Attachment.of_weights("champion", self._trainer.weights())
        self.champion = Champion(weights, generation, fitness, solved)

    def _with_scripted(self, policy: Policy) -> list[Policy]:
        game = self.task.sample
        opponents = scripted_opponents(game).values() if self._has_rivals else ()
        return [with_opponent(game, policy, opponent) for opponent in opponents]

    def _with_fresh(self, policy: Policy, generation: int) -> Policy:
        seed, sizes = self._seed(2, generation), {key: self.plan.settings[key] for key in _SIZES}
        for side in list(self.task.contract.sides)[1:]:
            task = self.task.for_side(side)
            plan = opponent_plan(Training, task, self.algorithm, sizes)
            policy = beside_opponent(Training(task, self.algorithm, plan, seed, policy))
        return policy

    def _worst_of(self, policies: Sequence[Policy]) -> tuple[float, float]:
        return min(map(self._validate, policies))

    def _validate(self, policy: Policy) -> tuple[float, float]:
        task, episodes = self.task, self.settings.validation_episodes
        outcome = play_like(
            task.sample, policy, episodes, self.seed, side=task.side, purpose=Purpose.VALIDATION
        )
        return float(task.preset.fitness(outcome, None).mean()), float(outcome.success.mean())

    def _end_tryout(self, generation: int, policy: Policy, ended: Tryout, solved: float) -> None:
        if self._has_rivals:
            fresh = self._validate(self._with_fresh(policy, generation))
            fitness, solved = min(fresh, (ended.fitness, solved))
            ended = ended._replace(fitness=fitness)
        if self._best is None or ended.fitness > self._best.fitness:
            self._best = ended
        is_enough = solved == 1 and self.task.preset.ends_when_flawless
        if is_enough or self._restarts + 1 == self.settings.tryouts:
            self._present, self._best, self._is_chosen = self._best, None, True
        else:
            self._present, self._restarts = None, self._restarts + 1
        self._trainer = self._trainer_for(self._present)
        if self._has_rivals and self._present:
            chosen = self._trainer.policy()
            _, solved = self._worst_of([chosen, *self._with_scripted(chosen)])
            self._crown(generation, self._present.fitness, solved)

    @property
    def is_done(self) -> bool:
        """A flawless team still ends its schedule, in which it learns to generalize."""
        champion, present = self.champion, self._present
        if not (champion and present and self.task.preset.ends_when_flawless):
            return False
        return champion.solved == 1 and present.age >= self.settings.anneal

    @property
    def _helps(self) -> list[str]:
        settings = self.plan.settings
        idle = self.idle_settings(self.task, settings)
        return [name for name in HELPS if settings.get(name) and name not in idle]

    def team(self, origin: Mapping[str, Any]) -> Team:
        assert self.champion
        task, champion = self.task, self.champion
        origin = {**origin, "generation": champion.generation, "helps": self._helps}
        design, options = self.settings.design.as_dict(), task.config.as_dict()
        return TrainedTeam(task.env_id, design, champion.weights, options, origin)

    def champion_policy(self) -> Policy:
        from agents.models.policy import TrainedPolicy

        assert self.champion
        return TrainedPolicy.of(self.task, self.settings.design, self.champion.weights.arrays)

    def result(self, test: Mapping[str, Any]) -> dict[str, Any]:
        assert self.champion
        return {
            "solved": self.task.preset.is_solved(self.champion.solved, test["solved"]),
            "restarts": self._restarts,
            "champion_generation": self.champion.generation,
            "champion_fitness": self.champion.fitness,
            "helps": self._helps,
        }

    def state(self) -> dict[str, Any]:
        assert self.champion
        state = {
            "champion": self.champion._asdict(),
            "restarts": self._restarts,
            "is_chosen": self._is_chosen,
        }
        for name, tryout in (("present", self._present), ("best", self._best)):
            if tryout:
                arrays = Attachment.of_weights("checkpoint", tryout.arrays)
                state[name] = tryout._asdict() | {"arrays": arrays}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.champion = Champion(**state["champion"])
        self._restarts, self._is_chosen = state["restarts"], state["is_chosen"]
        self._present, self._best = (
            Tryout(**own | {"arrays": own["arrays"].arrays}) if (own := state.get(name)) else None
            for name in ("present", "best")
        )
        self._trainer = self._trainer_for(self._present)
