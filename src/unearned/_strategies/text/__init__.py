"""Strategies for graders of text."""
