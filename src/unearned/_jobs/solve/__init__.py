"""`unearned solve`: a person, a model or a script works a task, as its expert or as an adversary."""
