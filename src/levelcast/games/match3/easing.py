"""Refills that favour one colour, which brings more matches and longer cascades."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from levelcast.games.match3.engine.state import COLOUR_BIT, MAX_CELLS, Refill
from levelcast.games.match3.game import Attempts

UNEASED = -1


def colour_merits(batch: Attempts, rows: np.ndarray) -> np.ndarray:
    """(rows, the level's colours): those that an order still needs lead, then the commonest."""
    colours = np.arange(1, batch.level.colours + 1)
    on_board = (batch.states["colour"][rows, None] == COLOUR_BIT[colours, None]).sum(axis=2)
    return on_board + MAX_CELLS * (batch.states["needed"][rows][:, colours] > 0)


@contextmanager
def eased(batch: Attempts, colours: np.ndarray, *, percent: int) -> Iterator[None]:
    """Within the block, so many of an attempt's new pieces take its colour before any is drawn.

    colours: (n,), each a column of `colour_merits` or `UNEASED`. Put only the step in the block,
    or a player who imagines a move would foresee the help.
    """
    states, rows = batch.states, np.flatnonzero(colours != UNEASED)
    if not np.isin(colours[rows], range(batch.level.colours)).all() or not 0 <= percent <= 100:
        raise ValueError(f"cannot favour the colours {np.unique(colours[rows])} by {percent}%")
    usual = states["usual_refill"][rows]
    states["favoured"][rows], states["favour"][rows] = COLOUR_BIT[colours[rows] + 1], percent
    states["refill"][rows] = states["usual_refill"][rows] = Refill.EASED
    try:
        yield
    finally:
        states["refill"][rows] = states["usual_refill"][rows] = usual
