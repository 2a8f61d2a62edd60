"""The order of play, which decides what came before a player's first win."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from levelcast.core.errors import LevelcastError
from levelcast.telemetry import values
from levelcast.telemetry.columns import ARRIVALS, Columns, advice, is_among, varies_within
from levelcast.telemetry.params import plain_name
from levelcast.telemetry.raw_table import Table
from levelcast.telemetry.values import DAY, SECOND, SMALL, SPREADSHEET_DAYS, clocks, midnight, times

Content = Literal["instants", "days", "clocks", "numbers", "text", "nothing"]

_SAMPLE_ROWS = 100_000
_NAME_OF_A_TIME = re.compile(r"(.*_)?(\w*time\w*|ts|at|date|epoch|when)(_\w+)?")
_ANOTHER_TIME = re.compile(
    r"install|first|sign|regist|birth|creation|last|prev|export|load|cohort|release|offset|zone"
    r"|duration|spent"
)
_LAST_RESORT = re.compile(r"user|session|updated")  # these at least rise as a player plays
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?( ?(z|utc|[+-][\d:]+))?", re.I)
_WITH_A_CLOCK = re.compile(r"(.+?)(?:,? |t| at )(\d\d?[:.]\d\d(?![./-]\d{4}).*|\d{6}z?)", re.I)


@dataclass(frozen=True)
class Order:
    """Expressions over the table's rows. `counter` orders the attempts that share a `time`.

    A counter of `attempts` may start again after a win. An `unsure` one may be a duration.
    """

    time: str | None = None
    names: tuple[str, ...] = ()  # of the fields, with the counter's last
    counter: str | None = None
    counts: Literal["attempts", "time", "unsure"] = "attempts"


def time_fields(columns: Columns, head: Table) -> list[str]:
    """Those with a name that we know, and then any other that holds dates."""
    known = columns["time"]
    if "time" in columns.mapped:
        return known

    def is_a_time(name: str) -> bool:
        plain, sample = plain_name(name), head.sample(name)
        sample = list(dict.fromkeys(it for it in sample if it.lower() not in values.EMPTY))[:20]
        if _ANOTHER_TIME.search(plain) or len(sample) < 2:
            return False
        if _NAME_OF_A_TIME.fullmatch(plain):
            return all(_content_of(text) in ("instants", "days", "clocks") for text in sample)
        return all(
            not values.readings(it) and _content_of(it) in ("instants", "days") for it in sample
        )

    taken = {*known, *columns["level"], *columns["player"], *columns["level_version"]}
    others = [name for name in head.names if name not in taken and is_a_time(name)]
    likely = [name for name in others if not _LAST_RESORT.search(plain_name(name))]
    others = likely if known or likely or not columns["player"] else others
    return sorted([*known, *others], key=lambda name: is_among(name, ARRIVALS))


def read_order(
    columns: Columns, names: list[str], counters: Sequence[str] = (), groups: Sequence[str] = ()
) -> Order:
    """The finest time among the fields `names`, and a counter where that is not fine enough.

    A time that is fixed within any of the `groups`, such as a player, is not an attempt's.
    """
    table = columns.table
    contents = {
        name: _content_of_sample(table.sample(name)[:500])
        for name in names
        if not _is_fixed(columns, name, groups)
    }
    instants, days, clock, numbers, texts = (
        [name for name in contents if contents[name] == kind]
        for kind in ("instants", "days", "clocks", "numbers", "text")
    )
    if "time" in columns.mapped or not (instants or days or clock or numbers):
        days += [name for name in texts if "time" in columns.mapped or not is_among(name, "day")]
    time, used = None, tuple((instants or days)[:1])
    if days and clock and not instants and not _may_be_durations(table.sample(clock[0])):
        time, used = times(table, days[0], clock[0]), (days[0], clock.pop(0))
    elif used:
        time = _first_filled(table, instants + days)
    if time and table.db.any(f"FROM {table.rows} WHERE {time} % {60 * SECOND} <> 0"):
        return Order(time, used)
    sure = "timestamp ts event_timestamp client_ts day"
    spans = [] if instants else [*numbers, *clock]
    spans.sort(key=lambda name: not is_among(name, sure))
    is_sure = bool(spans) and ("time" in columns.mapped or is_among(spans[0], sure))
    if counters and ("order" in columns.mapped or not is_sure):
        return Order(time, (*used, counters[0]), values.counts(table, counters[0]))
    for name in spans:
        number = f"try_cast(replace({table.text(name)}, ',', '.') AS DOUBLE)"
        counter = number if name in numbers else clocks(table, name)
        return Order(time, (*used, name), counter, "time" if is_sure else "unsure")
    return Order(time, used)


def play_order(table: Table, order: Order, rows: str, *, has_starts: bool) -> tuple[str, str]:
    """An expression that sorts `rows` in the order of play, and the words for it.

    `rows` has pos, player, level, kind, time and counter. Where neither of the last two decides,
    the rows' own order does, unless there is a sign that it is not the order of play.
    """
    db, stated = table.db, table.layout.rows
    is_daily = not order.time or not db.any(f"FROM {rows} WHERE time % {DAY} <> 0")
    sample = f"SELECT pos, player, level, kind, time, counter FROM {rows} WHERE player IS NOT NULL"
    if is_daily and order.names:  # whole histories, since one day's rows show no direction
        every = db.value(f"SELECT count(*) FROM {rows}") // _SAMPLE_ROWS + 1
        sample += f" AND hash(player) % {every} = 0"
    sample = db.table(f"{sample} LIMIT {_SAMPLE_ROWS if order.names else 0}")
    rises, falls = _steps(table, sample, "time", "player")
    if not rises + falls:  # each player has one time, so only the whole table can show it
        rises, falls = _steps(table, sample, "time", "true")
        rises, falls = (0, falls) if not rises else (rises, 0)
    names, keys = list(order.names), ["time"] * bool(order.time)
    if order.counter and _counter_decides(table, order, rows, sample):
        keys.append("counter")
    elif order.counter:
        names.pop()
        up, down = _steps(table, sample, "counter", "player, level, time")
        falls += down if order.counts == "attempts" and down > up else 0
    is_reversed = stated == "newest_first" or (not stated and falls > 9 * rises)
    is_unsorted = not stated and 9 * falls > rises
    if is_daily and "counter" not in keys:
        ties = f"SELECT 1 FROM {sample} GROUP BY player, level, time HAVING min(kind) <> max(kind)"
        if is_unsorted and db.any(ties):
            raise LevelcastError(
                f"the rows are not oldest first, and {order.names[0]!r} does not say which of a "
                "player's attempts came first",
                file=table.path,
                remedy=f"Name a finer time with {advice('time')}, or the attempts' numbers with "
                "--column order=NAME. If each day's rows are in order, say which way with "
                "--rows newest_first or --rows oldest_first (tables.rows)",
            )
        names.append("the rows, last first" if is_reversed else "the rows")
    pos = "-pos" if is_reversed else "pos"
    if has_starts and "counter" in keys and order.counts == "attempts":
        keys.append("kind <> 'start'")
    elif has_starts and (  # an attempt may start as one ends
        (is_unsorted and not is_reversed)
        or (not is_daily and _pair_better_with_ends_first(table, sample, pos))
    ):
        keys.append("kind = 'start'")
    origin = " and ".join(names)
    if keys == ["time"]:  # quicker to compare than a pair
        return f"(time::HUGEINT * {2**62} + {pos})", origin
    return f"row({', '.join([*keys, pos])})" if keys else pos, origin


def _pair_better_with_ends_first(table: Table, sample: str, pos: str) -> bool:
    """Sorting by time leaves the events of one second in any order."""

    def unpaired(keys: str) -> int:
        before = f"lag(kind = 'start') OVER (PARTITION BY player, level ORDER BY time, {keys})"
        repeats = f"SELECT 1 FROM {sample} QUALIFY (kind = 'start') = {before}"
        return table.db.value(f"SELECT count(*) FROM ({repeats})")

    return unpaired(f"kind = 'start', {pos}") < unpaired(pos)


def _counter_decides(table: Table, order: Order, rows: str, sample: str) -> bool:
    db, name = table.db, order.names[-1]
    if order.counts == "unsure":
        if not table.layout.rows and _steps(table, sample, "counter", "player, level, time")[1]:
            raise LevelcastError(
                f"the column {name!r} may be a duration or the order of play, and it does not "
                "rise with the rows",
                file=table.path,
                remedy=f"If it is a duration, give {advice('time', '')}. If it gives the order, "
                f"give --column time={name}",
            )
        return False
    repeats = f"""SELECT 1 FROM {rows} WHERE player IS NOT NULL
        GROUP BY player, level, time, counter, kind = 'start' HAVING count(*) > 1"""
    has_gaps = db.any(f"FROM {rows} WHERE counter IS NULL")
    return not has_gaps and not (order.counts == "attempts" and db.any(repeats))


def _is_fixed(columns: Columns, name: str, groups: Sequence[str]) -> bool:
    table = columns.table
    if "time" in columns.mapped or (name in columns["time"] and not is_among(name, "created_at")):
        return False
    return any(
        not varies_within(table, table.sql(name), group) and varies_within(table, "pos", group)
        for group in groups
    )


def _content_of_sample(sample: list[str]) -> Content:
    sample = [text for text in sample if text.lower() not in values.EMPTY]
    kinds = set(map(_content_of, set(sample)))
    if "numbers" in kinds and all(re.fullmatch(r"[\d.,-]{1,12}", text) for text in sample):
        return "numbers"  # even if some of them could be a spreadsheet's days
    ranked: tuple[Content, ...] = ("instants", "days", "clocks", "text", "numbers")
    return next((kind for kind in ranked if kind in kinds), "nothing")


def _content_of(text: str) -> Content:
    if re.fullmatch(r"(?!20\d{6}\Z)-?\d+([.,]\d+)?(e\+?\d+)?", text, re.I):  # but not 20240131
        number = float(text.replace(",", "."))
        if SPREADSHEET_DAYS[0] <= number <= SPREADSHEET_DAYS[1]:
            return "instants" if number % 1 else "days"
        return "numbers" if number < SMALL else "instants"
    if _CLOCK.fullmatch(text):
        return "clocks"
    if len(text) > 60 or not re.search(r"\d", text):
        return "text"
    date, clock = found.groups() if (found := _WITH_A_CLOCK.fullmatch(text)) else (text, "")
    if midnight(date.lower()) is None and midnight(date.lower(), "month_first") is None:
        return "text"
    return "instants" if re.search("[1-9]", clock) else "days"


def _may_be_durations(clock: list[str]) -> bool:
    return all(re.match(r"0?0:|0\d:\d\d$", text) for text in clock)


def _first_filled(table: Table, names: list[str]) -> str:
    """The first field, or the others where it has gaps, as when parts name it otherwise."""
    gaps = f"FROM {table.rows} WHERE {table.sql(names[0])} IS NULL"
    if len(names) == 1 or not table.db.any(gaps):
        return times(table, names[0])
    time = values.first_of(times(table, name, required=False) for name in names)
    table.refuse(f"{time} IS NULL", names[0], "is not a time", "Give every row its time")
    return time


def _steps(table: Table, sample: str, column: str, within: str) -> tuple[int, int]:
    """How often the column rises from one row to the next, and how often it falls."""
    step = f"{column} - lag({column}) OVER (PARTITION BY {within} ORDER BY pos)"
    counts = "count(*) FILTER (step > 0), count(*) FILTER (step < 0)"
    ((rises, falls),) = table.db.rows(f"SELECT {counts} FROM (SELECT {step} AS step FROM {sample})")
    return rises, falls
