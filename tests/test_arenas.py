"""Navigation beyond the default arena."""

import numpy as np
import pettingzoo
import pymunk
import pytest
import slow
from games import NAVIGATION
from gymnasium.spaces import Discrete
from hypothesis import given
from hypothesis import strategies as st

import agents
import comm_envs
from comm_envs import UsageError, analysis
from comm_envs.games.navigation import crowds
from comm_envs.games.navigation.signals import group_centers
from comm_envs.games.navigation.sonar import SONAR_ANGLES
from comm_envs.games.navigation.world import VX, VY

ROOMS = [[3.5, 0, 3.5, 2.5, 0.05], [3.5, 4.5, 3.5, 7, 0.05], [1.5, 3.5, 1.5, 3.5, 0.3]]
IN_EARSHOT = {"robots": [[3, 3, 0], [4, 3, 0], [3, 4, 0], [1.5, 3, 0]], "targets": [[6, 1], [6, 6]]}
both_physics = pytest.mark.parametrize("physics", ["compiled", "pymunk"])


@given(st.integers(0, 2**31))
def test_sonar_on_obstacles_equals_pymunks_ray_queries(seed):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 7, (5, 2))
    ends = starts + rng.uniform(-2, 2, (5, 2)) * [[1, 1], [1, 1], [1, 0], [0, 1], [0, 0]]
    obstacles = np.column_stack([starts, ends, rng.uniform(0.01, 0.3, 5)])
    alone = {"n_robots": 1, "n_targets": 1, "physics": "pymunk"}
    env = comm_envs.make_batch(NAVIGATION, 8, obstacles=obstacles, sonar_range=2, **alone)
    seen = env.reset(seed)["robot"][:, 0, :8]
    for world, (x, y, heading) in enumerate(env.robots[:, 0].tolist()):
        still = [each for each in slow.space_of(env.config, []).shapes if each.body.body_type]
        assert len(still) == 9
        # pymunk's query of a segment can miss its round end, so the ends are asked too.
        for place, radius in zip([*starts, *ends], np.tile(obstacles[:, 4], 2), strict=True):
            still.append(pymunk.Circle(pymunk.Body(), radius, tuple(place)))
            still[-1].cache_bb()
        gaps = []
        for angle in heading + np.radians(SONAR_ANGLES).ravel():
            far = pymunk.Vec2d(x, y) + pymunk.Vec2d(2.25, 0).rotated(angle)
            hits = [shape.segment_query((x, y), far) for shape in still]
            gaps.append(2.25 * min([1, *(hit.alpha for hit in hits if hit)]) - 0.25)
        expected = (1 - np.array(gaps) / 2).reshape(8, 2).mean(1)
        np.testing.assert_allclose(seen[world], expected, atol=2e-3)


@pytest.mark.parametrize(("physics", "worlds"), [("compiled", 5000), ("pymunk", 40)])
def test_no_robot_crosses_a_wall(physics, worlds):
    """A million steps on the compiled physics. The walls are thin, and leave gaps too narrow."""
    walls = [[2, 0.4, 2, 1.8, 0], [2, 2.2, 2, 3.6, 0], [0, 0, 1, 0.6, 0.02]]
    crowd = {"arena_size": 4, "n_robots": 8, "target_radius": 0.3, "max_speed": 2}
    env = comm_envs.make_batch(NAVIGATION, worlds, obstacles=walls, physics=physics, **crowd)
    env.reset(0)
    rng, is_east, nearest = np.random.default_rng(0), env.robots[..., 0] > 2, 1.0
    for step in range(200):
        if step % 10 == 0:
            env.actions["robot"][:] = rng.normal(0.8, 0.7, (worlds, 8, 3))
        env.advance()
        assert np.array_equal(env.robots[..., 0] > 2, is_east)
        nearest = min(nearest, abs(env.robots[..., 0] - 2).min())
    assert nearest < 0.22, "some robot must have tried a gap"


def test_layouts_keep_clear_of_obstacles():
    env = comm_envs.make_batch(NAVIGATION, 2000, obstacles=[[3.5, 0, 3.5, 7, 0.5]])
    env.reset(0)
    assert 0.75 <= abs(env.robots[..., 0] - 3.5).min() < 0.76
    assert 1.25 <= abs(env.targets[..., 0] - 3.5).min() < 1.27
    with pytest.raises(UsageError, match="robot 0 overlaps obstacle 0"):
        env.reset(starts=IN_EARSHOT)


