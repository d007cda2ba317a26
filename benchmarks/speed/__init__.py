"""How fast the whole command is, and how much memory it takes."""
