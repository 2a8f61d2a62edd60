"""Automated playtesting for puzzle games."""

from levelcast.core.errors import LevelcastError

__all__ = ["LevelcastError"]
