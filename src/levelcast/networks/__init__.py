"""The networks that score moves: their inputs, their weights on disk, and play."""
