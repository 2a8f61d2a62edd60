"""Users' tables of moves: joined to their attempts, sorted by level, and put through the game."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.cluster.hierarchy import DisjointSet

from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import ExtraMoves, LevelElements, MoveCells
from levelcast.games.interface import CELL_COLUMNS, Ending, Game, Level
from levelcast.telemetry import values
from levelcast.telemetry.columns import Columns
from levelcast.telemetry.database import Database, among, literal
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

# Where the rules reject logged moves: by the level's elements, and by what the move touches.
#
# Levels that were converted from another game break where the two games' rules differ.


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


# Checks of one level's moves, which put them through the game.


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


# Users' tables of moves: joined to their attempts, sorted by level, and put through the game.
#
# Memory holds one level's moves at a time. Only parts that share a level are sorted together, so a
# table that has a file for each level is never sorted at all.


class MoveLog:
    """`logged` has a row for each attempt's moves in each part: attempt, pos, moves and steps."""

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

    def sound_moves(
        self, judged: str, levels: Mapping[str, Level], tally: Tally, rejections: Rejections
    ) -> Iterator[tuple[str, pa.Table]]:
        """Each level's moves by the usable attempts among `judged`."""
        db = self._db
        found = db.table(f"""
            SELECT m.pos, moves, attempt, level, usable, attempt_pseudonym,
                dense_rank() OVER (ORDER BY attempt_pseudonym) AS owner,
                seed, moves_used, wins, censored
            FROM {self.logged} m LEFT JOIN {judged} a USING (attempt) ORDER BY level""")
        tally.count(
            "orphan_moves", self.table, found, "level IS NULL", "'no such attempt'", weight="moves"
        )
        tally.count(
            "unused_moves",
            self.table,
            found,
            "NOT usable",
            "'its attempt is left out'",
            weight="moves",
        )
        together = DisjointSet()
        for level, part in db.rows(
            f"SELECT DISTINCT level, pos // {PART} FROM {found} WHERE usable ORDER BY ALL"
        ):
            together.add(level)
            together.add(part)
            together.merge(level, part)
        for group in together.subsets():
            names = sorted(name for name in group if isinstance(name, str))
            # The range lets DuckDB skip to these levels' rows.
            nearby = f"level BETWEEN {literal(names[0])} AND {literal(names[-1])}"
            owners = f"""SELECT DISTINCT ON (attempt) * EXCLUDE (pos, moves, usable) FROM {found}
                WHERE usable AND {nearby} AND {among("level", names)}"""
            columns = self._own(sorted(group - set(names)))
            for name, moves in self._by_level(columns, owners, names):
                attempts = db.batches(
                    f"FROM ({owners}) WHERE level = {literal(name)} ORDER BY owner"
                ).read_all()
                check = LevelCheck(
                    self._game, levels[name], attempts, self.table.locate, tally, rejections
                )
                moves = check.sound_moves(self._parsed(columns, levels[name], moves, attempts))
                if len(moves):
                    yield name, _stored(moves, attempts)

    def _own(self, parts: Sequence[int]) -> Columns:
        return Columns(self._columns.table.only(parts), self._roles)

    def _by_level(
        self, columns: Columns, owners: str, levels: list[str]
    ) -> Iterator[tuple[str, pa.Table]]:
        table, states = columns.table, state_fields(self._game, columns.table)
        table.load(
            dict.fromkeys(
                [
                    *self._columns["attempt"],
                    *(name for role in self._roles for name in columns[role]),
                    *(name for own in states.values() for name in own),
                ]
            )
        )
        selected = {role: _number(table, columns[role]) for role in self._roles[1:]}
        for ours, names in states.items():
            is_layer = ours.startswith("layer_")
            selected[ours] = (
                values.first_of(map(table.sql, names)) if is_layer else _number(table, names)
            )
        listed = ", ".join(f'{sql} AS "{name}"' for name, sql in selected.items())
        query = f"""SELECT level, owner, pos, {listed}
            FROM {table.rows} JOIN ({owners}) ON attempt = {self._attempt}"""
        yield from self._db.groups(query + " ORDER BY level" * (len(levels) > 1), "level")

    def _parsed(
        self, columns: Columns, level: Level, moves: pa.Table, attempts: pa.Table
    ) -> pa.Table:
        """With each move's `owner` as a row of `attempts`, and its state or else its seed."""
        table = columns.table

        def refuse(bad: np.ndarray, name: str, problem: str, remedy: str) -> None:
            if bad.any():
                file, row = table.locate(int(moves["pos"].to_numpy()[bad].min()))
                raise LevelcastError(
                    problem, file=file, place=f"row {row}, column {name}", remedy=remedy
                )

        for name in (name for name in moves.column_names[2:] if not name.startswith("layer_")):
            numbers = moves[name].fill_null(-1 if name in self._roles else 0).to_numpy()
            refuse(numbers < 0, name, "is not a whole number from 0", "Write digits only")
        moves = parse_states(self._game, level, moves, refuse)
        owners = np.searchsorted(attempts["owner"].to_numpy(), moves["owner"].to_numpy())
        moves = moves.set_column(0, "owner", pa.array(owners))
        return (
            moves
            if has_states(moves)
            else moves.append_column("seed", attempts["seed"].take(owners))
        )


def _number(table: Table, names: Sequence[str]) -> str:
    """Whole numbers need no parsing, and are checked a level at a time."""
    return values.first_of(
        f"try_cast({table.sql(name)} AS INTEGER)"
        if table.is_integer(name)
        else values.counts(table, name)
        for name in names
    )


def _stored(moves: pa.Table, attempts: pa.Table) -> pa.Table:
    ids = attempts["attempt_pseudonym"].take(moves["owner"])
    return moves.drop_columns(["owner", "pos"]).add_column(0, "attempt", ids)
