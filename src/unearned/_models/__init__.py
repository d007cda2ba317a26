"""Private. Chat models behind one protocol."""
