"""A language of symbols for objects that are made of attributes."""
