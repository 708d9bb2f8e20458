"""What robots' [..., features] actions stand for, whether they are continuous or discrete."""

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.core.contract import Contract
from comm_envs.games.navigation.config import MOVES

_WHEELS = np.array(list(MOVES.values()), np.float32)


def wheel_speeds(contract: Contract, actions: Array) -> Array:
    """[..., (left, right)] from -1 to 1."""
    field = contract.acted["robot"][0]
    return _WHEELS[field.read(actions)[..., 0]] if field.choices else field.read(actions)


def speech_levels(contract: Contract, actions: Array) -> Array:
    """[..., channels] from 0 to 1."""
    return np.concatenate([each.read(actions) / each.bounds[1] for each in contract.speech], -1)
