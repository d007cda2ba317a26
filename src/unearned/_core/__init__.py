"""Private. The words that every other layer speaks."""
