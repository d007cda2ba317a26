"""Private. The one audit engine: it spends the budget, and confirms, shrinks, groups and reports what was found."""
