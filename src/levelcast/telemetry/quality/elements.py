"""Where the rules reject logged moves: by the level's elements, and by what the move touches.

Levels that were converted from another game break where the two games' rules differ.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from levelcast.games.capabilities import LevelElements, MoveCells
from levelcast.games.cells import CELL_COLUMNS
from levelcast.games.interface import Game, Level
from levelcast.telemetry.states import board_shape, has_states, observation_of

_VALUES = 256  # a layer has a byte for each cell


class Rejections:
    def __init__(self, game: Game) -> None:
        self._game = game
        # Levels, moves and rejected moves, in all and by element.
        self._all = np.zeros(3, int)
        self._elements: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
        # Moves and rejected moves, by layer and value.
        self._touched: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, _VALUES), int))

    def add(self, level: Level, table: pa.Table, illegal: np.ndarray, checked: int) -> None:
        counts = np.array([1, checked, illegal.sum()])
        self._all += counts
        if isinstance(self._game, LevelElements):
            for element in self._game.level_elements(level):
                self._elements[element] += counts
        if isinstance(self._game, MoveCells) and has_states(table):
            self._add_touched(level, table, illegal)

    def by_element(self) -> list[dict[str, Any]]:
        """The moves on levels that have each element, beside those on levels that lack it."""
        return self._ranked(
            [
                {"element": name, "levels": int(levels)} | self._shares(moves, rejected)
                for name, (levels, moves, rejected) in sorted(self._elements.items())
            ]
        )

    def by_cell(self) -> list[dict[str, Any]]:
        """The moves from or to a cell with each value of a layer, beside all other moves."""
        return self._ranked(
            [
                {"layer": name, "value": int(value)} | self._shares(*counts[:, value])
                for name, counts in sorted(self._touched.items())
                for value in np.flatnonzero(counts[1, 1:]) + 1
            ]
        )

    def _add_touched(self, level: Level, table: pa.Table, illegal: np.ndarray) -> None:
        shape = board_shape(self._game, level)
        boards = observation_of(table, shape).layers
        cells = np.column_stack([table[name].to_numpy() for name in CELL_COLUMNS]).reshape(-1, 2, 2)
        on_board = np.flatnonzero((cells < shape).all(axis=(1, 2)))
        rows, columns, rejected = cells[on_board, :, 0], cells[on_board, :, 1], illegal[on_board]
        for layer in self._game.layers:
            if layer.name in boards and not layer.interchangeable:
                values = boards[layer.name][on_board[:, None], rows, columns]
                values[values[:, 0] == values[:, 1], 1] = 0  # a move counts once for a value
                self._touched[layer.name] += [
                    np.bincount(part.ravel(), minlength=_VALUES)
                    for part in (values, values[rejected])
                ]

    def _shares(self, moves: int, rejected: int) -> dict[str, Any]:
        others, others_rejected = self._all[1] - moves, self._all[2] - rejected
        return {
            "moves": int(moves),
            "rejected": int(rejected),
            "share": float(rejected / max(moves, 1)),
            "share_elsewhere": float(others_rejected / others) if others else None,
        }

    def _ranked(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return sorted(rows, key=lambda row: -row["share"]) if self._all[2] else []
