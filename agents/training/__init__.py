"""Recurrent PPO as a learner. Only `settings` can be imported without PyTorch."""
