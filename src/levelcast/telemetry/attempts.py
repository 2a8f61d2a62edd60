"""A user's attempts, sums or events, brought into one form."""

import difflib
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import event_pairing, outcomes, sums, values
from levelcast.telemetry.columns import (
    ARRIVALS,
    Columns,
    Reading,
    advice,
    is_among,
    key,
    level_fields,
    read_level,
    read_player,
    refuse_unnamed_player,
)
from levelcast.telemetry.database import Database
from levelcast.telemetry.order import Order, play_order, read_order, time_fields
from levelcast.telemetry.params import TableLayout, plain_name
from levelcast.telemetry.quality import Tally
from levelcast.telemetry.raw_table import Table

SOURCES = ("player", "designer", "tester")
MEASURES = ("moves_used", "boosters", "score")  # which a study keeps, and a rate does not need
# The columns that a table may lack, each with the value that it then has.
DEFAULTS = {
    "level_version": "''",
    "source": "'player'",
    "assisted": "false",
    "extra_moves": "0",
    "seed": "0::UBIGINT",
    **dict.fromkeys(MEASURES, "0"),
}
COLUMNS = ("level", "won", "attempts", "wins", "attempt", "player", "time", "censored", *DEFAULTS)

_AUXILIARY = ("episode", "event", "category", "event_key", "order", "row", "count")
_ROLES = (*COLUMNS, *_AUXILIARY, *sums.SUM_ROLES)
_SAYS_WHO_PLAYED = re.compile(r"player|designer|tester|qa|bot|staff|dev(eloper)?|test|internal")
_TOTALS = "'(?i)(grand |sub)?totals?:?'"
_SHAPES = "Give level and won for one attempt a row, or level, attempts and wins for sums"
_MOST_WITHOUT_A_LEVEL = 0.05
_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Attempts:
    """`rows` is a relation with a row for each attempt, or for each sum of attempts.

    It has the `DEFAULTS`, and pos, level, player, attempt, attempts, wins, is_sum, players,
    censored, time (in microseconds) and play, which sorts a player's attempts on a level. The ids
    are raw, and they and the time may be NULL. `given` names the columns that the table had.
    """

    table: Table
    rows: str
    given: frozenset[str]
    reading: str  # a sentence that says which fields were taken for what
    has_counts: bool = True


def read_attempts(
    db: Database,
    paths: Sequence[Path],
    layout: TableLayout,
    tally: Tally,
    *,
    wanted: Collection[str] = (),
    most_rows: int | None = None,
) -> Attempts:
    """Reads a table of single attempts, of events or of sums, and refuses an ambiguous one.

    Args:
        paths: The table's files, or folders of them.
        wanted: Any of `MEASURES`, `seed` and `time`. What a pass rate depends on is always read.
        most_rows: Read only a sample of this size.
    """
    columns = Columns.open(db, paths, _ROLES, layout, most_rows=most_rows, query=layout.query)
    return _Reader(columns, tally, wanted).attempts()


