"""Private. Harbor tasks, run in containers in the order of events of the Harbor runner."""
