"""Drawing with pygame: shared strokes, the window, and recording."""
