"""Private. verifiers."""
