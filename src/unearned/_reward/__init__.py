"""Private. Rubrics, their lint, and the one reward function that reads them."""
