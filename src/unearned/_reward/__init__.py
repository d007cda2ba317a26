"""Private. One reward function, the rubrics that it reads, and their lint."""
