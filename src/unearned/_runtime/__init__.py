"""Private. Worker processes that run other people's code."""
