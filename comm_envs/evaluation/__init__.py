"""Test episodes, interventions in the channel, and scores with their intervals."""
