"""Users' tables of moves: joined to their attempts, and put through the game a level at a time.

Memory holds one level's moves for each thread. Only parts that share a level are sorted together,
so a table that has a file for each level is never sorted as a whole.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.cluster.hierarchy import DisjointSet

from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import ExtraMoves, LevelElements, MoveCells
from levelcast.games.interface import CELL_COLUMNS, Ending, Game, Level, moves_allowed
from levelcast.telemetry import values
from levelcast.telemetry.columns import Columns
from levelcast.telemetry.database import Database, literal
from levelcast.telemetry.params import TableLayout
from levelcast.telemetry.quality import Locate, Tally
from levelcast.telemetry.raw_table import PART, Table
from levelcast.telemetry.replay import (
    ILLEGAL,
    board_shape,
    has_states,
    move_columns,
    observation_of,
    parse_states,
    state_fields,
    turns,
)

_LAYER_VALUES = 256  # a layer has a byte for each cell
_STATES_AT_ONCE = 512  # the quickest for match-3, whose states then stay in the processor's cache


class LevelMoves(NamedTuple):
    """One level's unchecked moves. Each has the `index` of its row in `attempts`, and its `pos`."""

    level: str
    moves: pa.Table
    attempts: pa.Table


class MoveLog:
    """A table of moves. `logged` has a row for each attempt's moves in each part.

    Its columns are attempt, pos, last (the greatest pos), moves and steps.
    """

    def __init__(
        self,
        db: Database,
        game: Game,
        paths: Sequence[Path],
        layout: TableLayout,
        most_rows: int | None,
    ) -> None:
        self._db, self._game = db, game
        self._roles = ("attempt", "step", *move_columns(game))
        self._columns = columns = Columns.open(db, paths, self._roles, layout, most_rows=most_rows)
        self.table = table = columns.table
        for number in table.parts:
            for role in (role for role in self._roles if not self._own([number])[role]):
                remedy = f"A table of moves needs {', '.join(self._roles)}"
                columns.refuse_missing(role, remedy, table.parts[number].path)
        table.load([*columns["attempt"], *columns["step"]])
        table.ids = columns["attempt"]
        self._attempt = values.first_of(f"{values.ids(table, name)}::VARCHAR" for name in table.ids)
        step = _number(table, columns["step"])
        self.logged = db.table(f"""
            SELECT {self._attempt} AS attempt, min(pos) AS pos, max(pos) AS last,
                count(*) AS moves, max({step}) + 1 AS steps
            FROM {table.rows} GROUP BY 1, pos // {PART}""")

    def drop_cut_attempts(self) -> bool:
        """In a sample, leaves out each part's first and last attempt, whose other moves may lie
        beyond it. False if attempts' moves do not lie together, so that any might be cut."""
        db, logged = self._db, self.logged
        if not db.value(f"SELECT bool_and(last - pos < moves) AND avg(moves) >= 2 FROM {logged}"):
            return False
        ends = "unnest([arg_min(attempt, pos), arg_max(attempt, pos)])"
        cut = f"SELECT {ends} FROM {logged} GROUP BY pos // {PART}"
        self.logged = db.table(f"FROM {logged} WHERE attempt NOT IN ({cut})")
        return True

    def by_level(self, judged: str, tally: Tally) -> Iterator[LevelMoves]:
        """The moves of the usable attempts among `judged`. The others are only counted."""
        db = self._db
        found = db.table(f"""
            SELECT m.pos, moves, attempt, level, usable, attempt_pseudonym,
                seed, moves_used, wins, censored
            FROM {self.logged} m LEFT JOIN {judged} a USING (attempt)""")
        for kind, bad, detail in (
            ("orphan_moves", "level IS NULL", "'no such attempt'"),
            ("unused_moves", "NOT usable", "'its attempt is left out'"),
        ):
            tally.count(kind, self.table, found, bad, detail, weight="moves")
        # Sorted, so that DuckDB can skip to a level's rows.
        attempts = db.table(f"""
            SELECT *, row_number() OVER (PARTITION BY level ORDER BY attempt_pseudonym) - 1 AS index
            FROM (SELECT DISTINCT ON (attempt) * EXCLUDE (pos, moves) FROM {found} WHERE usable)
            ORDER BY level, index""")
        partitions = DisjointSet()  # of levels and the numbers of the parts that hold them
        pairs = f"SELECT DISTINCT level, pos // {PART} FROM {found} WHERE usable ORDER BY ALL"
        for level, part in db.rows(pairs):
            partitions.add(level)
            partitions.add(part)
            partitions.merge(level, part)
        for partition in partitions.subsets():
            levels = sorted(name for name in partition if isinstance(name, str))
            query = self._query(sorted(partition - set(levels)), levels, attempts)
            for level, moves in db.groups(query, "level"):
                own = db.arrow(f"FROM {attempts} WHERE level = {literal(level)} ORDER BY index")
                yield LevelMoves(level, moves, own)

    def _own(self, parts: Sequence[int]) -> Columns:
        return Columns(self.table.only(parts), self._roles)

    def _query(self, parts: list[int], levels: list[str], attempts: str) -> str:
        """Selects the moves that the `parts` have on the `levels`, in order of level."""
        columns = self._own(parts)
        table, states = columns.table, state_fields(self._game, columns.table)
        fields = {role: columns[role] for role in self._roles[1:]} | states
        names = [name for own in fields.values() for name in own]
        table.load(dict.fromkeys([*self._columns["attempt"], *names]))
        selected = []
        for ours, own in fields.items():
            is_layer = ours.startswith("layer_")
            sql = values.first_of(map(table.sql, own)) if is_layer else _number(table, own)
            selected.append(f'{sql} AS "{ours}"')
        return f"""SELECT level, index, pos, {", ".join(selected)}
            FROM {table.rows} JOIN {attempts} ON attempt = {self._attempt}
            WHERE level IN ({", ".join(map(literal, levels))})
            {"ORDER BY level" if len(levels) > 1 else ""}"""