@pytest.mark.parametrize(
    ("obstacles", "cause"),
    [
        ([[3.5, 3.5, 3.5, 3.5, 4]], "remove obstacles"),
        ([1, 2, 3, 4, 0.1], "rows of five"),
        ([[1, 2, 3, 4, -1]], "greater than or equal to 0"),
        ([[1, 2, 3, np.nan, 1]], "obstacles"),
    ],
)
def test_an_arena_that_cannot_be_laid_out_is_refused(obstacles, cause):
    with pytest.raises(UsageError, match=cause):
        comm_envs.make_batch(NAVIGATION, 1, obstacles=obstacles).reset(0)


@both_physics
def test_sound_passes_walls_and_lists_one_channel_after_the_other(physics):
    options = {"channels": 2, "hear_self": True, "obstacles": [[3.5, 2, 3.5, 3.5, 0.1]]}
    env = comm_envs.make_batch(NAVIGATION, 1, physics=physics, **options)
    assert not env.reset(0, starts=IN_EARSHOT)["robot"][..., 9:].any()
    said = [[0, 0, 0.1, 0.2], [0, 0, 0.3, 0.4], [0, 0, 0.5, 0.6], [0, 0, 0.7, 9]]
    seen = env.step({"robot": [said]}).observations["robot"][0, 0]
    np.testing.assert_allclose(seen[9:], [0.3, 0.5, 0.7, 0, 0.4, 0.6, 1, 0, 0.1, 0.2])
    assert env.state()[0, -4:].tolist() == pytest.approx([0.2, 0.4, 0.6, 1])


def test_a_missed_speaker_is_silent_on_all_channels_and_has_no_route():
    env = comm_envs.make_batch(NAVIGATION, 20_000, channels=2, hearing_dropout=0.3)
    env.reset(0, starts=IN_EARSHOT)
    env.actions["robot"][..., 2:] = 1
    before, heard = (env.advance().observations["robot"][:, 0, 9:].copy() for _ in range(2))
    assert np.array_equal(heard[:, :4], heard[:, 4:])
    assert np.array_equal(heard[:, :4] > 0, env.channel_routes()["robot.heard"][:, 0] >= 0)
    assert heard[:, :4].mean(0) == pytest.approx([0.7, 0.7, 0.7, 0], abs=0.015)
    for other in (heard[:, 1], before[:, 0]):
        assert (heard[:, 0] * other).mean() == pytest.approx(0.49, abs=0.015)


