"""The signaling game's scripted pair, with a receiver that can pick among candidates."""

import numpy as np

from comm_envs.core.arrays import Array
from comm_envs.games.signaling.scripted import ScriptedPair


class ScriptedPicker(ScriptedPair):
    """Sends an object's number, and picks the candidate that is most like that object."""

    def _answers(self, concepts: Array, also_seen: Array) -> Array:
        if not also_seen.size:
            return concepts
        candidates = also_seen.reshape(len(concepts), -1, self._table.shape[1])
        return np.abs(candidates - self._table[concepts][:, None]).sum(-1).argmin(-1)
