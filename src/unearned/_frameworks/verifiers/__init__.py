"""Private. The target, the export and the log readers for verifiers."""
