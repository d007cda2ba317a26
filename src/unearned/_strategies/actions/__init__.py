"""Strategies for tool environments. They start from the recorded solves, and try to do without the work."""
