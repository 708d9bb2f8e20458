"""A sender's messages for all objects, held-out ones included."""

import functools
from typing import Any

import numpy as np

from comm_envs.analysis.corpus import Corpus, Messages
from comm_envs.analysis.language import Language
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.core.policy import make_policy
from comm_envs.core.rollout import play
from comm_envs.core.seeds import Purpose, episode_seeds
from comm_envs.games.attribute.config import STOP, AttributeConfig
from comm_envs.games.attribute.game import AttributeGame
from comm_envs.objects.pools import shuffled_range

_MOST_OBJECTS = 10_000
_BATCH_BYTES = 200_000_000


class AttributeLanguage(Language):
    noise_option = "noise"
    noise_levels = (0.0, 0.05, 0.1, 0.2, 0.5, 1.0)
    config: AttributeConfig

    def episodes_to_record(self, episodes: int) -> int:
        """Enough for most objects to recur, if there are not too many for that."""
        trained = len(self.config.pool.trained)
        return max(episodes, 8 * trained) if trained <= _MOST_OBJECTS else episodes

    @functools.cached_property
    def corpus(self) -> Corpus:
        """Each object once, or a fixed sample of very many. The stop symbol is left out."""
        config = self.config
        world, pool = config.world, config.pool
        objects = np.sort(shuffled_range(pool.count, 0)[:_MOST_OBJECTS])
        batches = 1 + len(objects) * self.game.world_bytes // _BATCH_BYTES
        said = np.vstack([self._said(part) for part in np.array_split(objects, batches)])
        if config.stop_symbol:
            said[np.maximum.accumulate(said == STOP, axis=1)] = -1
        weights = None if pool.weights is None else pool.weights[objects]
        return Corpus(world.names, world.codes[objects], Messages(said), weights, world.values)

    def _said(self, objects: Array) -> Array:
        env, steps = AttributeGame(self.config, len(objects)), []

        def keep(_: Any, actions: Any) -> None:
            steps.append(np.array(actions["sender"], np.int64)[:, 0, 0])

        seeds = episode_seeds(Purpose.TEST, len(objects), objects[0])
        play(env, make_policy(env, self.policy), seeds, {"object": objects}, on_action=keep)
        return np.stack(steps[:-1], axis=1)

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        corpus, config = self.corpus, self.config
        if config.stop_symbol:
            sent = np.minimum(corpus.messages.lengths + 1, config.message_length)
            report["measures"]["mean_symbols_sent"] = float(
                np.average(sent, weights=corpus.frequencies)
            )
