"""Private. Files that users bring."""
