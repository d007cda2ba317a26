"""Private. NeMo Gym."""
