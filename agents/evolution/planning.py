"""Why a setting has its value. Each of these overrides those before it:

1. the default in the algorithm's settings class;
2. the game's preset, or else the neutral one, in `agents/presets`;
3. what must shrink for tryouts and a warm-up to fit the budget;
4. what the user gives.

A setting that can do nothing in the game is left out, and refused if the user changes it.
"""

import warnings
from collections.abc import Mapping
from typing import Any

from agents.evolution.scoring import team_episodes
from agents.evolvers import evolver_class
from agents.evolvers.base import EvolverSettings
from agents.learner import Plan, without_useless
from agents.task import Task
from comm_envs.core.batch import BatchEnv

_TRYOUT_SHARE = 0.625  # of a budget; the best tryout goes on for the rest


def make_plan(
    task: Task, algorithm: str, given: Mapping[str, Any], generations: int | None, is_stored: bool
) -> Plan:
    task.check_networks_fit()
    kind = evolver_class(algorithm).Settings
    defaults = dict(task.preset.defaults(algorithm, given))
    usual_generations = defaults.pop("generations")
    settings = kind.parse(defaults | dict(given), f"{algorithm} setting")
    generations = generations or _enough_generations(settings, usual_generations)
    settings = settings.model_copy(update=_fitted(settings, generations, usual_generations, given))
    if not is_stored:
        validation_trials = settings.validation_trials if settings.validate_every else 1
        team_episodes(task, max(settings.trials, validation_trials))
        settings.check_size(task)
        if selfish := [role for role in task.wirings if task.contract.roles[role].own_reward]:
            warnings.warn(
                f"evolution selects on the rewards of a whole side, and not on the own rewards of "
                f"{min(selfish)}; put roles that compete on different sides",
                stacklevel=1,
            )
    changed = {} if is_stored else given
    values = without_useless(task, settings.completed(task), useless_settings(task), changed)
    if not settings.speech_by_position:
        del values["speech_by_position"]
    return Plan(generations, values)


def useless_settings(task: Task) -> dict[str, str]:
    """The settings that can do nothing in this game, each with the reason."""
    contract, useless = task.contract, {}
    if task.game.right_answers is BatchEnv.right_answers:
        useless["graded"] = "which declares no right answers"
    if not task.preset.curriculum(task.side):
        useless["warm_up"] = "which has no curriculum"
    if not task.preset.ends_when_flawless:
        useless["stopping"] = "whose runs always use up their budget"
    if len(contract.sides) == 1:
        useless["opponents"] = "which has only one side"
    if not contract.heard and not contract.speech:
        useless |= dict.fromkeys(("quiet_start", "hush_rate"), "which has no channel")
    return useless


def idle_settings(task: Task, settings: Mapping[str, Any]) -> list[str]:
    """The settings that would matter in this game with other options or settings."""
    stages = [task.config.replace(**each) for each in task.preset.curriculum(task.side)]
    is_fixed = not any(config.is_random for config in (task.config, *stages))
    is_idle = {
        "trials": is_fixed,
        "common_trials": is_fixed,
        "stopping": is_fixed,
        "validation_trials": is_fixed or not settings["validate_every"],
        "tryout_length": settings["tryouts"] == 1,
        "warm_up": settings.get("start_from"),
    }
    return [name for name in settings if is_idle.get(name)]


def _enough_generations(settings: EvolverSettings, usual: int) -> int:
    trying = settings.tryouts * settings.tryout_length
    return usual if settings.tryouts == 1 or trying < usual else round(trying / _TRYOUT_SHARE)


def _fitted(
    settings: EvolverSettings, generations: int, usual: int, given: Mapping[str, Any]
) -> dict[str, int]:
    tryouts, length = settings.tryouts, settings.tryout_length
    room = int(_TRYOUT_SHARE * generations)
    if "tryouts" not in given:
        tryouts = max(1, min(tryouts, room // length))
    elif "tryout_length" not in given and tryouts > 1 and tryouts * length >= generations:
        length = max(1, room // tryouts)
    fitted = {"tryouts": tryouts, "tryout_length": length}
    if "warm_up" not in given and (warm_up := settings.warm_up):
        alone = max(generations // 2, warm_up * generations // usual)
        fitted["warm_up"] = min(warm_up, length * 4 // 5 if tryouts > 1 else alone)
    return fitted
