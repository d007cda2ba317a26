"""Environments that come with unearned. They are built from its public API alone."""
