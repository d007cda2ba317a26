"""Find the reward that an RL grader pays for work not done."""