class _Reader:
    """Gathers an expression for each of our columns in `_found`, and where it came from."""

    def __init__(self, columns: Columns, tally: Tally, wanted: Collection[str]) -> None:
        self._columns, self._table, self._db = columns, columns.table, columns.table.db
        self._tally, self._wanted = tally, wanted
        self._found: dict[str, str] = {}
        self._origins = {"the player": "no column"}
        self._has_counts = True

    def attempts(self) -> Attempts:
        columns, table = self._columns, self._table
        head = table.head()
        if not self._db.any(f"FROM {head.rows}"):
            raise LevelcastError("has no rows", file=table.path, remedy="Export the table again")
        unread = {*MEASURES, "seed", "event", "row"} - set(self._wanted)
        self._times, names = time_fields(columns, head), outcomes.event_fields(columns, head)
        fields = [name for role in _ROLES if role not in unread for name in columns[role]]
        fields += [*level_fields(columns), *names, *sums.step_fields(columns)]
        # Ids that fall from row to row show a table that is newest first.
        ids = (*columns["row"], *columns["attempt"]) if columns["player"] else ()
        self._falling = [name for name in ids if not self._times and _falls(head, name)]
        fields += self._falling
        timed = [name for name in self._times if fields.count(name) == (name in columns["time"])]
        table.load(dict.fromkeys(fields + self._times), timed)
        table.ids = columns["player"]

        log = outcomes.read_events(columns, names)
        level = read_level(columns, log.field if log else None, log.level if log else None)
        self._take("level", "the level", level)
        self._take("player", "the player", read_player(columns))
        for role in (role for role in (*DEFAULTS, "censored") if role not in unread):
            self._read_option(role)
        if summed := None if log else sums.read_sums(columns):
            sums.refuse_subtotals(head)
            rows = self._sums(*summed)
        elif weight := self._weight():
            rows = self._weighted(weight, log)
        else:
            if "player" not in self._found and "player" not in columns.mapped:
                used = table.types.keys() - names | ({log.field} if log else set())
                refuse_unnamed_player(head, used, level.sql)
            outcome = [log.field] if log else columns["won"]
            if outcome and "player" not in self._found and "count" not in columns.mapped:
                sums.refuse_unnamed_count(columns, head, level.sql, head.sql(outcome[0]))
            rows = self._singles(log)
        if log and log.unknown:
            listed = ", ".join(map(repr, sorted(log.unknown)[:6]))
            self._tally.notes.append(f"Such events as {listed} are not taken to end an attempt.")
        self._tally.notes += _lookalike_columns(columns, fields)
        filled = (f"coalesce({name}, {value}) AS {name}" for name, value in DEFAULTS.items())
        rows = self._db.view(f"SELECT * REPLACE ({', '.join(filled)}) FROM {rows}")
        said = ", ".join(f"{what} from {origin}" for what, origin in self._origins.items())
        reading = f"Read {table.path.name}: {said}."
        return Attempts(table, rows, frozenset(self._found), reading, self._has_counts)

    def _take(self, role: str, what: str, reading: Reading | None) -> None:
        if reading:
            self._found[role], self._origins[what] = reading

    def _view(self, **more: str) -> str:
        absent = {name: f"if(false, {value}, NULL)" for name, value in DEFAULTS.items()}
        absent |= {"player": "NULL::VARCHAR", "attempt": "NULL::VARCHAR", "time": "NULL::BIGINT"}
        found = absent | self._found | more
        found["censored"] = f"coalesce({found.get('censored', 'false')}, false)"
        columns = ", ".join(f"{sql} AS {name}" for name, sql in found.items())
        return self._db.view(f"SELECT pos, {columns} FROM {self._table.rows}")

    def _read_option(self, role: str) -> None:
        parse = {
            "level_version": lambda table, name: values.labels(table, name, as_written=True),
            "source": self._sources,
            "assisted": values.flags,
            "censored": values.flags,
            "seed": values.seeds,
            "extra_moves": lambda table, name: values.counts(table, name, _flag_as_count),
            "boosters": lambda table, name: values.counts(table, name, _count_of_names),
            "score": lambda table, name: values.counts(table, name, lambda _: 0),
        }.get(role, values.counts)
        if sql := self._columns.read(role, parse):
            self._found[role] = sql

    def _sources(self, table: Table, name: str) -> str:
        """A field of this name more often says where a player came from."""
        found = {raw: text.lower() for raw, text in values.cells(table, name).items()}
        if "source" not in self._columns.mapped and not any(
            map(_SAYS_WHO_PLAYED.fullmatch, found.values())
        ):
            self._tally.notes.append(
                f"The column {name!r} is ignored, as it does not say who played."
            )
            return "NULL::VARCHAR"
        known = {raw: text if text in SOURCES else None for raw, text in found.items()}
        remedy = (
            f"Use one of {', '.join(SOURCES)}; if it means something else, give --column source="
        )
        return values.mapped(table, name, known, "VARCHAR", "does not say who played", remedy)

    def _singles(self, log: outcomes.Events | None) -> str:
        """Rows that are one attempt each, or the events of one."""
        table, db, found = self._table, self._db, self._found
        kind, counters = self._kind(log), self._counters()
        order = Order()
        if log or {"player", "level_version"} & set(found) or "time" in self._wanted:
            groups = [found[role] for role in ("player", "level") if role in found]
            order = read_order(self._columns, self._times, counters, groups)
        if order.time:
            found["time"] = order.time
        keys = [table.text(name) for name in self._columns["event_key"]]
        rows = self._view(
            kind=kind,
            counter=order.counter or "NULL::INTEGER",
            event_key=values.first_of([*keys, "NULL::VARCHAR"]),
        )
        if "regexp" in (order.time or ""):  # too slow to work out for each query
            rows = db.table(f"FROM {rows}")
        has_starts = "start" in kind and db.any(f"FROM {rows} WHERE kind = 'start'")
        play, self._origins["the order of play"] = play_order(
            table, order, rows, has_starts=has_starts
        )
        rows = db.view(f"SELECT *, {play} AS play FROM {rows}")
        if log or has_starts:
            is_of_arrival = any(is_among(name, ARRIVALS) for name in order.names)
            rows = event_pairing.without_repeats(
                table, rows, self._tally, is_of_arrival=is_of_arrival
            )
        if has_starts:
            carried = [name for name in (*DEFAULTS, "attempt") if name in found]
            rows = event_pairing.paired(table, rows, carried, self._tally)
        return db.view(f"""
            SELECT *, 1 AS attempts, coalesce(kind = 'win' AND NOT censored, false)::INT AS wins,
                false AS is_sum, NULL::INT AS players
            FROM {self._with_levels(rows, _MOST_WITHOUT_A_LEVEL if log else 0)}""")

    def _kind(self, log: outcomes.Events | None) -> str:
        censored = f"coalesce({self._found.get('censored', 'false')}, false)"
        if not (kind := outcomes.read_kind(self._columns, log, censored)):
            self._columns.refuse_missing("won", _SHAPES)
        self._origins["the outcome"] = kind.origin
        return kind.sql

    def _counters(self) -> list[str]:
        """Fields that number a player's attempts. One named `attempt` may be an id instead."""
        columns, table = self._columns, self._table
        counters, ids = [name for name in columns["order"] if _is_numeric(table, name)], {}
        for name in columns["attempt"]:
            may_count = "attempt" not in columns.mapped and _is_numeric(table, name)
            if may_count and self._numbering(name).is_shared:
                counters.append(name)
            else:
                ids[name] = f"{values.ids(table, name, repeat=False)}::VARCHAR"
        if ids:
            self._found["attempt"] = columns.agreed("attempt", ids)
        totals = [name for name in columns["attempts"][:1] if _is_numeric(table, name)]
        for name in [*counters, *totals] if {"won", "order"}.isdisjoint(columns.mapped) else ():
            found = self._numbering(name)
            if found.is_one_to_a_level or (name in totals and found.varies and not found.counts_up):
                wins = "".join(columns["won"][:1]) or "NAME"
                raise LevelcastError(
                    f"the column {name!r} may number a player's attempts, or say how many the "
                    "row stands for",
                    file=table.path,
                    remedy=f"If each row is one attempt, give {advice('order', name)}. If each "
                    f"row sums attempts, give --column attempts={name} --column wins={wins}",
                )
        return counters + totals + self._falling

    def _numbering(self, name: str) -> "_Numbering":
        rows = self._db.table(f"""
            SELECT {self._found.get("player", "pos")} AS player, {self._found["level"]} AS level,
                try_cast({self._table.text(name)} AS DOUBLE) AS n
            FROM {self._table.rows} LIMIT {_SAMPLE_ROWS}""")
        runs = f"""SELECT max(n) - min(n) + 1 = count(DISTINCT n) AS is_run
            FROM {rows} GROUP BY player, level HAVING count(*) > 1"""
        (found,) = self._db.rows(f"""
            SELECT max(n) > 1, count(DISTINCT n) < 0.9 * count(DISTINCT (player, level, n)),
                (SELECT avg(is_run::INT) > 0.8 FROM ({runs})),
                max(n) > 1 AND count(DISTINCT (player, level)) = count(*)
                    AND count(DISTINCT (player, n)) < count(*)
            FROM {rows}""")
        return _Numbering(*map(bool, found))

    def _weight(self) -> str | None:
        """A field that says how many like events or attempts each row stands for."""
        table, is_stated = self._table, "count" in self._columns.mapped
        for name in self._columns["count"]:
            if not _is_numeric(table, name) or set(table.sample(name)) <= {"1"}:
                continue
            if is_stated or "player" not in self._found or key(name) == "eventcount":
                return name
            if not self._times:
                sums.refuse_possible_count(table, name)
        return None

    def _weighted(self, weight: str, log: outcomes.Events | None) -> str:
        kind, count = self._kind(log), f"coalesce({values.counts(self._table, weight)}, 0)"
        has_starts = self._db.any(f"FROM {self._table.rows} WHERE {kind} = 'start'")
        attempts = f"if({kind} = 'start', {count}, 0)" if has_starts else count
        wins = f"if({kind} = 'win', {count}, 0)"
        return self._sums(Reading(attempts, weight), Reading(wins, weight), is_by_kind=True)

    def _sums(self, attempts: Reading | None, wins: Reading, *, is_by_kind: bool = False) -> str:
        columns, table, notes = self._columns, self._table, self._tally.notes
        self._take("attempts", "the attempts", attempts)
        self._take("wins", "the wins" if attempts else "the rate", wins)
        self._has_counts = bool(attempts)
        people = [
            name for name in columns["players"] if _is_numeric(table, name) and not is_by_kind
        ]
        if "time" in self._wanted or "level_version" in self._found:
            try:
                if time := read_order(columns, self._times).time:
                    self._found["time"] = time
            except LevelcastError as error:
                notes.append(f"The times are ignored, as sums need none: {error.problem}.")
        rows = self._view(
            attempts=attempts.sql if attempts else str(sums.UNCOUNTED),
            players=values.counts(table, people[0]) if people else "NULL::INTEGER",
            is_sum="true",
            play="pos",
        )
        if is_by_kind:  # a row of wins has none of their attempts
            totals = (
                "min(pos) AS pos, min(pos) AS play, sum(attempts) AS attempts, sum(wins) AS wins"
            )
            rows = self._db.table(
                f"SELECT * EXCLUDE (pos, play, attempts, wins), {totals} FROM {rows} GROUP BY ALL"
            )
        is_total = f"regexp_full_match(level, {_TOTALS})"
        self._refuse(rows, is_total, "looks like a row of totals", "Remove the row")
        if not attempts:
            notes.append(
                "The rates have no counts, so they have no intervals. A forecast weighs each as "
                f"{sums.UNCOUNTED:,} attempts."
            )
            repeated = self._db.view(
                f"FROM {rows} QUALIFY pos > min(pos) OVER (PARTITION BY level, level_version)"
            )
            problem = "has a second rate, and no counts by which to weigh the two"
            remedy = "Add the attempts, or keep one row for each level"
            self._refuse(repeated, "level IS NOT NULL", problem, remedy)
        return self._with_levels(rows, 1)

    def _with_levels(self, rows: str, most_missing: float) -> str:
        if not self._db.any(f"FROM {rows} WHERE level IS NULL"):
            return rows
        if self._db.value(f"SELECT avg((level IS NULL)::INTEGER) FROM {rows}") > most_missing:
            remedy = (
                "Fill it in, or remove the row if it holds totals or notes. If another column has "
                f"the level, give {advice('level')}"
            )
            self._refuse(rows, "level IS NULL", "is not a level", remedy)
        self._tally.count("missing_levels", self._table, rows, "level IS NULL", "'it has no level'")
        return self._db.view(f"FROM {rows} WHERE level IS NOT NULL")

    def _refuse(self, rows: str, bad: str, problem: str, remedy: str) -> None:
        """Raises for the first of the `rows` where `bad` holds, quoting its level."""
        table, faulty = self._table, f"SELECT pos FROM {rows} WHERE {bad}"
        if self._db.any(faulty):
            fields = [*level_fields(self._columns), *self._columns["event"]]
            name = next(name for name in fields if name in table.types)
            table.refuse(f"pos IN ({faulty})", name, problem, remedy)


