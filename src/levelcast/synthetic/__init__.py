"""The levels and players of the demo."""
