"""The signaling game's scripted pair, with a receiver that can pick among candidates."""

from comm_envs.core.arrays import Array
from comm_envs.games.referential.config import ReferentialConfig
from comm_envs.games.signaling.scripted import ScriptedPair


class ScriptedPicker(ScriptedPair):
    """Knows every object. It sends an object's number or label, and picks a candidate that fits."""

    def __init__(self, config: ReferentialConfig) -> None:
        super().__init__(config, config.labels)

    def _answers(self, meant: Array, also_seen: Array) -> Array:
        if not also_seen.size:
            return meant
        candidates = self._meanings_of(also_seen.reshape(-1, self._width)).reshape(len(meant), -1)
        return abs(candidates - meant[:, None]).argmin(1)
