"""Times as logs, databases and spreadsheets write them, as microseconds since 1970 in UTC.

DuckDB parses the clock, and dateutil each distinct date.
"""

import re
from collections.abc import Collection
from datetime import UTC, datetime

from dateutil import parser

from levelcast.telemetry.database import among, literal
from levelcast.telemetry.layout import DateOrder
from levelcast.telemetry.reading.table import PADDING, Table, iso_time
from levelcast.telemetry.reading.values import EMPTY

SECOND, HOUR, DAY = 10**6, 3600 * 10**6, 86_400 * 10**6
SMALL = 1e8  # too small for a Unix time
SPREADSHEET_DAYS = (40_179, 49_310)  # the years 2010 to 2034

_SPREADSHEET_DAY_OF_1970 = 25_569
_MOST_DATES = 20_000
# A Unix time is in the first unit under which it falls before the year 5138.
_MICROSECONDS_BELOW = {1e11: 1e6, 1e14: 1e3, 1e17: 1, 9e18: 1e-3}
_CLOCK = r"(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
_ZONE = r" ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
_GROUPS = ["date", "hour", "minute", "second", "half", "sign", "hours", "minutes"]
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)")


def times(table: Table, name: str, clock: str | None = None, *, required: bool = True) -> str:
    """An expression for the field's times. `clock` is another field, with the time of day."""
    sql, kind = table.sql(name), table.types[name]
    remedy = "Write the year first, as in 2024-01-31 18:05:00+01:00, or give Unix seconds"
    text = f"lower(trim({table.text(name)}, {literal(PADDING)}))"
    if kind.startswith(("TIMESTAMP", "DATE")):
        time = f"epoch_us({sql})"
    elif kind == "VARCHAR":
        time = table.parsed.get(name) or iso_time(sql)
    else:
        time = _of_number(f"try_cast({sql} AS DOUBLE)")
    if kind == "VARCHAR" and all(map(str.isdigit, table.sample(name)[:9])):  # the quick way first
        is_unix = f"strlen({sql}) IN (10, 13, 16, 19)"
        time = f"coalesce({time}, if({is_unix}, {_of_number(f'try_cast({sql} AS DOUBLE)')}, NULL))"
    if table.db.any(f"FROM {table.rows} WHERE {time} IS NULL"):
        time = f"coalesce({time}, {_spelt(table, name, text, f'{time} IS NULL')})"
        is_empty = f"({text} IS NULL OR {among(text, EMPTY)})"
        table.refuse(
            f"{time} IS NULL AND ({required} OR NOT {is_empty})", name, "is not a time", remedy
        )
    if clock:
        table.refuse(f"{clocks(table, clock)} IS NULL", clock, "is not a time of day", remedy)
        return f"({time} + {clocks(table, clock)})"
    return time


def clocks(table: Table, name: str) -> str:
    text = f"' ' || lower(trim({table.text(name)}, {literal(PADDING)}))"
    return _of_clock(f"regexp_extract({text}, '^() {_CLOCK}{_ZONE}$', {_GROUPS})")


def midnight(text: str, order: DateOrder = "day_first") -> int | None:
    """The start of a date that has its year, month and day."""
    text = re.sub("[年月]", "-", text).rstrip("日,")
    year_last = _YEAR_LAST.fullmatch(text)
    try:
        first, second = (
            parser.parse(
                text,
                default=datetime(year, year % 2 + 1, year % 2 + 1),
                dayfirst=bool(year_last) and order == "day_first",
                ignoretz=True,
            )
            for year in (2000, 2001)
        )
    except (ValueError, OverflowError):
        return None
    # dateutil would swap a day and a month that do not fit the order.
    is_swapped = year_last and first.day != int(year_last[1 if order == "day_first" else 3])
    if first != second or is_swapped or first.year < 1970 or first.time() != datetime.min.time():
        return None
    return int(first.replace(tzinfo=UTC).timestamp()) * SECOND


def _spelt(table: Table, name: str, text: str, unread: str) -> str:
    text = rf"regexp_replace({text}, '^(20\d{{6}})t?([0-2]\d)([0-5]\d)([0-5]\d)z?$', '\1 \2:\3:\4')"
    text = rf"regexp_replace({text}, '[\s\pZ]+', ' ', 'g')"
    number = rf"""CASE WHEN regexp_full_match({text}, '\d+([.,]\d+)?(e\+?\d+)?')
        THEN {_of_number(f"try_cast(replace({text}, ',', '.') AS DOUBLE)")} END"""
    parts = f"regexp_extract({text}, '^(.*?)(?:(?:,? | at |t){_CLOCK}{_ZONE})?$', {_GROUPS})"
    dates = table.db.column(
        f"SELECT DISTINCT {parts}.date FROM {table.rows} "
        f"WHERE {unread} AND {number} IS NULL AND strlen({text}) < 60 LIMIT {_MOST_DATES}"
    )
    order = table.layout.dates or _shown_order(dates)
    if not order:
        year_last = {date: found for date in dates if (found := _YEAR_LAST.fullmatch(date))}
        unsure = [
            date for date, it in year_last.items() if int(it[1]) != int(it[3]) or len(it[4]) == 2
        ]
        table.refuse(
            among(f"{parts}.date", unsure),
            name,
            "may have its day or its month first, and the other dates do not settle it",
            "Set --dates or tables.dates to day_first or month_first, or write the year first",
        )
    days = {date: midnight(date, order or "day_first") for date in dates}
    day = table.db.lookup(f"{parts}.date", days, "BIGINT", "NULL::BIGINT")
    return f"coalesce({number}, {day} + if({parts}.hour = '', 0, {_of_clock(parts)}))"


def _of_clock(parts: str) -> str:
    def number(group: str) -> str:
        return f"coalesce(try_cast(replace({parts}.{group}, ',', '.') AS DOUBLE), 0)"

    hour = f"try_cast({parts}.hour AS INTEGER)"
    hour = (
        f"CASE {parts}.half WHEN '' THEN {hour} WHEN 'a' THEN {hour} % 12 ELSE {hour} % 12 + 12 END"
    )
    clock = f"try(epoch_us(make_time({hour}, {number('minute')}::INTEGER, {number('second')})))"
    offset = f"({number('hours')} * 60 + {number('minutes')}) * if({parts}.sign = '-', -60, 60)"
    return f"({clock} - ({offset})::BIGINT * {SECOND})"


def _of_number(number: str) -> str:
    """A Unix time in any unit, or a spreadsheet's day."""
    units = (
        f"WHEN {number} < {bound} THEN {number} * {unit}"
        for bound, unit in _MICROSECONDS_BELOW.items()
    )
    days = f"round(({number} - {_SPREADSHEET_DAY_OF_1970}) * 86400e3) * 1e3"
    first, last = SPREADSHEET_DAYS
    return f"""(CASE WHEN {number} BETWEEN {first} AND {last} THEN {days}
        WHEN {number} < {SMALL} THEN NULL {" ".join(units)} END)::BIGINT"""


def _shown_order(dates: Collection[str]) -> DateOrder | None:
    """The order that some dates prove and none contradicts. Dots are written day first."""
    proofs: set[DateOrder | None] = set()
    for first, mark, second, year in (it.groups() for it in map(_YEAR_LAST.fullmatch, dates) if it):
        if int(second) > 12:
            proofs.add("month_first")
        elif mark == "." or int(first) > 12:  # 24/01/13 may begin with its year
            proofs.add("day_first" if mark == "." or len(year) == 4 else None)
    return proofs.pop() if len(proofs) == 1 else None
