"""Attempts at a tool environment, made from its schemas, its recorded solves and what its tools return."""
