"""The networks that imitate players: their inputs, their weights on disk, and play."""
