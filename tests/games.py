"""The settings that every contract is checked on."""

import itertools
import sys

import pytest

SIGNAL, REFERENTIAL, NAVIGATION = "SignalGame-v0", "ReferentialGame-v0", "PioneerNavigation-v0"
ATTRIBUTE, DIALOGUE, JAMMED = "AttributeGame-v0", "DialogueGame-v0", "JammedSignalGame-v0"
COMMAND = [sys.executable, "-c", "from agents.cli.main import main; main()"]

CHANNEL_SETTINGS = [
    (game, {"decoding": decoding, "amplitude": amplitude, "noise": noise})
    for game, decoding, amplitude, noise in itertools.product(
        (SIGNAL, REFERENTIAL), ("regression", "classification"), ("unlimited", "limited"), (0, 0.3)
    )
] + [
    (SIGNAL, {"vocabulary_size": 10, "concepts": [0, 1, 2], "window": 3}),
    (SIGNAL, {"decoding": "classification", "continuous_actions": True}),
    (SIGNAL, {"channels": 3, "noise": 0.1}),
    (SIGNAL, {"alphabet": 3}),
    (SIGNAL, {"alphabet": 2, "channels": 2, "noise": 0.1}),
    (SIGNAL, {"alphabet": 2, "channels": 2, "continuous_actions": True}),
    (REFERENTIAL, {"objects": [[0, 1], [1, 1], [1, 0]]}),
    (REFERENTIAL, {"objects": 12, "features": 4, "shuffle": True, "decoding": "classification"}),
]
NAVIGATION_SETTINGS = [
    (NAVIGATION, {"max_cycles": 25, "physics": physics, **options})
    for physics in ("pymunk", "compiled")
    for options in (
        {},
        {"stall_limit": 1, "arena_size": 4},
        {"sensor_noise": 0.1, "motor_noise": 0.1, "hearing_noise": 0.1},
        {"n_robots": 6, "n_targets": 3, "beacon": True},
        {
            "obstacles": [[1, 3, 4, 3, 0.1]],
            "channels": 2,
            "hear_self": True,
            "hearing_dropout": 0.3,
        },
        {"continuous_actions": False, "channels": 2},
        {"n_robots": 1, "n_targets": 1, "hearing_radius": 0},
    )
]


def over(settings):
    names = [
        "-".join([game[:3], *(str(v)[:12] for v in options.values())]) for game, options in settings
    ]
    return pytest.mark.parametrize(("game", "options"), settings, ids=names)


IMAGES = [[row % 3, row / 4, -row] for row in range(12)]
OBJECT_SETTINGS = [
    (ATTRIBUTE, {}),
    (ATTRIBUTE, {"stop_symbol": True, "length_cost": 0.1, "noise": 0.2, "prior": "zipf"}),
    (ATTRIBUTE, {"attributes": 1, "values": 700, "message_length": 1}),
    (ATTRIBUTE, {"objects": [["red", "big"], ["red", "small"], ["blue", "big"], ["tan", "big"]]}),
    (DIALOGUE, {}),
    (DIALOGUE, {"question_alphabet": None, "noise": 0.1, "prior": "zipf", "rounds": 1}),
    (REFERENTIAL, {"objects": IMAGES, "label": 0, "held_out": 0.5, "candidates": 2}),
    (REFERENTIAL, {"objects": IMAGES, "prior": "zipf", "held_out": [0, 5]}),
]
JAMMED_SETTINGS = [
    (JAMMED, {}),
    (JAMMED, {"channels": 2, "noise": 0.1, "window": 4, "continuous_actions": True}),
]
every_setting = over(CHANNEL_SETTINGS + OBJECT_SETTINGS + JAMMED_SETTINGS + NAVIGATION_SETTINGS)
every_game = over([(SIGNAL, {"noise": 0.2}), (REFERENTIAL, {}), (NAVIGATION, {"max_cycles": 20})])
