"""Checks of one level's moves, which put them through the game."""

from typing import Any

import numpy as np
import pyarrow as pa

from levelcast.games.capabilities import ExtraMoves
from levelcast.games.interface import Ending, Game, Level
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.tally import Locate, Tally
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
    """A table's `owner` is a move's place in `attempts`, and `locate` finds its `pos`."""

    def __init__(
        self,
        game: Game,
        level: Level,
        attempts: pa.Table,
        locate: Locate,
        tally: Tally,
        rejections: Rejections,
    ) -> None:
        self._game, self._level, self._attempts = game, level, attempts
        self._locate, self._tally, self._rejections = locate, tally, rejections

    def sound_moves(self, table: pa.Table) -> pa.Table:
        """The moves that can be learnt from, in order of attempt and step."""
        order = [(name, "ascending") for name in ("owner", "step", "pos")]
        log = _Log(table.sort_by(order))
        repeated = (log.places > 0) & (log.steps == np.roll(log.steps, 1))
        self._add("duplicate_moves", repeated, log, "step {step} appears twice")
        log = log.without(repeated)
        return (self._restored(log) if has_states(table) else self._replayed(log)).table

    def _restored(self, log: _Log) -> _Log:
        rejected, ended = np.zeros((2, len(log.table)), bool)
        for turn in turns(self._game, self._level, log.table):
            rejected[turn.rows] = turn.chosen == ILLEGAL
            ended[turn.rows] = turn.moves.counts[turn.members] == 0
        late = ended & (log.steps >= self._level.move_limit)
        self._add_late(log, late)
        self._add_illegal(log, rejected & ~late, ~late)
        played = np.maximum(self._logged(log, "moves_used"), log.steps[log.lasts] + 1)
        self._add_truncated(log, log.lengths < played)
        return log.without(rejected)

    def _replayed(self, log: _Log) -> _Log:
        stranded = log.steps != log.places
        played, rejected, endings = self._replay(log, stranded)
        made = np.bincount(log.owners[played], minlength=len(endings))
        late = ~played & self._stopped_at_limit(endings, made)[log.owners]
        self._add_late(log, late)

        gapped = log.attempts_with(stranded & ~late)
        resumes = log.firsts + np.bincount(log.owners[~stranded], minlength=len(gapped))
        self._add("missing_steps", gapped, log, "step {step} follows a missing step", resumes)

        illegal = rejected & ~late
        self._add_illegal(log, illegal, played | illegal)
        # The replay may have gone astray at any earlier step, so the whole attempt goes.
        lost = ~played | log.attempts_with(illegal)[log.owners]
        self._add("unreplayable_moves", lost & ~illegal & ~late, log, "step {step}")

        self._check_endings(log, endings, ~log.attempts_with(lost))
        return log.without(lost)

    def _replay(self, log: _Log, stranded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which moves the game played, which it rejected, and how it left each attempt."""
        played, rejected = np.zeros((2, len(log.table)), bool)
        endings = np.full(len(log.firsts), Ending.PLAYING, np.uint8)
        if len(rows := np.flatnonzero(~stranded)):
            for turn in turns(self._game, self._level, log.without(stranded).table):
                played[rows[turn.rows]] = turn.chosen != ILLEGAL
                rejected[rows[turn.rows]] = turn.chosen == ILLEGAL
            endings[~stranded[log.firsts]] = self._game.outcome(turn.batch).ending
        return played, rejected, endings

    def _stopped_at_limit(self, endings: np.ndarray, made: np.ndarray) -> np.ndarray:
        """The attempts whose replay cannot follow a player who was given more moves."""
        if isinstance(self._game, ExtraMoves):
            return np.zeros(len(endings), bool)
        # A game may have another name for the ending on the last move, such as a low score.
        at_limit = (endings != Ending.PLAYING) & (made >= self._level.move_limit)
        return at_limit | (endings == Ending.OUT_OF_MOVES)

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
        rows = np.flatnonzero(checked)
        self._add("illegal_moves", illegal[rows], log, f"step {{step}}: {played}", rows)
        self._rejections.add(self._level, log.without(~checked).table, illegal[rows], len(rows))

    def _add_late(self, log: _Log, late: np.ndarray) -> None:
        detail = f"step {{step}}, with a limit of {self._level.move_limit} moves"
        self._add("moves_past_limit", late, log, detail)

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
            locate=lambda index: self._locate(move(index)["pos"]),
        )
