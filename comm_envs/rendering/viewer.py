"""What every game's viewer does: follow one world of a batch, and show it."""

from typing import Any, ClassVar

from gymnasium.error import ResetNeeded

from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.registry import resolved
from comm_envs.rendering.canvas import Canvas
from comm_envs.rendering.library import load_pygame


class Viewer:
    """The picture of a game. A subclass sets `size` and `fps`, and has two methods.

    `_note(batch)` keeps what it needs of its world after each step, and `_draw(canvas)` paints
    that. A viewer holds no pygame object, so that an env that has rendered can still be copied.

    Attributes:
        world: The index of the world that it shows.
        steps: The steps taken in this episode.
        earned: The return so far.
        finished: Whether the episode has ended.
        success: Whether it was solved.
    """

    size: ClassVar[tuple[int, int]] = (800, 400)
    fps: ClassVar[int] = 12

    def __init__(self, config: Any, world: int, has_window: bool) -> None:
        self.config, self.world, self._has_window = config, world, has_window
        self.steps = -1

    def begin(self, batch: BatchEnv) -> None:
        """Take in a reset."""
        self.steps, self.earned, self.finished, self.success = 0, 0.0, False, False
        self._note(batch)
        self._show()

    def follow(self, batch: BatchEnv) -> None:
        """Take in a step."""
        if self.finished:
            return
        self.steps += 1
        self.earned += float(batch.rewards[self.world])
        self.finished = bool(batch.terminated[self.world] or batch.truncated[self.world])
        self.success = bool(batch.success[self.world])
        self._note(batch)
        self._show()

    def canvas(self) -> Canvas:
        if self.steps < 0:
            raise ResetNeeded("call reset() before render()")
        canvas = Canvas(self.size)
        self._draw(canvas)
        return canvas

    def render(self) -> Array | None:
        """The picture, unless a window already shows it."""
        return None if self._has_window else self.canvas().pixels()

    def close(self) -> None:
        if self._has_window:
            load_pygame().display.quit()

    def _show(self) -> None:
        if self._has_window:
            pygame = load_pygame()
            show(self.canvas(), "comm-envs")
            pygame.event.pump()
            if pygame.display.get_driver() not in HEADLESS_DRIVERS:
                pygame.time.wait(1000 // self.fps)

    def _note(self, batch: Any) -> None:
        raise NotImplementedError

    def _draw(self, canvas: Canvas) -> None:
        raise NotImplementedError


HEADLESS_DRIVERS = ("dummy", "offscreen")


def show(canvas: Canvas, title: str) -> None:
    pygame = load_pygame()
    pygame.display.init()
    window = pygame.display.get_surface()
    if window is None or window.get_size() != canvas.surface.get_size():
        window = pygame.display.set_mode(canvas.surface.get_size())
    if pygame.display.get_caption()[:1] != (title,):
        pygame.display.set_caption(title)
    window.blit(canvas.surface, (0, 0))
    pygame.display.flip()


def _viewer_class(batch: BatchEnv) -> type[Viewer]:
    return resolved(batch.viewer or "comm_envs.rendering.field_viewer:FieldViewer")


def frame_rate(batch: BatchEnv) -> int:
    return _viewer_class(batch).fps


def viewer_for(batch: BatchEnv, world: int = 0, has_window: bool = False) -> Viewer:
    load_pygame()  # a broken install is reported before any episode is played
    return _viewer_class(batch)(batch.config, world, has_window)
