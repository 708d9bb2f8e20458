"""Runs the game contract on anyone's game, and says what is wrong in its terms."""

import copy
import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from comm_envs.analysis.transcripts import meanings_now
from comm_envs.core.arrays import Array, ByRole
from comm_envs.core.attachments import Attachment
from comm_envs.core.batch import BatchEnv
from comm_envs.core.contract import Channel
from comm_envs.core.policy import make_policy, scripted_names, seed_policy
from comm_envs.core.rollout import rollout
from comm_envs.errors import UsageError
from comm_envs.evaluation.interventions import idle_kinds, replaced
from comm_envs.registry import game_class, make_batch
from comm_envs.rendering.viewer import viewer_for

_WORLDS = 24
_DRAWS = 200
_MOST_STEPS = 10_000  # for a game that does not say how long its episodes are
_PROBED_STEPS = 20

Problems = Iterator[str]


def check_game(env_id: str, **options: Any) -> None:
    """Play a game, and raise a `UsageError` that lists where it breaks the contract.

    An error in the game's own code comes through as it is.

    Args:
        env_id: The game's id.
        **options: The game's options.
    """
    game_class(env_id).Config.require_free_names()
    game = make_batch(env_id, 1, **options)
    problems = list(dict.fromkeys(_episodes(game)))
    if not problems:  # the other checks need episodes that end and repeat
        for check in (_options, _independence, _channels, _declarations, _starts, _extras):
            problems += dict.fromkeys(check(game))
    if problems:
        raise UsageError("\n- ".join([f"{env_id} breaks the game contract:", *problems]))


def _fresh(
    game: BatchEnv, seeds: Array, starts: Any = None
) -> tuple[BatchEnv, Callable[[], ByRole]]:
    """A batch after its reset, and random actions that depend on each world's seed alone."""
    env = type(game)(game.config, len(seeds))
    env.reset(seeds, starts=starts)
    policy = make_policy(env, "random")
    seed_policy(policy, seeds)
    policy.reset(np.ones(len(seeds), np.bool_))
    return env, lambda: policy.act(env.observe())


def _snapshot(env: BatchEnv) -> Array:
    """All that can be seen of each world, a row a world."""
    rows = (env.observation_rows, env.flag_rows)
    return np.hstack([env.state(), *(each[:, : env.num_worlds].T for each in rows)])


def _earned(env: BatchEnv) -> Array:
    return env.reward_rows[:, : env.num_worlds].T.copy()


def _trace(game: BatchEnv, seeds: Array, starts: Any = None) -> Array:
    env, actions = _fresh(game, seeds, starts)
    seen = [_snapshot(env)]
    for _ in range(_PROBED_STEPS):
        env.step(actions())
        seen += [_snapshot(env), _earned(env)]
    return np.hstack(seen)


def _outside(values: Array, space: Any) -> bool:
    margin = 1e-5 * (1 + np.abs(values))
    return not ((values >= space.low - margin) & (values <= space.high + margin)).all()


def _spaces(env: BatchEnv) -> Problems:
    for name, role in env.roles.items():
        if _outside(env.observations[name], role.observation_space):
            yield f"an observation of {name} is NaN, or lies outside its observation space"
    if np.shape(env.state()) != (env.num_worlds, *env.state_space.shape):
        yield f"state() has shape {np.shape(env.state())}, but must be [worlds, *state_space.shape]"
    elif _outside(env.state(), env.state_space):
        yield "state() is NaN, or lies outside state_space"


