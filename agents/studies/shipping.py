"""Sending a registered game and model to workers, which may not be able to import it."""

import functools
import pickle
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

import cloudpickle

from agents.models.registry import own_models
from comm_envs.errors import UsageError
from comm_envs.registry import game_class, register_game

_OUR_PACKAGES = ("comm_envs", "agents")


def _local_modules() -> list[ModuleType]:
    """The loaded modules that are neither installed nor ours."""
    paths = sysconfig.get_paths()
    installed = [
        paths["stdlib"],
        paths["purelib"],
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    return [
        module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in _OUR_PACKAGES
        and isinstance(file := vars(module).get("__file__"), str)
        and file.endswith(".py")
        and module.__name__ == name
        and not any(Path(file).is_relative_to(folder) for folder in installed)
    ]


def packed_game(env_id: str, model: str | None) -> bytes:
    """The game's class and any model of the user's: by name if installed, or else with the code."""
    game = game_class(env_id), {name: own for name, own in own_models.items() if name == model}
    known = cloudpickle.list_registry_pickle_by_value()
    local = [module for module in _local_modules() if module.__name__ not in known]
    for module in local:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(game)
    except (pickle.PicklingError, TypeError) as error:
        raise UsageError(
            f"{env_id} or its model cannot be sent to workers ({error}); "
            "install it, or use --jobs 1"
        ) from None
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)


_unpacked = functools.cache(pickle.loads)


def adopt_game(env_id: str, packed: bytes) -> None:
    """In a worker. `packed` comes from the process that started the study, never from a file."""
    game, models = _unpacked(packed)
    register_game(env_id, game)
    own_models.update(models)
