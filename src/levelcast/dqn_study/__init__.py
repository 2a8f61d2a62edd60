"""Deng's paper, repeated: DQNs against baselines, on an open board played for score."""
