"""Evolution as a learner: evolvers propose teams, a scorer plays them, and champions are kept."""
