"""The experiments in adaptive difficulty: Tetris, the shooter and match-3."""
