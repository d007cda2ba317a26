"""Private. The reader of Harbor's job folders."""
