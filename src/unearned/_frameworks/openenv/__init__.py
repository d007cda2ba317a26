"""Private. The target for OpenEnv."""
