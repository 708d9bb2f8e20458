"""All that the baselines know of particular games, a file for each. No game needs one."""
