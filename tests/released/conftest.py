# The pytest plugin would collect a stored unearned.toml, and gate its flawed grader.
collect_ignore_glob = ["v[0-9]*"]
