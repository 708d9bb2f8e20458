"""Loading the code that a user names on the command line. No stored file ever names any."""

import importlib
import inspect
import shlex
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

_typed: list[str] = []


def _module(name: str) -> ModuleType:
    """By its name, also in the current folder, or by the path of its file."""
    from comm_envs.errors import UsageError  # not above, or --help would load Gymnasium

    folder = Path.cwd()
    if name.endswith(".py"):
        if not (file := Path(name)).is_file():
            raise UsageError(f"there is no file {name}")
        folder, name = file.absolute().parent, file.stem
    if not all(part.isidentifier() for part in name.replace("-", "_").split(".")):
        raise UsageError(f"{name!r} is no module's name, and no .py file")
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the module's own import failed, and its traceback says where
        raise UsageError(f"no module {name!r} is installed or in the current folder") from None
    meant, loaded = folder / f"{name}.py", getattr(module, "__file__", None)
    if meant.is_file() and not (loaded and meant.samefile(loaded)):
        raise UsageError(f"{meant.name} has the name of a module that is already loaded; rename it")
    return module


def import_modules(names: list[str] | None) -> None:
    _typed[:] = names or []
    for name in _typed:
        _module(name)


def import_flags() -> str:
    """What a suggested command must repeat."""
    return "".join(f" --import {shlex.quote(name)}" for name in _typed)


def policy_maker(path: str) -> Any:
    from comm_envs.errors import UsageError, unknown

    module_name, _, name = path.rpartition(":")
    if not module_name or not name:
        raise UsageError(f"--policy takes MODULE:NAME, not {path!r}")
    module = _module(module_name)
    if not hasattr(module, name):
        raise unknown(f"name in {module_name}", name, (n for n in vars(module) if n[0] != "_"))
    maker = getattr(module, name)
    try:
        inspect.signature(maker).bind("config")
    except TypeError:
        raise UsageError(f"{path} must take the game's config, and give a policy") from None
    return maker
