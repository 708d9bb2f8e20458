"""One generation: ask, score, choose the champion, tell."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from agents.evolution import planning
from agents.evolution.scoring import Scores, team_episodes
from agents.evolution.search import Networks, Search, as_json, from_json, mean_scores
from agents.evolvers import evolver_class
from agents.learner import Learner, Plan
from agents.networks.population import Candidates
from agents.task import Task
from agents.team import Team
from comm_envs.core.policy import Policy
from comm_envs.core.seeds import Purpose
from comm_envs.evaluation.opponents import scripted_opponents

CONFIRMING_EPISODES = 1000
_SAFE_LOSS = 0.001
_REMEMBER_EVERY = 10  # generations
_VALIDATION_OPPONENTS = 8


class Champion(NamedTuple):
    """The best team so far, with the figures that it was chosen on."""

    networks: Networks
    generation: int
    fitness: float
    """With the success bonus."""
    solved: float
    earned: float
    """Without it."""


class Evolution(Learner):
    """Evolves a population for each of the task's sides. The champion is the first one's."""

    columns = ("best_fitness", "mean_fitness", "champion_fitness", "restarts")
    make_plan = staticmethod(planning.make_plan)
    idle_settings = staticmethod(planning.idle_settings)

    def __init__(
        self, task: Task, algorithm: str, plan: Plan, seed: int, against: Policy | None = None
    ) -> None:
        super().__init__(task, algorithm, plan, seed, against)
        kind = evolver_class(algorithm)
        self.settings = kind.Settings.parse(plan.settings)
        self.searches = []
        for number, side in enumerate(task.contract.sides if against is None else [task.side]):
            own = (
                np.random.SeedSequence((seed, number)).generate_state(1).item() if number else seed
            )
            self.searches.append(Search(kind, task.for_side(side), self.settings, own))
        has_rivals = len(self.searches) > 1
        self._scripted = list(scripted_opponents(task.sample).values()) if has_rivals else []
        self.champion: Champion | None = None

    def step(self, generation: int) -> Sequence[float]:
        asked = [search.evolver.ask() for search in self.searches]
        has_rivals = len(self.searches) > 1
        for search, teams in zip(self.searches, asked, strict=True):
            if has_rivals and search.present is None:
                search.present = teams.networks(0)
        scores = [
            mean_scores(
                search.training_scorer,
                teams,
                self._opponents(search, generation),
                self.seed,
                generation,
            )
            for search, teams in zip(self.searches, asked, strict=True)
        ]
        champion = self.champion = self._choose_champion(asked[0], scores[0], generation)
        restarts = self.searches[0].evolver.restarts
        for search, teams, own in zip(self.searches, asked, scores, strict=True):
            merit = own.merit(self.settings)
            if has_rivals:
                search.present = teams.networks(int(merit.argmax()))
                if generation % _REMEMBER_EVERY == 0:
                    search.remember(search.present)
            search.evolver.tell(merit)
        return scores[0].fitness.max(), scores[0].fitness.mean(), champion.earned, restarts

    def _lineups(self, search: Search, picks: Sequence[int]) -> list[Networks]:
        """The other sides' present best, and then their past teams at these places."""
        others = [other for other in self.searches if other is not search]
        lineups: list[Networks] = [{} for _ in range(1 + len(picks))]
        for other in others:
            teams = [other.present or {}, *(other.past[pick] for pick in picks)]
            for lineup, networks in zip(lineups, teams, strict=True):
                lineup |= networks
        return lineups

    def _policy(self, lineup: Networks) -> Policy | None:
        return self.task.policy_of(lineup) if lineup else self.against

    def _opponents(self, search: Search, generation: int) -> list[Policy | None]:
        """Past opponents keep a side from going in circles with the present one."""
        picks: Sequence[int] = ()
        if past := len(search.past):
            rng = np.random.default_rng((self.seed, generation))
            picks = rng.permutation(past)[: self.settings.opponents - 1].tolist()
        return [self._policy(lineup) for lineup in self._lineups(search, picks)]

    def _choose_champion(self, teams: Candidates, scores: Scores, generation: int) -> Champion:
        """Teams may train in a warm-up, but only the game's own rules choose a champion."""
        search, every, best = self.searches[0], self.settings.validate_every, self.champion
        is_due = every and (generation % every == 0 or generation + 1 == self.plan.generations)
        if best and every and not is_due:
            return best
        context: tuple[int, ...] = (self.seed,) if every else (self.seed, generation)
        purpose = Purpose.VALIDATION if every else Purpose.TRAINING
        if every:
            teams = search.evolver.contenders(teams, scores.merit(self.settings))
        elif len(self.searches) == 1 and search.training_scorer is search.scorer:
            return self._better(best, self._best_of(teams, scores, {}, generation))
        if best and len(self.searches) > 1:  # its old figures were earned against weaker opponents
            holder = Candidates.of([{role: best.networks[role] for role in search.task.wirings}])
            best = self._hardest_test(holder, context, purpose, best.generation)
        return self._better(best, self._hardest_test(teams, context, purpose, generation))

    @staticmethod
    def _better(holder: Champion | None, challenger: Champion) -> Champion:
        return holder if holder and not challenger.fitness > holder.fitness else challenger

    def _hardest_test(
        self, teams: Candidates, context: tuple[int, ...], purpose: Purpose, generation: int
    ) -> Champion:
        """The team that does best against its worst opponent, evolved or scripted."""
        search = self.searches[0]
        count = min(len(search.past), _VALIDATION_OPPONENTS)
        lineups = self._lineups(
            search, np.linspace(0, len(search.past) - 1, count, dtype=int).tolist()
        )
        opponents = [*map(self._policy, lineups), *self._scripted]
        each = [
            search.scorer.score(teams, *context, purpose=purpose, opponent=opponent)
            for opponent in opponents
        ]
        merits = np.array([scores.merit(self.settings) for scores in each])
        team = int(merits.min(0).argmax())
        worst, own = int(merits[:, team].argmin()), slice(team, team + 1)
        scores = Scores(*(column[own] for column in each[worst]))
        hardest = lineups[merits[: len(lineups), team].argmin()]  # of those that a file can hold
        return self._best_of(teams.select(own), scores, hardest, generation)

    def _best_of(
        self, teams: Candidates, scores: Scores, lineup: Networks, generation: int
    ) -> Champion:
        best = int(scores.merit(self.settings).argmax())
        holder = self.champion
        if (
            holder
            and len(self.searches) == 1
            and scores.merit(self.settings)[best] <= holder.fitness
        ):
            return holder
        teams, scores = teams.select(slice(best, best + 1)), Scores(*(c[[best]] for c in scores))
        if (
            scores.solved == 1
            and len(self.searches) == 1
            and (trials := confirming_trials(self.task, self.settings))
        ):
            scores = self.searches[0].scorer.score(
                teams,
                self.seed,
                generation,
                purpose=Purpose.VALIDATION,
                trials=trials,
                opponent=self._policy(lineup),
            )
        merit, (earned, solved) = scores.merit(self.settings).item(), (c.item() for c in scores)
        return Champion(teams.networks(0) | lineup, generation, merit, solved, earned)

    @property
    def is_done(self) -> bool:
        champion = self.champion
        if not (champion and champion.solved == 1 and self.task.preset.ends_when_flawless):
            return False
        if len(self.searches) > 1:  # a stronger opponent may yet evolve
            return False
        # A graded run goes on until its answers have a margin, which is what generalizes.
        return not (self.settings.graded and self.task.guesses) or champion.earned > -_SAFE_LOSS

    def team(self, origin: Mapping[str, Any]) -> Team:
        assert self.champion
        task, origin = self.task, {**origin, "generation": self.champion.generation}
        networks = {role: self.champion.networks[role] for role in task.wirings}
        return Team(task.env_id, task.preset.as_saved(networks), task.config.as_dict(), origin)

    def champion_policy(self) -> Policy:
        assert self.champion
        return self.task.policy_of(self.champion.networks)

    def result(self, test: Mapping[str, Any]) -> dict[str, Any]:
        assert self.champion
        return {
            "solved": self.task.preset.is_solved(self.champion.solved, test["solved"]),
            "restarts": self.searches[0].evolver.restarts,
            "champion_generation": self.champion.generation,
            "champion_fitness": self.champion.earned,
        }

    def state(self) -> dict[str, Any]:
        assert self.champion
        return {
            "champion": self.champion._asdict() | {"networks": as_json(self.champion.networks)},
            "searches": [search.state() for search in self.searches],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.champion = Champion(
            **state["champion"] | {"networks": from_json(state["champion"]["networks"])}
        )
        for search, saved in zip(self.searches, state["searches"], strict=True):
            search.restore(saved)


def confirming_trials(task: Task, settings: Any) -> int:
    """The trials that a flawless team must also pass, if too few chose it to rule out luck."""
    if settings.stopping == "paper" or not (
        task.preset.ends_when_flawless and task.config.is_random
    ):
        return 0
    needed = -(-CONFIRMING_EPISODES // team_episodes(task, 1)[1])
    played = settings.validation_trials if settings.validate_every else settings.trials
    return needed if played < needed else 0
