"""What the runs of formats 1 and 2 meant, in today's terms."""

from typing import Any

from agents.evolution.learner import confirming_trials
from agents.evolvers import ALGORITHMS, evolver_class
from agents.runs.spec import RunSpec, stored_spec
from agents.task import make_task
from comm_envs.errors import UsageError

# A run from before a setting existed must not take today's default for it.
_WITHOUT_AIDS = {
    "tryouts": 1,
    "tryout_length": 300,
    "warm_up": 0,
    "half_life": None,
    "linkage": 0,
    "prune_rate": 0,
    "decay": 0,
    "blend": False,
    "shared_hidden": False,
}
_USING_SPEECH_OUTPUTS = ("quiet_start", "hush_rate", "linkage")


def upgraded_spec(request: dict[str, Any], version: int) -> RunSpec:
    settings = request.get("settings")
    if (algorithm := request.get("algorithm")) in [*ALGORITHMS] and isinstance(settings, dict):
        known = evolver_class(str(algorithm)).Settings.model_fields
        unnamed = {name: value for name, value in _WITHOUT_AIDS.items() if name in known}
        request = request | {"settings": unnamed | settings}
    spec = stored_spec(request)
    if version > 2:
        return spec
    task, kept = make_task(spec.env, **spec.options), dict(spec.settings)
    if confirming_trials(task, evolver_class(spec.algorithm).Settings.parse(kept)):
        kept["stopping"] = "paper"
    speaks_by_index = any(field.choices and not field.is_spread for field in task.contract.speech)
    if speaks_by_index and any(kept.get(name) for name in _USING_SPEECH_OUTPUTS):
        kept["speech_by_position"] = True
    return spec.model_copy(update={"settings": kept})


def upgraded_state(state: dict[str, Any], version: int, spec: RunSpec) -> dict[str, Any]:
    if version > 2:
        return state
    champion, wirings = state["champion"], make_task(spec.env, **spec.options).wirings
    if any(champion["networks"][role]["outputs"] != own.outputs for role, own in wirings.items()):
        raise UsageError(
            "its networks could make choices that do not exist, so the run cannot go on; "
            "its champion still loads"
        )
    earned = champion["fitness"] - spec.settings["success_bonus"] * champion["solved"]
    learner = {
        "champion": champion | {"earned": earned},
        "searches": [{"evolver": state["evolver"]}],
    }
    return {"history": state["history"], "learner": learner}
