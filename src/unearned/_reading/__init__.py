"""Private. What can be read off a task, with no call to its grader. Strategies and oracles share it."""
