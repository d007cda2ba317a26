"""Private. The target, the export and the log reader for TRL."""
