"""Difficulty that adapts during play, and the two arcade games that use it."""
