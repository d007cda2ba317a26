"""Private. Strategies propose attempts and learn from the reward. None says whether an attempt is right."""
