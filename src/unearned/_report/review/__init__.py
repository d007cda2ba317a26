"""The review queue as people see it: on a local page, in the terminal, and as an export."""
