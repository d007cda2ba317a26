"""Private. The work behind each command. Jobs return findings and print nothing."""
