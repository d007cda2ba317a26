"""Private. The base of tool environments, and their side of a worker."""
