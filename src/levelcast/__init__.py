"""Automated playtesting for puzzle games."""

import importlib
from typing import TYPE_CHECKING, Any

from levelcast.core.errors import LevelcastError

if TYPE_CHECKING:
    from levelcast.games.environment import Match3Env, Match3VectorEnv

__all__ = ["LevelcastError", "Match3Env", "Match3VectorEnv"]

# Imported on first use, so that no command waits for Gymnasium or the engine.
_LAZY = {
    "Match3Env": "levelcast.games.environment",
    "Match3VectorEnv": "levelcast.games.environment",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
