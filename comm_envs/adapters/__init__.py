"""Views of a batch env for outside APIs, each written once for all games."""
