"""Rendering for the adapters that hold many worlds."""

from comm_envs.adapters.common import make_viewer
from comm_envs.core.arrays import Array, Mask
from comm_envs.core.batch import BatchEnv

MAX_RENDERED = 64


class Gallery:
    """A viewer for each of the first `MAX_RENDERED` worlds; a window shows only the first."""

    def __init__(self, batch: BatchEnv, render_mode: str | None) -> None:
        count = min(batch.num_worlds, MAX_RENDERED if render_mode == "rgb_array" else 1)
        viewers = (make_viewer(batch, render_mode, world) for world in range(count))
        self._viewers = [viewer for viewer in viewers if viewer]

    def update(self, batch: BatchEnv, begun: Mask | None = None) -> None:
        """Take in a step, or the new episodes of the `begun` worlds."""
        for world, viewer in enumerate(self._viewers):
            if begun is None:
                viewer.follow(batch)
            elif begun[world]:
                viewer.begin(batch)

    def render(self) -> tuple[Array, ...]:
        frames = (viewer.render() for viewer in self._viewers)
        return tuple(frame for frame in frames if frame is not None)

    def render_world(self, world: int) -> Array | None:
        return self._viewers[world].render() if world < len(self._viewers) else None

    def close(self) -> None:
        for viewer in self._viewers:
            viewer.close()