def _number(table: Table, names: Sequence[str]) -> str:
    """Whole numbers need no parsing, and are checked a level at a time."""
    return values.first_of(
        f"try_cast({table.sql(name)} AS INTEGER)"
        if table.is_integer(name)
        else values.counts(table, name)
        for name in names
    )


class _SortedMoves:
    """Moves in order of attempt and step.

    `steps`, `attempt` (numbered from 0) and `places` (within the attempt) have a value for each
    move. `firsts`, `lasts`, `lengths` and `indices` have one for each attempt.
    """

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self.steps, indices = table["step"].to_numpy(), table["index"].to_numpy()
        begins = np.diff(indices, prepend=-1) != 0
        self.attempt, self.firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)
        self.lengths = np.diff(self.firsts, append=len(table))
        self.lasts, self.indices = self.firsts + self.lengths - 1, indices[self.firsts]
        self.places = np.arange(len(table)) - self.firsts[self.attempt]

    def without(self, bad: np.ndarray) -> "_SortedMoves":
        return _SortedMoves(self.table.filter(pa.array(~bad))) if bad.any() else self

    def attempts_with(self, bad: np.ndarray) -> np.ndarray:
        return np.bincount(self.attempt[bad], minlength=len(self.firsts)) > 0


class LevelCheck:
    """Checks a `LevelMoves`. With its own `tally` and `rejections`, it can run in a thread."""

    def __init__(
        self, game: Game, level: Level, attempts: pa.Table, locate: Locate, tally: Tally
    ) -> None:
        self._game, self._level, self._attempts, self._locate = game, level, attempts, locate
        self.tally, self.rejections = tally, Rejections(game)

    def run(self, moves: pa.Table) -> pa.Table:
        """The moves that can be learnt from, as they are stored: in order of attempt and step."""
        order = [(name, "ascending") for name in ("index", "step", "pos")]
        log = _SortedMoves(self._parsed(moves.sort_by(order)))
        repeated = (log.places > 0) & (log.steps == np.roll(log.steps, 1))
        self._add("duplicate_moves", repeated, log, "step {step} appears twice")
        log = log.without(repeated)
        valid = (self._restored(log) if has_states(log.table) else self._replayed(log)).table
        ids = self._attempts["attempt_pseudonym"].take(valid["index"])
        return valid.drop_columns(["index", "pos"]).add_column(0, "attempt", ids)

    def _parsed(self, moves: pa.Table) -> pa.Table:
        """With each move's state in its stored form, or else with its attempt's seed."""

        def refuse(bad: np.ndarray, name: str, problem: str, remedy: str) -> None:
            if bad.any():
                file, row = self._locate(int(moves["pos"].to_numpy()[bad].min()))
                place = f"row {row}, column {name}"
                raise LevelcastError(problem, file=file, place=place, remedy=remedy)

        for name in (name for name in moves.column_names[2:] if not name.startswith("layer_")):
            numbers = moves[name].fill_null(0 if name.startswith("counter_") else -1).to_numpy()
            refuse(numbers < 0, name, "is not a whole number from 0", "Write digits only")
        moves = parse_states(self._game, self._level, moves, refuse)
        if has_states(moves):
            return moves
        return moves.append_column("seed", self._attempts["seed"].take(moves["index"]))

    def _restored(self, log: _SortedMoves) -> _SortedMoves:
        rejected, ended = np.zeros((2, len(log.table)), bool)
        for turn in turns(self._game, self._level, log.table, _STATES_AT_ONCE):
            rejected[turn.rows] = turn.chosen == ILLEGAL
            ended[turn.rows] = turn.moves.counts[turn.members] == 0
        late = ended & (log.steps >= moves_allowed(self._level))
        self._add_late(log, late)
        self._add_illegal(log, rejected & ~late, ~late)
        played = np.maximum(self._logged(log, "moves_used"), log.steps[log.lasts] + 1)
        self._add_truncated(log, log.lengths < played)
        return log.without(rejected)

    def _replayed(self, log: _SortedMoves) -> _SortedMoves:
        after_gap = log.steps != log.places
        played, rejected, endings = self._replay(log, after_gap)
        made = np.bincount(log.attempt[played], minlength=len(endings))
        late = ~played & self._stopped_at_limit(endings, made)[log.attempt]
        self._add_late(log, late)

        gapped = log.attempts_with(after_gap & ~late)
        resumes = log.firsts + np.bincount(log.attempt[~after_gap], minlength=len(gapped))
        self._add("missing_steps", gapped, log, "step {step} follows a missing step", resumes)

        illegal = rejected & ~late
        self._add_illegal(log, illegal, played | illegal)
        # The replay may have gone astray at any earlier step, so the whole attempt goes.
        lost = ~played | log.attempts_with(illegal)[log.attempt]
        self._add("unreplayable_moves", lost & ~illegal & ~late, log, "step {step}")

        self._check_endings(log, endings, ~log.attempts_with(lost))
        return log.without(lost)

    def _replay(
        self, log: _SortedMoves, after_gap: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which moves the game played, which it rejected, and how it left each attempt."""
        played, rejected = np.zeros((2, len(log.table)), bool)
        endings = np.full(len(log.firsts), Ending.PLAYING, np.uint8)
        if len(rows := np.flatnonzero(~after_gap)):
            for turn in turns(self._game, self._level, log.without(after_gap).table):
                played[rows[turn.rows]] = turn.chosen != ILLEGAL
                rejected[rows[turn.rows]] = turn.chosen == ILLEGAL
            endings[~after_gap[log.firsts]] = self._game.outcome(turn.batch).ending
        return played, rejected, endings

    def _stopped_at_limit(self, endings: np.ndarray, made: np.ndarray) -> np.ndarray:
        """The attempts whose replay cannot follow a player who was given more moves."""
        if isinstance(self._game, ExtraMoves):
            return np.zeros(len(endings), bool)
        # A game may have another name for the ending on the last move, such as a low score.
        at_limit = (endings != Ending.PLAYING) & (made >= moves_allowed(self._level))
        return at_limit | (endings == Ending.OUT_OF_MOVES)

    def _check_endings(self, log: _SortedMoves, endings: np.ndarray, replayed: np.ndarray) -> None:
        used, won = self._logged(log, "moves_used"), self._logged(log, "wins") > 0
        unfinished = replayed & won & (used == 0) & (endings == Ending.PLAYING)
        truncated = (log.steps[log.lasts] + 1 < used) | unfinished
        self._add_truncated(log, truncated)
        whole = np.flatnonzero(replayed & ~truncated & ~self._logged(log, "censored"))
        # A log may call a win past the limit a loss.
        wins = (endings == Ending.WON) & (won | (log.lengths <= moves_allowed(self._level)))
        detail = "after step {step}, only one of the log and the replay is a win"
        self._add("wrong_outcomes", (won != wins)[whole], log, detail, log.lasts[whole])

    def _add_illegal(self, log: _SortedMoves, illegal: np.ndarray, checked: np.ndarray) -> None:
        played = ", ".join(f"{name} {{{name}}}" for name in move_columns(self._game))
        rows = np.flatnonzero(checked)
        self._add("illegal_moves", illegal[rows], log, f"step {{step}}: {played}", rows)
        self.rejections.add(self._level, log.without(~checked).table, illegal[rows], len(rows))

    def _add_late(self, log: _SortedMoves, late: np.ndarray) -> None:
        detail = f"step {{step}}, with a limit of {self._level.move_limit} moves"
        self._add("moves_past_limit", late, log, detail)

    def _add_truncated(self, log: _SortedMoves, truncated: np.ndarray) -> None:
        detail = "the attempt's last logged move is step {step}"
        self._add("truncated_attempts", truncated, log, detail, log.lasts)

    def _logged(self, log: _SortedMoves, column: str) -> np.ndarray:
        return self._attempts[column].to_numpy()[log.indices]

    def _add(
        self,
        kind: str,
        bad: np.ndarray,
        log: _SortedMoves,
        detail: str,
        rows: np.ndarray | None = None,
    ) -> None:
        """`rows` are the moves that stand for the items, unless the items are the moves."""

        def move(index: int) -> dict[str, Any]:
            return log.table.slice(index if rows is None else rows[index], 1).to_pylist()[0]

        self.tally.add(
            kind,
            bad,
            lambda index: detail.format_map(move(index)),
            levels=self._level.id,
            locate=lambda index: self._locate(move(index)["pos"]),
        )


class Rejections:
    """Where the rules reject logged moves: by the level's elements, and by what a move touches.

    Levels that were converted from another game break where the two games' rules differ.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        # Levels, moves and rejected moves, in all and by element.
        self._all = np.zeros(3, int)
        self._elements: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
        # Moves and rejected moves, by layer and value.
        self._touched: dict[str, np.ndarray] = defaultdict(
            lambda: np.zeros((2, _LAYER_VALUES), int)
        )

    def add(self, level: Level, table: pa.Table, illegal: np.ndarray, checked: int) -> None:
        counts = np.array([1, checked, illegal.sum()])
        self._all += counts
        if isinstance(self._game, LevelElements):
            for element in self._game.level_elements(level):
                self._elements[element] += counts
        if isinstance(self._game, MoveCells) and has_states(table):
            self._add_touched(level, table, illegal)

    def merge(self, other: "Rejections") -> None:
        self._all += other._all
        for ours, theirs in ((self._elements, other._elements), (self._touched, other._touched)):
            for name, counts in theirs.items():
                ours[name] += counts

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
        cells, rejected = cells[on_board], illegal[on_board]
        places = (on_board[:, None] * shape[0] + cells[..., 0]) * shape[1] + cells[..., 1]
        for layer in self._game.layers:
            if layer.name in boards and not layer.interchangeable:
                touched = boards[layer.name].take(places)
                touched[touched[:, 0] == touched[:, 1], 1] = 0  # a move counts once for a value
                self._touched[layer.name] += [
                    np.bincount(part.ravel(), minlength=_LAYER_VALUES)
                    for part in (touched, touched[rejected])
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
