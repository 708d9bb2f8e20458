"""Champion files that `agents.load` finds by name, and the recipes that made them."""
