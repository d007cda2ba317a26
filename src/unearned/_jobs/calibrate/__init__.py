"""Private. How hard each task is, from attempts that a model makes or that a log holds."""
