import math
import time

import gymnasium
import numpy as np
import pettingzoo
import pytest
import slow
from games import NAVIGATION
from hypothesis import given
from hypothesis import strategies as st

import comm_envs
from comm_envs import UsageError

both_back_ends = pytest.mark.parametrize("physics", ["pymunk", "compiled"])
TARGETS = [[2, 2], [5, 5]]
FAR = [[0.5, 6.5, 0], [6.5, 0.5, 0], [3.5, 6.5, 0]]


def placed(robots, targets=TARGETS, **options):
    env = comm_envs.make_batch(
        NAVIGATION, 1, n_robots=len(robots), n_targets=len(targets), **options
    )
    env.reset(starts={"robots": robots, "targets": targets})
    return env


def act(env, *actions):
    return env.step({"robot": np.broadcast_to(actions, env.actions["robot"].shape)})


@given(
    seed=st.integers(0, 2**32),
    n_robots=st.sampled_from([2, 4, 10]),
    arena_size=st.floats(4.5, 8),
    robot_radius=st.floats(0.1, 0.3),
    sonar_range=st.floats(0.2, 4),
    hearing_radius=st.floats(0, 6),
    crowding_penalty=st.floats(0, 3),
    physics=st.sampled_from(["pymunk", "compiled"]),
)
def test_sensors_and_reward_equal_their_references(seed, **options):
    env, rng = comm_envs.make_batch(NAVIGATION, 3, **options), np.random.default_rng(seed)
    env.reset(seed)
    for _ in range(15):
        actions = rng.uniform([-0.3, -0.3, 0], 1, env.actions["robot"].shape)
        step = env.step({"robot": actions})
    for world, seen in enumerate(step.observations["robot"]):
        robots, targets = env.robots[world].tolist(), env.targets[world].tolist()
        assert step.rewards[world] == pytest.approx(
            slow.reward(env.config, robots, targets), abs=1e-6
        )
        for robot in range(len(robots)):
            inside = any(math.dist(robots[robot][:2], target) <= 0.75 for target in targets)
            heard = slow.hearing(env.config, robots, actions[world, :, 2], robot)
            assert seen[robot] == pytest.approx(
                [*slow.sonar(env.config, robots, robot), int(inside), *heard], abs=3e-4
            )


def test_hearing_turns_with_the_robot_at_every_heading_and_bearing():
    """In VMAS 100, a sensor did not turn with its robot. Headings run past a full turn here."""
    headings, bearings = np.radians(np.mgrid[-400:400:7, 0.5:360:5]).reshape(2, -1)
    robots = np.full((len(headings), 2, 3), 3.5)
    robots[:, 0, 2] = headings
    robots[:, 1, :2] += 2 * np.column_stack([np.cos(bearings), np.sin(bearings)])
    env = comm_envs.make_batch(NAVIGATION, len(robots), n_robots=2)
    env.reset(starts={"robots": robots, "targets": TARGETS})
    heard = act(env, [0, 0, 0.75]).observations["robot"][:, 0, 9:]
    assert heard.tolist() == [
        slow.hearing(env.config, pair, [0, 0.75], 0) for pair in robots.tolist()
    ]


@pytest.mark.parametrize(("dx", "dy", "quadrant"), [(1, -1, 0), (1, 1, 1), (-1, 1, 2), (-1, -1, 3)])
def test_each_quadrant_includes_its_first_border(dx, dy, quadrant):
    step = act(placed([[3, 3, 0], [3 + dx, 3 + dy, 0]]), [0, 0, 1])
    assert step.observations["robot"][0, 0, 9:].tolist() == np.eye(4)[quadrant].tolist()


@both_back_ends
@pytest.mark.parametrize(
    ("robots", "reward", "solved"),
    [
        ([[2, 2, 0], [5, 5, 0], *FAR[:2]], 0.75, False),  # the paper's Figure 1, left
        ([[1.6, 2, 0], [2.4, 2, 0], [2, 2.5, 0], [5, 5, 0]], 0.5, False),  # and right
        ([[1.6, 2, 0], [2.4, 2, 0], [4.6, 5, 0], [5.4, 5, 0]], 1.0, True),
        ([[3.5, 3.5, 0], *FAR], 0.5, False),
    ],
)
def test_the_papers_snapshots(physics, robots, reward, solved):
    env = placed(robots, physics=physics, max_cycles=2)
    assert (act(env, [0, 0, 0]).rewards[0], env.success[0]) == (reward, False)
    assert (act(env, [0, 0, 0]).success[0], env.truncated[0], env.terminated[0]) == (
        solved,
        True,
        False,
    )


