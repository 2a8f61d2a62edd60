"""Deng's comparison of DQNs with search, on an open board."""
