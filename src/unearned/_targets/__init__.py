"""Private. Things that score an attempt."""
