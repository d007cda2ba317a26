"""What a coding task asks for, and whether two solutions behave alike."""
