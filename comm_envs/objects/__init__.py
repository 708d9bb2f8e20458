"""The objects that games are about: users' tables, priors and held-out splits, for any game."""
