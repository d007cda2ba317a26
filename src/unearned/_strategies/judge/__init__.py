"""Strategies for graders that read, cost money or do not repeat themselves."""
