"""The `comm-envs` command. Heavy imports wait until a command needs them."""
