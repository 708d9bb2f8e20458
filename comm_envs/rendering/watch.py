"""Watching a policy play, in a window or as a video file."""

import base64
import itertools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import PolicyLike, make_policy, seed_policy
from comm_envs.core.seeds import MAX_SEED, Purpose, episode_seeds
from comm_envs.errors import UsageError, whole_number
from comm_envs.evaluation.episodes import count_cases
from comm_envs.registry import make_reference
from comm_envs.rendering.canvas import Canvas
from comm_envs.rendering.library import load_pygame
from comm_envs.rendering.video import write_video
from comm_envs.rendering.viewer import HEADLESS_DRIVERS, Viewer, show, viewer_for

MAX_GIF_FRAMES = 3000  # programs that open a GIF often hold every frame in memory
_MOST_INLINE_FRAMES = 500
_CASES_IN_A_FILE = 10
_LARGE_PRIME = 1_000_003
KEYS = "space pause · → step · ↑↓ speed · N next · Q quit"


def watch(
    env_id: str,
    policy: PolicyLike,
    out: str | os.PathLike[str] | None = None,
    episodes: int | None = None,
    seed: int = 0,
    **options: Any,
) -> None:
    """Show test episodes in a window, or write them to a file.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        out: The path of a `.gif` or `.mp4` file. Without it, a window opens.
        episodes: How many episodes to show. By default a window plays on, and a file holds one
            episode, or up to 10 concepts.
        seed: Picks the episodes.
        **options: The game's options.
    """
    env = make_reference(env_id, 1, **options)
    viewer = viewer_for(env)
    if out is None:
        _in_window(_episodes(env, policy, viewer, seed, episodes), viewer.fps)
    else:
        episodes = _episodes_in_a_file(env) if episodes is None else episodes
        plays = _episodes(env, policy, viewer, seed, episodes)
        _check_length(Path(out), episodes, env, viewer.fps)
        write_video(Path(out), (canvas.pixels() for play in plays for canvas in play), viewer.fps)


class Video:
    """A clip that plays inline in a notebook.

    Attributes:
        data: The bytes of an MP4 file.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __repr__(self) -> str:
        return f"<Video: {len(self.data) / 1000:,.0f} kB of MP4>"

    def _repr_html_(self) -> str:
        source = f"data:video/mp4;base64,{base64.b64encode(self.data).decode()}"
        return (
            f'<video src="{source}" controls autoplay loop muted style="max-width: 100%"></video>'
        )


def video(
    env_id: str, policy: PolicyLike, episodes: int | None = None, seed: int = 0, **options: Any
) -> Video:
    """Film test episodes for a notebook. The clip ends after 500 frames.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        episodes: How many episodes to show. The default is one, or up to 10 concepts.
        seed: Picks the episodes.
        **options: The game's options.
    """
    env = make_reference(env_id, 1, **options)
    viewer, episodes = viewer_for(env), _episodes_in_a_file(env) if episodes is None else episodes
    plays = _episodes(env, policy, viewer, seed, episodes)
    frames = (canvas.pixels() for play in plays for canvas in play)
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "clip.mp4")
        write_video(clip, itertools.islice(frames, _MOST_INLINE_FRAMES), viewer.fps)
        return Video(clip.read_bytes())


def _episodes_in_a_file(env: BatchEnv) -> int:
    return min(_CASES_IN_A_FILE, count_cases(env.test_starts()))


def _episodes(
    env: BatchEnv, policy: PolicyLike, viewer: Viewer, seed: int, count: int | None
) -> Iterator[Iterator[Canvas]]:
    whole_number("the seed", seed, 0, MAX_SEED)
    numbers = (
        itertools.count() if count is None else range(whole_number("episodes", count, 1, 10_000))
    )
    return (_episode(env, policy, viewer, seed, number) for number in numbers)


def _check_length(out: Path, episodes: int, env: BatchEnv, fps: int) -> None:
    frames = episodes * ((env.config.episode_steps or 1) + fps)
    if out.suffix.lower() == ".gif" and frames > MAX_GIF_FRAMES:
        raise UsageError(
            f"a GIF holds at most {MAX_GIF_FRAMES} frames, and this one may need {frames}; "
            "write an .mp4, or fewer or shorter episodes"
        )


def _episode(
    env: BatchEnv, policy: PolicyLike, viewer: Viewer, seed: int, number: int
) -> Iterator[Canvas]:
    seeds = episode_seeds(Purpose.TEST, number + 1, seed)[-1:]
    # The first few of many cases would be much alike, so those are taken in long strides.
    stride = 1 if count_cases(cases := env.test_starts()) <= _CASES_IN_A_FILE else _LARGE_PRIME
    starts = {
        name: values[(number + (stride > 1)) * stride % len(values)]
        for name, values in cases.items()
    }
    observations, player = env.reset(seeds, starts=starts), make_policy(env, policy)
    seed_policy(player, seeds)
    player.reset(np.ones(1, np.bool_))
    viewer.begin(env)
    while not viewer.finished:
        yield viewer.canvas()
        observations = env.step(player.act(observations)).observations
        viewer.follow(env)
    yield from itertools.repeat(viewer.canvas(), viewer.fps)  # dwell a second on the result


def _in_window(plays: Iterator[Iterator[Canvas]], fps: int) -> None:
    pygame = load_pygame()
    pygame.display.init()
    try:
        if pygame.display.get_driver() in HEADLESS_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
            raise UsageError(
                "there is no display; write a .gif or .mp4 file with --out, or use comm_envs.video"
            )
        controls = Controls(fps)
        for play in plays:
            for canvas in play:
                order = controls.hold(canvas)
                if order == "quit":
                    return
                if order == "next":
                    break
    finally:
        pygame.display.quit()


class Controls:
    """The window's keys."""

    def __init__(self, fps: int) -> None:
        self._fps, self.speed, self.paused = fps, 1.0, False

    def hold(self, canvas: Canvas) -> str:
        """Show a frame until it is time to "step", go to the "next" episode, or "quit"."""
        pygame, waited = load_pygame(), 0
        while True:
            show(canvas, f"{'paused' if self.paused else f'{self.speed:g}x'} · {KEYS}")
            while (event := pygame.event.poll()).type != pygame.NOEVENT:
                key = event.key if event.type == pygame.KEYDOWN else None
                if event.type == pygame.QUIT or key in (pygame.K_q, pygame.K_ESCAPE):
                    return "quit"
                if key == pygame.K_n:
                    return "next"
                if key == pygame.K_RIGHT:
                    self.paused = True
                    return "step"
                self.paused ^= key == pygame.K_SPACE
                factor = 2 if key == pygame.K_UP else 0.5 if key == pygame.K_DOWN else 1
                self.speed = min(max(self.speed * factor, 1 / 8), 16)
            left = round(1000 / (self._fps * self.speed)) - waited
            if left <= 0 and not self.paused:
                return "step"
            waited += pygame.time.wait(20 if self.paused else min(left, 20))
