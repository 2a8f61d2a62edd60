"""Checks of one level's moves, which put them through the game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from levelcast.games.interface import Ending, Game, Level
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.replay import ILLEGAL, move_columns, turns
from levelcast.telemetry.states import has_states


class _Log:
    """Moves in order of attempt and step. `owners` number the attempts, and `firsts` begin them."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.steps, keys = table["step"].to_numpy(), table["owner"].to_numpy()
        begins = np.diff(keys, prepend=-1) != 0
        self.owners, self.firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)
        self.lengths = np.diff(self.firsts, append=len(table))
        self.lasts, self.keys = self.firsts + self.lengths - 1, keys[self.firsts]
        self.places = np.arange(len(table)) - self.firsts[self.owners]

    def without(self, bad: np.ndarray) -> "_Log":
        return _Log(self.table.filter(pa.array(~bad))) if bad.any() else self

    def attempts_with(self, bad: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners[bad], minlength=len(self.firsts)) > 0


class LevelCheck:
    """A table's `owner` is a move's place in `attempts`, and its `piece` one of `origins`."""

    def __init__(
        self,
        game: Game,
        level: Level,
        attempts: pd.DataFrame,
        origins: Sequence[Path],
        tally: Tally,
        rejections: Rejections,
    ) -> None:
        self._game, self._level, self._attempts = game, level, attempts
        self._origins, self._tally, self._rejections = origins, tally, rejections

    def sound_moves(self, table: pa.Table) -> pa.Table:
        """The moves that can be learnt from, in order of attempt and step."""
        order = [(name, "ascending") for name in ("owner", "step", "piece", "row")]
        log = _Log(table.sort_by(order))
        repeated = (log.places > 0) & (log.steps == np.roll(log.steps, 1))
        self._add("duplicate_moves", repeated, log, "step {step} appears twice")
        log = log.without(repeated)
        return (self._restored(log) if has_states(table) else self._replayed(log)).table

    def _restored(self, log: _Log) -> _Log:
        illegal = np.zeros(len(log.table), bool)
        for turn in turns(self._game, self._level, log.table):
            illegal[turn.rows] = turn.chosen == ILLEGAL
        self._add_illegal(log, illegal, np.arange(len(illegal)))
        played = np.maximum(self._logged(log, "moves_used"), log.steps[log.lasts] + 1)
        self._add_truncated(log, log.lengths < played)
        return log.without(illegal)

    def _replayed(self, log: _Log) -> _Log:
        stranded = log.steps != log.places
        gapped = log.attempts_with(stranded)
        resumes = log.firsts + np.bincount(log.owners[~stranded], minlength=len(gapped))
        self._add("missing_steps", gapped, log, "step {step} follows a missing step", resumes)

        start = log.without(stranded)
        reached, illegal, start_endings = self._replay(start)
        self._add_illegal(start, illegal, np.flatnonzero(reached))
        rejected = np.zeros(len(stranded), bool)
        rejected[~stranded] = illegal
        # The replay may have gone astray at any earlier step, so the whole attempt goes.
        astray = log.attempts_with(rejected)
        lost = stranded | astray[log.owners]
        self._add("unreplayable_moves", lost & ~rejected, log, "step {step}")

        endings = np.zeros(len(gapped), np.uint8)
        endings[~stranded[log.firsts]] = start_endings
        self._check_endings(log, endings, ~gapped & ~astray)
        return log.without(lost)

    def _replay(self, log: _Log) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which moves the replay came to, which were illegal, and how each attempt ended."""
        reached, illegal = np.zeros((2, len(log.table)), bool)
        if not len(log.table):
            return reached, illegal, np.zeros(0, np.uint8)
        for turn in turns(self._game, self._level, log.table):
            reached[turn.rows], illegal[turn.rows] = True, turn.chosen == ILLEGAL
        return reached, illegal, self._game.outcome(turn.batch).ending

    def _check_endings(self, log: _Log, endings: np.ndarray, replayed: np.ndarray) -> None:
        used, won = self._logged(log, "moves_used"), self._logged(log, "wins") > 0
        unfinished = replayed & won & (used == 0) & (endings == Ending.PLAYING)
        truncated = (log.steps[log.lasts] + 1 < used) | unfinished
        self._add_truncated(log, truncated)
        whole = np.flatnonzero(replayed & ~truncated & ~self._logged(log, "censored"))
        # A log may call a win past the limit a loss.
        wins = (endings == Ending.WON) & (won | (log.lengths <= self._level.move_limit))
        detail = "after step {step}, only one of the log and the replay is a win"
        self._add("wrong_outcomes", (won != wins)[whole], log, detail, log.lasts[whole])

    def _add_illegal(self, log: _Log, illegal: np.ndarray, checked: np.ndarray) -> None:
        played = ", ".join(f"{name} {{{name}}}" for name in move_columns(self._game))
        self._add("illegal_moves", illegal[checked], log, f"step {{step}}: {played}", checked)
        self._rejections.add(self._level, log.table, illegal, len(checked))

    def _add_truncated(self, log: _Log, truncated: np.ndarray) -> None:
        detail = "the attempt's last logged move is step {step}"
        self._add("truncated_attempts", truncated, log, detail, log.lasts)

    def _logged(self, log: _Log, column: str) -> np.ndarray:
        return self._attempts[column].to_numpy()[log.keys]

    def _add(
        self, kind: str, bad: np.ndarray, log: _Log, detail: str, rows: np.ndarray | None = None
    ) -> None:
        """`rows` are the moves that stand for the items, unless the items are the moves."""

        def move(index: int) -> dict[str, Any]:
            return log.table.slice(index if rows is None else rows[index], 1).to_pylist()[0]

        self._tally.add(
            kind,
            bad,
            lambda index: detail.format_map(move(index)),
            levels=self._level.id,
            locate=lambda index: (self._origins[move(index)["piece"]], move(index)["row"]),
        )
