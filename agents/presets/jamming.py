"""The jammed signaling game."""

from agents.presets.signaling import SignalingPreset


class JammingPreset(SignalingPreset):
    ends_when_flawless = False