def _episodes(game: BatchEnv) -> Problems:
    env, actions = _fresh(game, np.arange(_WORLDS))
    if problems := list(_spaces(env)):
        yield from problems
        return
    limit, returns = env.config.episode_steps or _MOST_STEPS, np.zeros(_WORLDS)
    paid = dict.fromkeys(env.contract.paid_apart, False)
    for _ in range(limit):
        over, before, given = env.finished, _snapshot(env), actions()
        env.step(given)
        yield from _spaces(env)
        yield from _frozen(env, over, before)
        if any((env.actions[name] != np.float32(given[name])).any() for name in given):
            yield "_step changes self.actions, which belong to the caller; work on a copy"
        if not np.isfinite(_earned(env)).all():
            yield "a reward is NaN or infinite"
        returns += env.rewards
        paid = {name: ever or bool(env.agent_rewards[name].any()) for name, ever in paid.items()}
        if env.finished.all():
            break
    else:
        yield f"an episode has not ended after {limit:,} steps: set terminated or truncated"
        return
    yield from (f"{name} is never paid: write its agent_rewards" for name in paid if not paid[name])
    own_only = set(paid) >= set(env.contract.sides[env.contract.first_side])
    if own_only and not returns.any():
        yield "rewards is never paid, and scores are made of it: write it beside agent_rewards"
    low, high = env.score_range()
    if not ((env.scores(returns) >= low - 1e-6) & (env.scores(returns) <= high + 1e-6)).all():
        yield "a score lies outside score_range()"
    before, chosen = _snapshot(env), np.arange(_WORLDS) % 2 == 0
    env.reset(mask=chosen)
    if (_snapshot(env) != before)[~chosen].any():
        yield "_reset changes worlds that are not in its mask"
    before = _snapshot(env)
    env.step(actions())
    yield from _frozen(env, ~chosen, before)


def _frozen(env: BatchEnv, over: Array, before: Array) -> Problems:
    if (_snapshot(env) != before)[over].any():
        yield "a finished world still changes: _step must leave it as it is"
    if _earned(env)[over].any():
        yield "a finished world still earns: its rewards and agent_rewards must be 0"


def _options(game: BatchEnv) -> Problems:
    options = game.config.as_dict()
    stored = json.loads(json.dumps(options))
    stored |= {name: own for name, own in options.items() if isinstance(own, Attachment)}
    if type(game.config).parse(stored).as_dict() != stored:
        yield "the options change when they are stored as JSON and read again"
    if game.default_seat not in (None, *game.seats):
        yield f"default_seat must be one of {', '.join(game.seats)}"


def _independence(game: BatchEnv) -> Problems:
    seeds = np.arange(_WORLDS)
    whole = _trace(game, seeds)
    if not np.array_equal(whole, _trace(game, seeds)):
        yield "equal seeds give different episodes: draw random numbers with self.uniform"
        return
    if not np.allclose(whole[:4:-2], _trace(game, seeds[:4:-2]), atol=1e-4):
        yield "a world depends on the others in its batch, or on its place there"
    used, actions = _fresh(game, seeds + _WORLDS)
    for _ in range(3):
        used.step(actions())
    used.reset(seeds)
    new, actions = _fresh(game, seeds)
    twin, leftover, copied = copy.deepcopy(new), False, True
    for _ in range(_PROBED_STEPS):
        leftover |= not np.array_equal(_snapshot(used), _snapshot(new))
        copied &= np.array_equal(_snapshot(twin), _snapshot(new))
        given = actions()
        for env in (used, new, twin):
            env.step(given)
    if leftover:
        yield "_reset leaves something of the last episode behind"
    if not copied:
        yield "a deep copy plays on differently: keep no views of the batch's arrays in attributes"


def _channels(game: BatchEnv) -> Problems:
    """Say something else in a copy, and see whose observations change."""
    if "shuffled" in idle_kinds(game):
        return
    contract = game.contract
    for speech in contract.speech:
        env, actions = _fresh(game, np.arange(_WORLDS))
        changed = set()
        for _ in range(_PROBED_STEPS):
            twin, given = copy.deepcopy(env), actions()
            env.step(given)
            twin.step(replaced(given, [speech], lambda _, said: np.roll(said, 1, axis=0)))
            for role, fields in contract.observed.items():
                differs = env.observations[role] != twin.observations[role]
                changed |= {field for field in fields if differs[..., field.features].any()}
        declared = {each.heard for each in contract.channels.values() if each.speech is speech}
        for field in changed - declared:
            if field.role != speech.role:
                yield (
                    f"{speech.path} reaches {field.path}, which does not declare that it hears it, "
                    "so deafening would not cut it"
                )
        for field in declared - changed:
            # In the short form a listener may hear only some of those who speak.
            if game.roles[field.role].observes or not changed:
                yield f"{field.path} is said to hear {speech.path}, but never changes with it"


