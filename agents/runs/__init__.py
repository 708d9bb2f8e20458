"""One evolutionary run: its specification, its loop and its folder."""
