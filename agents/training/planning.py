"""Why a setting of PPO has its value. Each of these overrides those before it:

1. the default in `TrainingSettings`;
2. the game's preset, or else the neutral one, in `agents/presets`;
3. the schedule, stretched or shrunk to the budget;
4. what the user gives.
"""

import math
from collections.abc import Mapping
from typing import Any

from agents.learner import Plan, without_useless
from agents.models.registry import require_torch
from agents.task import Task
from agents.team import Team, TrainedTeam, load
from agents.training.channels import open_channels
from agents.training.settings import TrainingSettings
from comm_envs.core.attachments import Attachment
from comm_envs.core.batch import BatchEnv
from comm_envs.errors import UsageError

MAX_SEGMENT_BYTES = 3 * 10**9
_FEWEST_EPISODES = 4  # that a world plays in a generation
_CRITIC_VALUES = 400  # that a critic keeps of each agent's step


def make_plan(
    task: Task, algorithm: str, given: Mapping[str, Any], generations: int | None, is_stored: bool
) -> Plan:
    if not is_stored:
        require_torch()
    given = _with_start(given)
    defaults = task.preset.training_defaults(given)
    settings = TrainingSettings.parse(defaults | given, f"{algorithm} setting")
    generations = generations or _usual_generations(settings)
    settings = settings.model_copy(update=_fitted(task, settings, generations, given))
    if not is_stored:
        _check(task, settings, generations)
    values = without_useless(task, settings, useless_settings(task), {} if is_stored else given)
    return Plan(generations, values | {"model": settings.model.lower()})


def _with_start(given: Mapping[str, Any]) -> dict[str, Any]:
    """A run keeps its own copy of the weights that it starts from."""
    start: Any = given.get("start_from")
    if isinstance(start, Attachment) or str(start).lower() == "none":
        return dict(given)
    team = start if isinstance(start, Team) else load(start)
    if not isinstance(team, TrainedTeam):
        raise UsageError("start_from names an evolved team, which only evolve can go on from")
    weights = Attachment.of_weights("start", team.weights.arrays)
    return {**team.design.as_dict(), "warm_up": 0, **given, "start_from": weights}


def _usual_generations(settings: TrainingSettings) -> int:
    if settings.tryouts == 1:
        return settings.anneal
    length = settings.tryout_length
    return (settings.tryouts - 1) * length + max(settings.anneal, length)


def _fitted(
    task: Task, settings: TrainingSettings, generations: int, given: Mapping[str, Any]
) -> dict[str, int]:
    """A smaller budget first drops tryouts, and then shortens the one that is left."""
    tryouts, length = settings.tryouts, settings.tryout_length
    if "tryouts" not in given:
        tryouts = max(1, min(tryouts, 1 + (generations - max(settings.anneal, length)) // length))
    elif "tryout_length" not in given and tryouts > 1:
        length = max(1, min(length, length * generations // _usual_generations(settings)))
    anneal = max(1, generations - (tryouts - 1) * length)
    usual = task.preset.training_defaults(given).get("anneal", settings.anneal)
    life = min(settings.anneal, anneal) if "anneal" in given else anneal
    warm_up = round(settings.warm_up * life / usual)
    fitted = {"tryouts": tryouts, "tryout_length": length, "anneal": anneal, "warm_up": warm_up}
    needed = _FEWEST_EPISODES * (task.config.episode_steps or 0) / settings.segment
    fitted["updates"] = max(settings.updates, math.ceil(needed))
    return {name: value for name, value in fitted.items() if name not in given}


def _check(task: Task, settings: TrainingSettings, generations: int) -> None:
    from agents.models.policy import new_actors

    if settings.tryouts > 1 and (tried := settings.tryouts * settings.tryout_length) > generations:
        raise UsageError(
            f"these tryouts take {tried:,} generations, and the run has {generations:,}"
        )
    if settings.minibatches > settings.worlds:
        raise UsageError(f"{settings.worlds} worlds cannot make {settings.minibatches} minibatches")
    if settings.worlds % settings.repeats:
        raise UsageError(f"{settings.worlds} worlds do not divide among {settings.repeats} repeats")
    if settings.updates * settings.segment < (task.config.episode_steps or 0):
        raise UsageError("updates times segment must cover an episode, or none would ever end")
    if settings.segment < (task.config.episode_steps or math.inf):
        if settings.repeats > 1:
            raise UsageError("setting repeats needs a segment that holds a whole episode")
        if settings.discount == 1:
            raise UsageError("a discount of 1 needs a segment that holds a whole episode")
    values = 2 * task.sample.state_space.shape[0]
    for actor in new_actors(task, settings.design, 0, settings.start_from).values():
        shape = actor.shape
        own = 4 * shape.inputs + 8 * shape.outputs + 12 * max(shape.hidden, actor.model.memory_size)
        values += actor.agents * (own + _CRITIC_VALUES + task.sample.state_space.shape[0])
    if settings.worlds * settings.segment > (most := MAX_SEGMENT_BYTES // (4 * values)):
        raise UsageError(
            f"a segment may take {MAX_SEGMENT_BYTES // 10**9} GB, so here worlds times segment "
            f"must be at most {most:,}; lower one of those settings"
        )


def useless_settings(task: Task) -> dict[str, str]:
    """The settings that can do nothing in this game, each with the reason."""
    useless = {}
    if task.game.right_answers is BatchEnv.right_answers:
        useless["answers"] = "which declares no right answers"
    if not open_channels(task):
        useless["speech_gradients"] = "where no gradient can find the speaker"
    if all(field.role in task.contract.sides[task.side] for field in task.guesses):
        useless["secrecy"] = "where no opponent has anything to guess"
    return useless


def idle_settings(task: Task, settings: Mapping[str, Any]) -> list[str]:
    """The settings that would matter in this game with other options or settings."""
    is_idle = {
        "tryout_length": settings["tryouts"] == 1,
        "central_critic": settings["repeats"] > 1,
        "gae": settings["repeats"] > 1,
        "secrecy": not settings.get("answers"),
        "hidden": settings["model"] == "positional",
        "warm_up": not task.preset.warm_up_options(0.0),
    }
    return [name for name in settings if is_idle.get(name)]
