"""Logging moves as a studio's game would: each with the state before it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.agents.agent import Agent
from levelcast.core.seeds import Seeds
from levelcast.games.capabilities import MoveCells, Searchable, require
from levelcast.games.cells import CELL_COLUMNS
from levelcast.games.interface import WAIT, Batch, Game, Moves, Observation
from levelcast.telemetry.states import state_columns


class MoveLog:
    """The logged moves of one level."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._search = require(game, Searchable, "logging moves")
        self._cells = require(game, MoveCells, "logging moves")
        self._columns: list[dict[str, np.ndarray]] = []
        self._states: list[Observation] = []

    def recording(self, agent: Agent, names: np.ndarray, tracked: np.ndarray) -> Agent:
        """The agent, with the moves of a batch's tracked attempts logged under their names."""
        return _Recorded(self, agent, names, tracked, np.zeros(len(names), np.int32))

    def add(
        self, batch: Batch, rows: np.ndarray, codes: np.ndarray, keys: dict[str, np.ndarray]
    ) -> None:
        part = self._search.copy(batch, rows, np.zeros(len(rows), np.uint64))
        cells = self._cells.move_cells(part, Moves(codes, np.arange(len(rows) + 1)))
        self._columns.append(keys | dict(zip(CELL_COLUMNS, cells.T, strict=True)))
        self._states.append(self._game.observe(part))

    def table(self, attempts: pd.Series) -> pa.Table | None:
        """The moves of these attempts, or None if none was logged."""
        if not self._states:
            return None
        state = Observation(
            _join([state.layers for state in self._states]),
            _join([state.counters for state in self._states]),
        )
        table = pa.table(_join(self._columns) | state_columns(self._game, state))
        table = table.filter(pc.is_in(table["attempt"], pa.array(attempts.tolist())))
        return table.sort_by([("attempt", "ascending"), ("step", "ascending")])


@dataclass
class _Recorded:
    log: MoveLog
    agent: Agent
    names: np.ndarray
    tracked: np.ndarray
    steps: np.ndarray

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        codes = self.agent.choose(batch, moves, seeds)
        if len(rows := np.flatnonzero(self.tracked & (codes != WAIT))):
            keys = {"attempt": self.names[rows], "step": self.steps[rows]}
            self.log.add(batch, rows, codes[rows], keys)
            self.steps[rows] += 1
        return codes


def _join(parts: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Concatenate arrays by name, with zeros where a part lacks one."""
    samples = {name: array for part in parts for name, array in part.items()}
    sizes = [len(next(iter(part.values()), ())) for part in parts]
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.zeros((size, *like.shape[1:]), like.dtype)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name, like in samples.items()
    }
