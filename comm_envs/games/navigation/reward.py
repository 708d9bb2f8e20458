"""Targets, the paper's reward and the end of an episode, for both physics back ends."""

from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import (
    Lanes,
    full_like,
    load,
    local_lanes,
    maximum,
    minimum,
    store,
    where,
)
from comm_envs.core.arrays import SUCCESS, TERMINATED, TRUNCATED, Array, Mask
from comm_envs.games.navigation.config import MAX_TARGETS, ON_TARGET
from comm_envs.games.navigation.world import (
    LAST_X,
    LAST_Y,
    VX,
    VY,
    Rules,
    X,
    Y,
    features,
    observe,
    place_of,
)


@helper
def _is_within(
    rules: Rules, place: tuple[Lanes, Lanes], targets: Array, target: int, first: int
) -> Lanes:
    x, y = place_of(targets, target, first)
    dx, dy = place[0] - x, place[1] - y
    return where(dx * dx + dy * dy <= rules.target_radius**2, 1.0, 0.0)


@helper
def _excess(robots: Array, targets: Array, count: Lanes) -> Lanes:
    return maximum(count - len(robots) // len(targets), 0.0)


@helper
def _earnings(rules: Rules, inside: Lanes, excess: Lanes) -> Lanes:
    return inside * 0.5 - excess * (2.0 * rules.crowding_penalty)


@helper
def occupy(
    rules: Rules, robots: Array, targets: Array, observations: Array, first: int, live: Lanes
) -> tuple[Lanes, Lanes]:
    """Write the target sensors, and count the robots in a target and those too many."""
    counts, zero = local_lanes(MAX_TARGETS), full_like(load(targets, (0, X, first)), 0.0)
    for target in range(len(targets)):
        counts[target] = zero
    for robot in range(len(robots)):
        place, on_target = place_of(robots, robot, first), zero
        for target in range(len(targets)):
            within = _is_within(rules, place, targets, target, first)
            counts[target] += within
            on_target += within
        row = robot * features(rules) + ON_TARGET
        observe(observations, row, first, live, minimum(on_target, 1.0))
    inside = excess = zero
    for target in range(len(targets)):
        inside += counts[target]
        excess += _excess(robots, targets, counts[target])
    return inside, excess


@helper
def _stalled(rules: Rules, robots: Array, first: int) -> Lanes:
    """How many robots were told to drive, and covered under half of the distance."""
    count = full_like(load(robots, (0, X, first)), 0.0)
    for robot in range(len(robots)):
        vx, vy = load(robots, (robot, VX, first)), load(robots, (robot, VY, first))
        dx = load(robots, (robot, X, first)) - load(robots, (robot, LAST_X, first))
        dy = load(robots, (robot, Y, first)) - load(robots, (robot, LAST_Y, first))
        speed_squared = vx * vx + vy * vy
        driving = speed_squared > (0.1 * rules.max_speed) ** 2
        short = dx * dx + dy * dy < speed_squared * (0.5 * rules.time_step) ** 2
        count += where(driving & short, 1.0, 0.0)
    return count


@helper
def _pay_robots(
    rules: Rules, robots: Array, targets: Array, rewards: Array, first: int, steps_paid: Lanes
) -> None:
    """Those in a target share its earnings equally, so the robots' mean is the team's reward."""
    own = steps_paid * rules.local_ratio
    for robot in range(len(robots)):
        shared = load(rewards, (0, first)) * (1.0 - rules.local_ratio)
        store(rewards, (1 + robot, first), shared + own * 0.5)
    for target in range(len(targets)):
        count = full_like(steps_paid, 0.0)
        for robot in range(len(robots)):
            count += _is_within(rules, place_of(robots, robot, first), targets, target, first)
        part = own * _earnings(rules, count, _excess(robots, targets, count)) / maximum(count, 1.0)
        for robot in range(len(robots)):
            earned = part * _is_within(
                rules, place_of(robots, robot, first), targets, target, first
            )
            store(rewards, (1 + robot, first), load(rewards, (1 + robot, first)) + earned)


@helper
def settle(
    rules: Rules,
    robots: Array,
    targets: Array,
    inside: Lanes,
    excess: Lanes,
    steps: Array,
    rewards: Array,
    flags: Mask,
    first: int,
    live: Lanes,
) -> None:
    """Count the step, pay for it, and end the episodes that are over."""
    taken = load(steps, first) + where(live, 1.0, 0.0)
    store(steps, first, taken)
    reward, steps_paid = _earnings(rules, inside, excess) / len(robots) + 0.5, where(live, 1.0, 0.0)
    ended = live & (taken >= rules.max_cycles)
    store(flags, (TRUNCATED, first), load(flags, (TRUNCATED, first)) | ended)
    if rules.stall_limit:
        cut_off = live & ~ended & (_stalled(rules, robots, first) >= rules.stall_limit)
        steps_paid = where(cut_off, rules.max_cycles + 1.0 - taken, steps_paid)
        store(flags, (TERMINATED, first), load(flags, (TERMINATED, first)) | cut_off)
        ended = ended | cut_off
    store(rewards, (0, first), where(live, reward * steps_paid, 0.0))
    if rules.local_ratio:
        _pay_robots(rules, robots, targets, rewards, first, steps_paid)
    solved = ended & (inside - excess >= len(robots))
    store(flags, (SUCCESS, first), load(flags, (SUCCESS, first)) | solved)
