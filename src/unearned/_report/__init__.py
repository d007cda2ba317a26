"""Private. Reports for people and for programs. These modules return text, and print nothing."""
