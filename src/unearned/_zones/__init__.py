"""What an agent can reach, and what is kept from it."""
