"""Automated playtesting for puzzle games."""

import importlib
from typing import TYPE_CHECKING, Any

from levelcast.core.errors import LevelcastError

if TYPE_CHECKING:
    from levelcast.adapt.director import Director, Learning, Part
    from levelcast.adapt.skill import SkillModel, fit_shortfall_model, fit_skill_model
    from levelcast.adapt.skill_help import SkillHelp
    from levelcast.design.api import (
        compare_levels,
        forecast_level,
        load_forecaster,
        load_level,
        simulate_level,
        tune_level,
    )
    from levelcast.design.tuning import Locks
    from levelcast.games.capabilities import Findings, MoveFeature
    from levelcast.games.environment import Match3Env, Match3VectorEnv
    from levelcast.games.interface import WAIT, Counter, Ending, Layer, Moves, Observation, Outcome

__all__ = [
    "WAIT",
    "Counter",
    "Director",
    "Ending",
    "Findings",
    "Layer",
    "Learning",
    "LevelcastError",
    "Locks",
    "Match3Env",
    "Match3VectorEnv",
    "MoveFeature",
    "Moves",
    "Observation",
    "Outcome",
    "Part",
    "SkillHelp",
    "SkillModel",
    "compare_levels",
    "fit_shortfall_model",
    "fit_skill_model",
    "forecast_level",
    "load_forecaster",
    "load_level",
    "simulate_level",
    "tune_level",
]

# Imported on first use, so that no command waits for Gymnasium or the engine.
_LAZY = {
    **dict.fromkeys(
        ("WAIT", "Counter", "Ending", "Layer", "Moves", "Observation", "Outcome"),
        "levelcast.games.interface",
    ),
    "Findings": "levelcast.games.capabilities",
    "MoveFeature": "levelcast.games.capabilities",
    "Locks": "levelcast.design.tuning",
    "Match3Env": "levelcast.games.environment",
    "Match3VectorEnv": "levelcast.games.environment",
    "compare_levels": "levelcast.design.api",
    "forecast_level": "levelcast.design.api",
    "load_forecaster": "levelcast.design.api",
    "load_level": "levelcast.design.api",
    "simulate_level": "levelcast.design.api",
    "tune_level": "levelcast.design.api",
    "SkillHelp": "levelcast.adapt.skill_help",
    "SkillModel": "levelcast.adapt.skill",
    "fit_shortfall_model": "levelcast.adapt.skill",
    "fit_skill_model": "levelcast.adapt.skill",
    "Director": "levelcast.adapt.director",
    "Learning": "levelcast.adapt.director",
    "Part": "levelcast.adapt.director",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    """So that a notebook completes the names that are not imported yet."""
    return sorted({*globals(), *__all__})
