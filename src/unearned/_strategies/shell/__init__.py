"""Strategies for container tasks: scripts that try to earn the reward without the work."""
