"""Private. The base class of tool environments, and the host that runs one inside a worker."""
