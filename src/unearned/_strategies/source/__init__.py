"""Source-guided fuzzing: replies made from the grader's own constants and patterns, steered by coverage and reward."""
