"""Private. Inspect."""
