"""What the schemas and the recorded solves of an environment say about its tools."""
