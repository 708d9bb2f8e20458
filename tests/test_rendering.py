import gymnasium
import imageio.v2 as imageio
import numpy as np
import pygame
import pytest
from games import SIGNAL, every_game

import comm_envs
from comm_envs.rendering.canvas import Canvas
from comm_envs.rendering.watch import Controls


@every_game
def test_headless_frames_are_not_blank_and_record_through_wrappers(game, options, tmp_path):
    """PettingZoo 864 and SuperSuit 241."""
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
