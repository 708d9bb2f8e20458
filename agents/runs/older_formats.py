"""What the runs of formats 1 and 2 meant, in today's terms."""

from typing import Any

from agents.evolution.learner import confirming_trials
from agents.evolvers import evolver_class
from agents.runs.spec import RunSpec, stored_spec
from agents.task import make_task
from comm_envs.errors import UsageError

# Such a run names none of these, and must not take today's defaults for them.
_GA_IN_FORMAT_1 = {
    "tryouts": 1,
    "tryout_length": 300,
    "warm_up": 0,
    "linkage": 0,
    "prune_rate": 0,
    "decay": 0,
}
_USING_SPEECH_OUTPUTS = ("quiet_start", "hush_rate", "linkage")


def upgraded_spec(request: dict[str, Any], version: int) -> RunSpec:
    settings = request.get("settings")
    if version == 1 and request.get("algorithm") == "ga" and isinstance(settings, dict):
        request = request | {"settings": _GA_IN_FORMAT_1 | settings}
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
