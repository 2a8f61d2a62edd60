"""Tetris and the shooter, played by a person. The page only sends keys and draws frames."""
