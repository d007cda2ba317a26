"""Private. Attempts whose worth is known, and the search for more."""
