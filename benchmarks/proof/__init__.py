"""Real training on an exploitable grader and on its repaired twin. docs/proof.md has the method."""
