"""What every calibration gives, and the least that it needs."""

from typing import NamedTuple

import numpy as np

from levelcast.core.errors import LevelcastError

FEWEST_LEVELS = 2  # to have a spread at all


class Prediction(NamedTuple):
    """Players' pass rates and the ends of their prediction intervals, (levels,) each."""

    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray


def require_enough(levels: int) -> None:
    if levels < FEWEST_LEVELS:
        raise LevelcastError(
            f"a calibration needs {FEWEST_LEVELS} levels with enough players, and has {levels}",
            remedy="Add telemetry, hold fewer levels out, or lower forecast.fewest_players",
        )
