"""Private. verl."""
