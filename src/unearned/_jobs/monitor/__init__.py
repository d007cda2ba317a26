"""Watching a training run through its episodes. docs/monitor.md describes it."""
