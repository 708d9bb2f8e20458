"""The four-robot navigation task of Allen and Ballen (2012)."""
