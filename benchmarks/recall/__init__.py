"""What unearned and its peers find on the corpus of known defects. Runs in the environment that has the graders."""
