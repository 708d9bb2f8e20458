import subprocess
import sys
import tracemalloc

import gymnasium
import imageio.v2 as imageio
import numpy as np
import pettingzoo
import pygame
import pytest
from games import NAVIGATION, REFERENTIAL, SIGNAL, every_game
from PIL import Image, ImageSequence

import comm_envs
from comm_envs import UsageError
from comm_envs.rendering.canvas import INK, PAPER, SERIES, Canvas
from comm_envs.rendering.video import write_video
from comm_envs.rendering.watch import Controls


@every_game
def test_headless_frames_are_not_blank_and_record_through_wrappers(game, options, tmp_path):
    """In PettingZoo 864, MPE's rgb_array frames were black, as it drew only in human mode.

    In SuperSuit 241, wrappers lost the render mode, so that a video recorder refused the env.
    """
    env = gymnasium.wrappers.RenderCollection(
        gymnasium.make(game, render_mode="rgb_array", **options)
    )
    env.reset(seed=0)
    for _ in range(5):
        env.step(env.action_space.sample())
    frames = env.render()
    assert all(frame.std() > 10 for frame in frames)
    assert len({frame.tobytes() for frame in frames}) == 6
    imageio.mimsave(tmp_path / "video.mp4", frames)
    assert len(imageio.mimread(tmp_path / "video.mp4")) == 6


@every_game
def test_a_vector_env_draws_each_world_as_a_single_env_does(game, options):
    vector = gymnasium.make_vec(game, 2, render_mode="rgb_array", **options)
    single = gymnasium.make(game, render_mode="rgb_array", **options)
    vector.reset(seed=0), single.reset(seed=1)
    assert np.array_equal(vector.render()[1], single.render())


@pytest.mark.parametrize(("game", "fps"), [(SIGNAL, 4), (REFERENTIAL, 4), (NAVIGATION, 12)])
def test_every_adapter_states_the_viewers_frame_rate(game, fps):
    envs = [gymnasium.make(game), gymnasium.make_vec(game, 2)]
    envs += [pettingzoo.make(api, game) for api in ("aec", "parallel")]
    assert [env.metadata["render_fps"] for env in envs] == [fps] * 4


def moving_bar(count):
    for step in range(count):
        frame = np.full((51, 301, 3), PAPER, np.uint8)
        frame[:9, :9], frame[20:30, step % 290 : step % 290 + 10] = INK, SERIES[0]
        yield frame


def test_a_gif_shows_its_frames_for_as_long_as_the_frame_rate_says(tmp_path):
    frames = list(moving_bar(12))
    write_video(tmp_path / "bar.gif", iter(frames + frames[-1:] * 12), fps=12)
    with Image.open(tmp_path / "bar.gif") as gif:
        shown = [
            (np.array(frame.convert("RGB"), int), frame.info["duration"])
            for frame in ImageSequence.Iterator(gif)
        ]
    assert np.abs(np.array([picture for picture, _ in shown]) - frames).max() < 8
    assert sum(duration for _, duration in shown) == 2000


def test_an_mp4_holds_every_frame_at_the_frame_rate(tmp_path):
    write_video(tmp_path / "bar.mp4", moving_bar(12), fps=4)
    with imageio.get_reader(tmp_path / "bar.mp4") as video:
        assert (video.count_frames(), video.get_meta_data()["fps"]) == (12, 4)


@pytest.mark.parametrize("name", ["long.gif", "long.mp4"])
def test_a_video_is_written_without_keeping_its_frames(tmp_path, name):
    tracemalloc.start()
    write_video(tmp_path / name, moving_bar(1000), fps=12)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # the frames are 46 MB


class Unplayable:
    def reset(self, mask):
        pass

    def act(self, observations):
        raise ZeroDivisionError


@pytest.mark.parametrize(
    ("game", "episodes", "options"), [(NAVIGATION, 1, {"max_cycles": 2988}), (SIGNAL, 214, {})]
)
def test_a_gif_too_long_is_refused_before_any_step(game, episodes, options, tmp_path):
    out = tmp_path / "new" / "long.gif"
    with pytest.raises(UsageError, match="at most 3000 frames"):
        comm_envs.watch(game, Unplayable(), out, episodes + 1, **options)
    assert not out.parent.exists()
    with pytest.raises(ZeroDivisionError):
        comm_envs.watch(game, Unplayable(), out, episodes, **options)


@pytest.mark.parametrize("name", ["keep.gif", "keep.mp4"])
@pytest.mark.parametrize("share", [0.1, 0.999])
def test_a_video_that_does_not_fit_on_disk_leaves_the_old_file(tmp_path, name, share):
    out = tmp_path / name
    comm_envs.watch(SIGNAL, "scripted", out)
    old = out.read_bytes()
    script = f"""
import resource
from agents.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, ({int(share * len(old))},) * 2)
main()
"""
    command = [sys.executable, "-B", "-c", script, "watch", SIGNAL, "--out", out]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: {out}: ")
    assert result.stderr.count("\n") == 1
    assert out.read_bytes() == old
    assert list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize("source", ["", "raise ImportError"], ids=["plain", "broken"])
def test_without_pygame_ce_only_drawing_fails_and_it_names_the_cure(tmp_path, source):
    (tmp_path / "pygame.py").write_text(source)
    script = f"""
import gymnasium, pytest, comm_envs
gymnasium.make("{SIGNAL}").reset()
with pytest.raises(comm_envs.UsageError, match="force-reinstall pygame-ce"):
    gymnasium.make("{SIGNAL}", render_mode="rgb_array")
with pytest.raises(comm_envs.UsageError, match="force-reinstall pygame-ce"):
    comm_envs.watch("{SIGNAL}", "scripted")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.fixture
def press():
    pygame.display.init()
    yield lambda *keys: [
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key)) for key in keys
    ]
    pygame.display.quit()


def test_the_windows_keys(press):
    controls, canvas = Controls(fps=100), Canvas((50, 50))
    press(pygame.K_UP, pygame.K_UP, pygame.K_DOWN)
    assert (controls.hold(canvas), controls.speed, controls.paused) == ("step", 2, False)
    press(pygame.K_RIGHT)
    assert (controls.hold(canvas), controls.paused) == ("step", True)
    press(pygame.K_SPACE, pygame.K_n)
    assert (controls.hold(canvas), controls.paused) == ("next", False)
    press(pygame.K_q)
    assert controls.hold(canvas) == "quit"


def test_a_window_plays_until_it_is_closed(press):
    press(pygame.K_n, pygame.K_RIGHT, pygame.K_q)
    comm_envs.watch(SIGNAL, "scripted")
    assert not pygame.display.get_init()
