"""Private. TRL."""