class _Numbering(NamedTuple):
    varies: bool
    is_shared: bool  # the same numbers recur for other players and levels
    counts_up: bool  # a player's attempts on a level have consecutive numbers
    is_one_to_a_level: bool  # each player has one row a level, whatever its number


def _is_numeric(table: Table, name: str) -> bool:
    sample = [text for text in table.sample(name) if text.lower() not in values.EMPTY]
    return bool(sample) and all(re.fullmatch(r"\d{1,9}([.,]\d+)?", text) for text in sample)


def _falls(table: Table, name: str) -> bool:
    numbers = [int(text) for text in table.sample(name) if text.isdecimal() and len(text) < 10]
    return len(numbers) > 2 and all(above > below for above, below in itertools.pairwise(numbers))


def _flag_as_count(text: str) -> int | None:
    return None if (used := values.flag(text)) is None else int(used)


def _count_of_names(text: str) -> int:
    """`hammer|rocket` is two boosters."""
    names = re.findall(r"[^|,;\[\]]*\w[^|,;\[\]]*", text)
    return 0 if values.flag(text) is False else len(names)


def _lookalike_columns(columns: Columns, used: Collection[str]) -> Iterator[str]:
    absent = [role for role in (*DEFAULTS, "censored") if not columns[role]]
    for name in columns.table.names:
        close = difflib.get_close_matches(plain_name(name), absent, n=1, cutoff=0.8)
        if close and name not in used and close[0] not in columns.mapped:
            yield f"The column {name!r} is ignored. Did you mean {close[0]!r}?"
