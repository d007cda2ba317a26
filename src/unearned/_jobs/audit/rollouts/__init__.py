"""Real rollouts in an audit: they are joined to tasks, rescored, and used as seeds of the search."""