@both_back_ends
def test_wheels_give_the_documented_speed_and_turn(physics):
    env = placed([[3, 3, math.pi / 2], [1, 1, 0], [6, 3, 0], [3, 6, 0]], physics=physics)
    act(env, [1, 1, 0], [-1, 1, 0], [-9, -9, 0], [0, 1, 0])
    arc = [3 + 0.125 * math.cos(0.125), 6 + 0.125 * math.sin(0.125), 0.25]
    expected = [[3, 3.25, math.pi / 2], [1, 1, 0.5], [5.75, 3, 0], arc]
    assert env.robots[0] == pytest.approx(np.array(expected), abs=1e-5)


@both_back_ends
def test_two_stalls_end_the_episode_and_pay_for_the_rest(physics):
    env = placed(
        [[6.75, 1, 0], [6.75, 3, 0], [2, 2, 0], [3.5, 3.5, 0]], physics=physics, stall_limit=2
    )
    push, creep, rest = [1, 1, 0], [0.09, 0.09, 0], [0, 0, 0]
    assert not act(env, push, creep, rest, push).terminated[0]
    step = act(env, push, push, rest, rest)
    assert (step.terminated[0], step.truncated[0], step.rewards[0]) == (True, False, 0.625 * 199)


def test_beacons_say_one_and_deaf_robots_hear_nothing():
    pair = [[3, 3, 0], [4, 3, 0]]
    assert act(placed(pair, beacon=True), [0, 0, 0.2]).observations["robot"][0, 0, 9] == 1
    assert not act(placed(pair, hearing_radius=0), [0, 0, 1]).observations["robot"][..., 9:].any()


def test_options_resize_the_spaces():
    """In VMAS 140, no option set the number of rays, and so the size of an observation."""
    env = gymnasium.make(NAVIGATION, seat="all", n_robots=9, n_targets=3)
    assert env.reset(seed=0)[0].shape == env.observation_space.shape == (9, 13)
    assert env.action_space.shape == (9, 3)


def distances(one, other):
    return np.linalg.norm(one[:, :, None, :2] - other[:, None, :, :2], axis=-1)


def test_drawn_layouts_follow_the_rules():
    env = comm_envs.make_batch(NAVIGATION, 5000)
    env.reset(0)
    assert np.abs(env.targets - 3.5).max() <= 2.75 + 1e-6
    assert np.abs(env.robots[..., :2] - 3.5).max() <= 3.25 + 1e-6
    assert distances(env.targets, env.targets)[:, 0, 1].min() >= 1.5 - 1e-6
    assert distances(env.robots, env.targets).min() >= 1 - 1e-6
    assert (distances(env.robots, env.robots) + np.eye(4)).min() >= 0.5 - 1e-6
    assert abs(np.exp(1j * env.robots[..., 2]).mean()) < 0.03


@pytest.mark.parametrize(
    ("options", "layout", "message"),
    [
        ({"arena_size": 2}, None, "cannot be placed"),
        ({"arena_size": 2.5}, None, "cannot be placed"),
        ({"n_robots": 200}, None, "cannot be placed"),
        ({"n_robots": 5}, None, "divide evenly"),
        ({}, {"robots": [[1, 1, 0], [1.3, 1, 0], *FAR[:2]]}, "robots 0 and 1 overlap"),
        ({}, {"targets": [[2, 2], [3, 2]]}, "targets 0 and 1 overlap"),
        ({}, {"robots": [[0.1, 1, 0], *FAR]}, "robot 0 does not lie wholly inside"),
        ({}, {"robots": [[1, 1, np.nan], *FAR]}, "finite"),
        ({}, {"robots": FAR}, r"must be \(4, 3\)"),
    ],
)
def test_impossible_layouts_are_refused_quickly(options, layout, message):
    placed(FAR[:2])  # compile first
    started = time.process_time()
    with pytest.raises(UsageError, match=message):
        pettingzoo.make("parallel", NAVIGATION, **options).reset(options=layout)
    assert time.process_time() - started < 2


@both_back_ends
def test_a_million_random_steps_keep_robots_inside_and_apart(physics):
    env = comm_envs.make_batch(NAVIGATION, 1000, physics=physics, arena_size=4, max_cycles=1000)
    env.reset(0)
    rng, pairs = np.random.default_rng(0), np.triu_indices(4, 1)

    def offsets():
        return env.robots[:, pairs[0], :2] - env.robots[:, pairs[1], :2]

    before = offsets()
    for step in range(1000):
        if step % 5 == 0:  # held, and mostly forward, so that robots really ram each other
            actions = {"robot": rng.uniform(-1, 3, (1000, 4, 3))}
        env.step(actions)
        after = offsets()
        assert np.abs(env.robots[..., :2] - 2).max() <= 1.75 + 0.06
        assert np.linalg.norm(after, axis=-1).min() > 0.39
        assert (before * after).sum(-1).min() > 0  # no pair has changed sides
        before = after


