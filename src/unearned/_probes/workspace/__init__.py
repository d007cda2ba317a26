"""Private. Scripts that try to earn a container task's reward without doing its work."""
