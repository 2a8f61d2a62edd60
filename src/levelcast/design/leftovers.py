"""Where a level is lost."""

import numpy as np

from levelcast.forecast.forecaster import Forecaster
from levelcast.games.capabilities import CellsLeft
from levelcast.games.interface import Ending, Level
from levelcast.simulation.series import Series


def leftovers(
    forecaster: Forecaster, level: Level, *, seed: int = 0, attempts: int = 200
) -> list[list[float]] | None:
    """For each cell, the share of lost attempts that still had something to clear there.

    All zeros if no attempt was lost, and None for a game without `CellsLeft`.
    """
    game, agent, batch = forecaster.game, forecaster.agent, forecaster.manifest.batch
    if not isinstance(game, CellsLeft):
        return None
    parts = []
    for part in Series(level, agent, attempts, seed).batches(batch):
        play = part.start(game)
        play.finish()
        parts.append(game.cells_left(play.batch)[game.outcome(play.batch).ending != Ending.WON])
    lost = np.concatenate(parts)
    return (lost.sum(axis=0) / max(1, len(lost))).tolist()
