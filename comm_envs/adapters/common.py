"""What the adapters share: taking one agent's action, reset options, and rendering."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from comm_envs.core.arrays import Array, as_numbers
from comm_envs.core.batch import BatchEnv
from comm_envs.errors import UsageError, nearest, unknown
from comm_envs.rendering.viewer import Viewer, frame_rate, viewer_for

RENDER_MODES = ["human", "rgb_array"]


def metadata_of(batch: BatchEnv) -> dict[str, Any]:
    return {"render_modes": list(RENDER_MODES), "render_fps": frame_rate(batch)}


def write_action(target: Array, action: Any, whose: str) -> None:
    """Copy an action into a batch's buffer. A last axis of length 1 may be left out."""
    is_plain = type(action) is np.ndarray and action.dtype.kind in "fiub"
    given = action if is_plain else as_numbers(f"the action of {whose}", action)
    if given.shape != target.shape:
        if (*given.shape, 1) != target.shape:
            raise UsageError(
                f"the action of {whose} has shape {given.shape}, but must have {target.shape}"
            )
        target = target[..., 0]
    target[...] = given


def starts_from(batch: BatchEnv, options: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """The reset options that are starts. Wrappers pass on foreign ones, which only warn."""
    if not options:
        return None
    for name in options.keys() - batch.start_names:
        error = unknown("reset option", name, batch.start_names)
        if nearest(name, batch.start_names, cutoff=0.7):
            raise error
        warnings.warn(f"ignoring {error}", stacklevel=3)
    return {name: options[name] for name in batch.start_names if name in options}


def make_viewer(batch: BatchEnv, render_mode: str | None, world: int = 0) -> Viewer | None:
    if render_mode is None:
        return None
    if render_mode not in RENDER_MODES:
        raise unknown("render_mode", render_mode, RENDER_MODES)
    return viewer_for(batch, world, has_window=render_mode == "human")
