"""What can be read off a reference or a prompt, with no grader."""
