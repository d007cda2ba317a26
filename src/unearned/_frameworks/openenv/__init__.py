"""Private. OpenEnv."""
