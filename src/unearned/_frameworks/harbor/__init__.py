"""Private. Harbor's jobs."""
