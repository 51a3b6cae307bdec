"""Who leads whom in a group of animals, and by what rules."""
