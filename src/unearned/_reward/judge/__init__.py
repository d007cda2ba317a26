"""Private. Criteria that language models decide."""