def test_back_ends_agree_on_the_scripted_teams_and_the_protocol_wins():
    scores = {
        (team, physics): comm_envs.play_test(NAVIGATION, team, 1000, physics=physics).scores.mean()
        for team in ("random", "explorer", "protocol")
        for physics in ("pymunk", "compiled")
    }
    for team in ("random", "explorer", "protocol"):
        assert scores[team, "pymunk"] == pytest.approx(scores[team, "compiled"], abs=0.01)
    assert scores["protocol", "pymunk"] - 0.02 > scores["explorer", "pymunk"] > 0.7


def test_single_envs_default_to_pymunk_and_batches_to_compiled():
    assert gymnasium.make(NAVIGATION).unwrapped.batch.backend == "pymunk"
    assert pettingzoo.make("parallel", NAVIGATION).batch.backend == "pymunk"
    assert gymnasium.make_vec(NAVIGATION, 2).batch.backend == "compiled"


def test_a_world_depends_on_neither_threads_nor_neighbors():
    options = {"motor_noise": 0.1, "sensor_noise": 0.05, "max_cycles": 40, "arena_size": 4}

    def final_state(threads, seeds):
        env, before = (
            comm_envs.make_batch(NAVIGATION, len(seeds), **options),
            comm_envs.set_threads(threads),
        )
        comm_envs.rollout(env, "protocol", seeds)
        comm_envs.set_threads(before)
        return env.state()

    seeds = np.arange(9001)
    alone = final_state(1, seeds)
    assert np.array_equal(alone, final_state(3, seeds))
    assert np.array_equal(alone[5:30], final_state(1, seeds[5:30]))


def test_async_vector_env_works_after_a_threaded_batch_ran_in_the_parent():
    before = comm_envs.set_threads(2)
    comm_envs.rollout(comm_envs.make_batch(NAVIGATION, 9000, max_cycles=2), "explorer")
    comm_envs.set_threads(before)
    forked = gymnasium.make_vec(NAVIGATION, 2, vectorization_mode="async")
    native = gymnasium.make_vec(NAVIGATION, 2, physics="pymunk")
    forked.reset(seed=0), native.reset(seed=0)
    for _ in range(20):
        assert np.array_equal(forked.step(np.ones((2, 3)))[0], native.step(np.ones((2, 3)))[0])
    forked.close()


@pytest.mark.parametrize(("penalty", "reward"), [(0, 1.0), (0.5, 0.75), (2, 0.0)])
def test_the_crowding_penalty_changes_the_reward_and_not_what_is_solved(penalty, reward):
    crowded = [[1.6, 2, 0], [2.4, 2, 0], [2, 2.5, 0], [5, 5, 0]]
    env = placed(crowded, crowding_penalty=penalty, max_cycles=1)
    assert (act(env, [0, 0, 0]).rewards[0], env.success[0]) == (reward, False)


@both_back_ends
def test_stepping_never_changes_the_actions(physics):
    env = comm_envs.make_batch(NAVIGATION, 20, physics=physics, motor_noise=0.05, beacon=True)
    env.reset(0)
    env.actions["robot"][:] = [2, 0.5, 0]
    for _ in range(10):
        env.advance()
    env.actions["robot"][0, 0, 0] = np.nan
    with pytest.raises(UsageError, match="NaN"):
        env.advance()
    assert (env.actions["robot"][1:] == [2, 0.5, 0]).all()


@pytest.mark.parametrize("physics", ["compiled", "pymunk"])
@pytest.mark.parametrize("ratio", [0.0, 0.3, 1.0])
def test_a_robots_own_reward_is_its_part_of_the_teams(physics, ratio):
    env = comm_envs.make_batch(
        "PioneerNavigation-v0", 2, local_ratio=ratio, physics=physics, max_cycles=1
    )
    robots = [[2, 2.3, 0], [1.7, 1.7, 0], [2.3, 1.7, 0], [4, 1, 0]]
    env.reset(0, starts={"robots": [robots, [[5, 5, 0], *robots[1:]]], "targets": [[2, 2], [5, 5]]})
    team = env.step({"robot": np.zeros((2, 4, 3))}).rewards[:, None]
    own = np.array([[1 / 3, 1 / 3, 1 / 3, 0.5], [1, 1, 1, 0.5]])
    np.testing.assert_allclose(team, own.mean(1, keepdims=True), atol=1e-6)
    expected = ratio * own + (1 - ratio) * team
    np.testing.assert_allclose(env.agent_rewards["robot"], expected, atol=1e-6)
    env.step({"robot": np.zeros((2, 4, 3))})
    assert not env.agent_rewards["robot"].any()
