"""Environments and analysis for studying how communication emerges.

Importing this package registers its ids with Gymnasium and PettingZoo. Everything else, as listed
in `__init__.pyi`, loads when first used.
"""

import lazy_loader

from comm_envs.registry import register_game

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_game("SignalGame-v0", "comm_envs.games.signaling.game:SignalGame")
register_game("ReferentialGame-v0", "comm_envs.games.referential.game:ReferentialGame")
register_game("AttributeGame-v0", "comm_envs.games.attribute.game:AttributeGame")
register_game("DialogueGame-v0", "comm_envs.games.dialogue.game:DialogueGame")
register_game("JammedSignalGame-v0", "comm_envs.games.jamming.game:JammedSignalGame")
register_game("PioneerNavigation-v0", "comm_envs.games.navigation.game:PioneerNavigation")
