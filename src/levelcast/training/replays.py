"""Reading many samples of the same moves, for which each level is replayed only once."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from levelcast.core.files import natural_order
from levelcast.games.interface import Game, Level, Positions, positions_of
from levelcast.telemetry.examples import join_positions, read_with_attempts, select_positions
from levelcast.telemetry.replay import ILLEGAL, turns
from levelcast.telemetry.tables import read_arrow

_MOST_MOVES = 600_000  # in all levels, at a kilobyte or so each


class _Replay(NamedTuple):
    """The state before each of a level's n moves, the chosen move, and its key."""

    positions: Positions
    chosen: np.ndarray
    keys: np.ndarray
    attempts: pa.Array  # the distinct ones, which the keys number


class Replays:
    """Gives the examples that `read_examples` would, in the same order.

    Args:
        tables: The folder that the samples were drawn from. With None, or with too many moves
            for memory, each sample is replayed by itself.
    """

    def __init__(self, game: Game, levels: Mapping[str, Level], tables: Path | None) -> None:
        self.game, self.levels = game, levels
        files = list((tables / "moves").glob("*.parquet")) if tables else []
        fits = sum(pq.read_metadata(file).num_rows for file in files) <= _MOST_MOVES
        self._files = {file.stem: file for file in files if fits}
        self._replays: dict[str, _Replay | None] = {}

    def examples(self, folder: Path, part: str) -> Iterator[tuple[Positions, np.ndarray]]:
        for positions, chosen, _ in self.with_attempts(folder, part):
            yield positions, chosen

    def with_attempts(
        self, folder: Path, part: str
    ) -> Iterator[tuple[Positions, np.ndarray, pa.ChunkedArray]]:
        paths = sorted((folder / part).glob("*.parquet"), key=lambda path: natural_order(path.stem))
        if not all(self._replay(path.stem) for path in paths):
            yield from read_with_attempts(self.game, self.levels, folder, part)
            return
        for path in paths:
            sample = read_arrow(path)
            if found := self.select(path.stem, sample, sample["is_example"].to_numpy()):
                positions, chosen, rows = found
                yield positions, chosen, sample["attempt"].take(rows)

    def select(
        self, level: str, sample: pa.Table, wanted: np.ndarray
    ) -> tuple[Positions, np.ndarray, np.ndarray] | None:
        """The states, chosen moves and row numbers of a sample's `wanted` rows, if in memory."""
        if not (replay := self._replay(level)):
            return None
        rows = pd.Index(_keys(sample, replay.attempts)).get_indexer(replay.keys)
        states = np.flatnonzero((rows >= 0) & wanted[rows])
        return select_positions(replay.positions, states), replay.chosen[states], rows[states]

    def _replay(self, level: str) -> _Replay | None:
        if level in self._files and level not in self._replays:
            self._replays[level] = _replay(self.game, self.levels[level], self._files[level])
        return self._replays.get(level)


def _replay(game: Game, level: Level, file: Path) -> _Replay | None:
    table, positions, chosen, rows = read_arrow(file), [], [], []
    for turn in turns(game, level, table):
        if (turn.chosen == ILLEGAL).any():
            return None  # `read_with_attempts` reports it, if the move is in a sample
        positions.append(select_positions(positions_of(game, turn.batch, turn.moves), turn.members))
        chosen.append(turn.chosen)
        rows.append(turn.rows)
    attempts = table["attempt"].cast(pa.string()).unique()
    keys = _keys(table, attempts)[np.concatenate(rows)]
    return _Replay(join_positions(positions), np.concatenate(chosen), keys, attempts)


def _keys(moves: pa.Table, attempts: pa.Array) -> np.ndarray:
    """Each move's attempt and step, as one number."""
    numbers = pc.index_in(moves["attempt"].cast(pa.string()), attempts).to_numpy()
    return (numbers.astype(np.int64) << 32) + moves["step"].to_numpy()