@both_physics
def test_discrete_actions_are_their_wheels_and_levels(physics):
    discrete, plain = (
        comm_envs.make_batch(NAVIGATION, 3, physics=physics, channels=2, continuous_actions=kind)
        for kind in (False, True)
    )
    wheels = np.array([[0, 0], [1, 1], [-1, -1], [-1, 1], [1, -1]])
    discrete.reset(0), plain.reset(0)
    for picks in np.random.default_rng(0).integers(45, size=(30, 3, 4, 1)):
        meant = np.concatenate([wheels[picks[..., 0] % 5], picks // 5 % 3 / 2, picks // 15 / 2], -1)
        seen = discrete.step({"robot": picks}).observations["robot"]
        assert np.array_equal(seen, plain.step({"robot": meant}).observations["robot"])
    env = pettingzoo.make("parallel", NAVIGATION, continuous_actions=False)
    assert env.action_space("robot_0") == Discrete(15)


def test_interventions_change_only_the_speech_in_a_discrete_action():
    env = comm_envs.make_batch(NAVIGATION, 200, continuous_actions=False)

    def first(policy):
        return comm_envs.record(env, policy, 0).actions["robot"][0]

    intact, held = first("random"), first(comm_envs.HeldSpeech(env, "random", 2))
    shuffled = first(comm_envs.ShuffledSpeech(env, "random"))
    assert np.array_equal(held, intact % 5 + 10)
    assert np.array_equal(shuffled % 5, intact % 5)
    assert sorted(shuffled.ravel() // 5) == sorted(intact.ravel() // 5)
    assert (shuffled != intact).mean() > 0.5


@pytest.mark.parametrize("algorithm", ["ga", "ppo"])
def test_learners_play_every_part_of_a_discrete_action(algorithm):
    settings = {"quiet_start": False, "initial_spread": 2, "validation_trials": 2}
    if algorithm == "ppo":
        pytest.importorskip("torch")
        settings = {"updates": 2, "validation_episodes": 2}
    options = {"continuous_actions": False, "max_cycles": 30}
    request = {"env": NAVIGATION, "algorithm": algorithm, "options": options, "settings": settings}
    played = set()
    for seed in range(3):
        run = agents.Run(request | {"seed": seed})
        run.step()
        env = comm_envs.make_batch(NAVIGATION, 50, **options)
        played |= set(comm_envs.record(env, run.team(), 0).actions["robot"].ravel().tolist())
    assert {each // 5 for each in played} == {0, 1, 2}
    assert len({each % 5 for each in played}) >= 3


def test_speech_is_grouped_around_its_peaks():
    rng = np.random.default_rng(0)
    peaks = np.array([[0.1, 0.9], [0.87, 0.9], [0.5, 0.2]])
    said = peaks[rng.choice(3, 5000, p=[0.7, 0.25, 0.05])] + rng.normal(0, 0.03, (5000, 2))
    np.testing.assert_allclose(group_centers(said), peaks, atol=0.04)


def signals_of(policy, **options):
    report = analysis.measure(NAVIGATION, policy, 200, physics="compiled", **options)
    return report["measures"]["signals_that_matter"], report["lexicon"]["signals"]


def test_the_scripted_call_is_a_signal_that_matters():
    count, rows = signals_of("protocol")
    assert sorted(row["level"] for row in rows) == ["0.00", "0.50", "1.00"]
    (call,) = (row for row in rows if row["level"] == "1.00")
    assert (call["verdict"], call["said when"][:21]) == ("matters", "on a target with room")
    assert count in (1, 2)


@pytest.mark.parametrize(
    ("team", "options"), [("explorer", {}), ("random", {}), ("protocol", {"hearing_radius": 0})]
)
def test_speech_that_nobody_uses_is_no_signal(team, options):
    assert signals_of(team, **options)[0] == 0


def test_targets_can_stay_in_their_places():
    env = comm_envs.make_batch(NAVIGATION, 500, target_places=[[1, 2], [5, 5]])
    assert not env.reset(0)["robot"][..., 8].any()
    assert (env.targets == [[1, 2], [5, 5]]).all()
    for places, cause in (([[1, 2]], "each of 2"), ([[1, 2], [1, 3]], "0 and 1 overlap")):
        with pytest.raises(UsageError, match=cause):
            comm_envs.make_batch(NAVIGATION, 1, target_places=places)


def test_scripted_teams_agree_between_the_back_ends_among_obstacles():
    for team in ("protocol", "explorer"):
        compiled, reference = (
            comm_envs.play_test(NAVIGATION, team, 300, obstacles=ROOMS, physics=each).scores.mean()
            for each in ("compiled", "pymunk")
        )
        assert compiled == pytest.approx(reference, abs=0.015)


def test_the_pymunk_back_end_moves_robots_as_pymunks_own_classes_do():
    options = {"obstacles": ROOMS, "n_robots": 12, "physics": "pymunk"}
    env = comm_envs.make_batch(NAVIGATION, 50, **options)
    policy, seen = comm_envs.make_policy(env, "protocol"), env.reset(3)
    policy.reset(np.ones(50, bool))
    spaces = {
        world: slow.space_of(env.config, env.robots[world, :, :2].tolist()) for world in (0, 49)
    }
    for _ in range(200):
        seen = env.step(policy.act(seen)).observations
        for world, space in spaces.items():
            for body, velocity in zip(
                space.bodies, env._robots[:, VX : VY + 1, world], strict=True
            ):
                body.velocity = velocity.tolist()
            for _ in range(5):
                space.step(0.05)
            places = np.array([body.position for body in space.bodies], np.float32)
            np.testing.assert_array_equal(env.robots[world, :, :2], places)


@pytest.mark.parametrize(("robots", "side"), [(30, 6), (70, 29), (256, 56)])
def test_a_crowd_plays_as_it_would_if_every_pair_were_looked_at(robots, side, monkeypatch):
    def episodes():
        options = {"n_robots": robots, "arena_size": side, "max_cycles": 40}
        env = comm_envs.make_batch(NAVIGATION, 20, **options)
        played = comm_envs.record(env, "protocol", 1)
        return played.observations["robot"], played.states, env.channel_routes()["robot.heard"]

    listed = episodes()
    monkeypatch.setattr(crowds, "FEW", robots)
    for with_lists, without in zip(listed, episodes(), strict=True):
        np.testing.assert_array_equal(with_lists, without)
