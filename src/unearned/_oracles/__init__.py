"""Private. Oracles say whether a paid attempt was unearned, or a refused one right, and on what basis."""
