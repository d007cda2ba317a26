"""Private. The target and the log reader for NeMo Gym."""
