"""pygame-ce, loaded only when something is drawn."""

import functools
from types import ModuleType

from comm_envs.errors import UsageError

_CURE = (
    "drawing needs pygame-ce, which is missing or was overwritten by plain pygame; run "
    "`pip uninstall -y pygame && pip install --force-reinstall pygame-ce`"
)


@functools.cache
def load_pygame() -> ModuleType:
    try:
        import pygame
    except ImportError as error:
        raise UsageError(_CURE) from error
    if not getattr(pygame, "IS_CE", False):
        raise UsageError(_CURE)
    return pygame
