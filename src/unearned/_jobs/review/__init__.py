"""The review queue: what goes into it, how it is decided, and what comes out."""
