"""Private. The export and the log reader for verl."""
