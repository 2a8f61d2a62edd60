"""Ways to choose a move."""
