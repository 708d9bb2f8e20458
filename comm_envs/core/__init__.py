"""The batch and policy contracts, the rollout, and interventions on the channel."""