def _declarations(game: BatchEnv) -> Problems:
    env, actions = _fresh(game, np.arange(_WORLDS))
    env.step(actions())
    try:
        meanings_now(env)
        for path, answers in env.right_answers().items():
            field = env.contract.acted_field(path)
            if len(answers) != _WORLDS or np.size(answers) % (_WORLDS * field.size):
                yield f"the right answers of {path} need {field.size} values a world or an agent"
                continue
            values, (low, high) = np.reshape(answers, (-1, field.size)), field.bounds
            if ((values < low) | (values > high)).any():
                yield f"a right answer of {path} cannot be played there"
        for path, routes in env.channel_routes().items():
            heard = env.contract.observed_field(path)
            channels = [each for each in env.contract.channels.values() if each.heard is heard]
            if len(channels) != 1 or not _are_routes(env, channels[0], np.asarray(routes)):
                yield f"the routes of {path} must be [worlds, listeners, slots] of speakers or -1"
            elif (np.asarray(routes) < 0).all() and _hears_speech(game, channels[0]):
                yield f"the routes of {path} name nobody, but speech arrives there"
    except UsageError as error:
        yield str(error)


def _hears_speech(game: BatchEnv, channel: Channel) -> bool:
    """Whether other speech in the first step changes what is heard after it."""
    heard = []
    for shift in (0, 1):
        env, actions = _fresh(game, np.arange(_WORLDS))
        rolled = functools.partial(lambda by, _, said: np.roll(said, by, axis=0), shift)
        env.step(replaced(actions(), [channel.speech], rolled))
        heard.append(env.observations[channel.heard.role][..., channel.heard.features])
    return not np.array_equal(heard[0], heard[1])


def _are_routes(env: BatchEnv, channel: Channel, routes: Array) -> bool:
    speakers, listeners = (env.roles[field.role].count for field in channel)
    fits = routes.ndim == 3 and routes.shape[:2] == (_WORLDS, listeners)
    return fits and routes.dtype.kind == "i" and routes.min() >= -1 and routes.max() < speakers


def _starts(game: BatchEnv) -> Problems:
    trained, held_out = game.test_starts(), game.held_out_starts()
    if unnamed := (trained.keys() | held_out.keys()) - set(game.start_names):
        yield f"start_names lacks {min(unnamed)!r}"
        return
    if _as_set(trained) & _as_set(held_out):
        yield "a start is both in test_starts and in held_out_starts"
    seeds = np.arange(_WORLDS)
    for cases in filter(None, (trained, held_out)):
        some = {name: np.asarray(own)[seeds % len(own)] for name, own in cases.items()}
        others = {name: np.roll(own, 1, axis=0) for name, own in some.items()}
        played = _trace(game, seeds, some)
        if np.array_equal(played, _trace(game, seeds, others if len(_as_set(some)) > 1 else None)):
            yield "_reset ignores its starts"
            return
        begun = [_snapshot(_fresh(game, seeds + shift, some)[0]) for shift in (0, _WORLDS)]
        if not game.config.is_random and not np.array_equal(begun[0], begun[1]):
            yield "is_random is False, but a listed start does not fix the episode"
        if cases is held_out and len(_rows(begun[0])) >= len(_as_set(some)):
            drawn = _rows(_snapshot(_fresh(game, np.arange(_DRAWS))[0]))
            if len(drawn) > 1 and drawn & _rows(begun[0]):
                yield "a reset without starts draws a held-out one: _reset must leave those out"


def _rows(table: Array) -> set[tuple[Any, ...]]:
    return set(map(tuple, table.tolist()))


def _as_set(cases: dict[str, Array]) -> set[tuple[Any, ...]]:
    columns = [np.reshape(each, (len(each), -1)) for each in cases.values()]
    return _rows(np.hstack(columns)) if columns else set()


def _extras(game: BatchEnv) -> Problems:
    env, actions = _fresh(game, np.arange(2))
    viewer = viewer_for(env)
    viewer.begin(env)
    viewer.render()
    while not viewer.finished:
        env.step(actions())
        viewer.follow(env)
    viewer.render()
    for name in scripted_names(type(game)):
        try:
            rollout(env, name, 0)
        except UsageError as error:
            yield f"the scripted team {name!r} cannot play: {error}"
