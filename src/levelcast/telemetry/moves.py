"""Users' tables of moves: joined to their attempts, sorted by level, and put through the game.

Memory holds one level's moves at a time. Only parts that share a level are sorted together, so a
table that has a file for each level is never sorted at all.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.cluster.hierarchy import DisjointSet

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game, Level
from levelcast.telemetry.columns import Columns
from levelcast.telemetry.database import Database, among, literal
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.quality.elements import Rejections
from levelcast.telemetry.quality.move_checks import LevelCheck
from levelcast.telemetry.quality.tally import Tally
from levelcast.telemetry.reading import values
from levelcast.telemetry.reading.table import PART, Table
from levelcast.telemetry.replay import move_columns
from levelcast.telemetry.states import has_states, parse_states, state_fields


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
