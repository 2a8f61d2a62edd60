"""A field as ids, numbers, times or yes and no, however each country writes them.

Python parses each distinct value once. Functions that take a table and a field's name return an
SQL expression over the table's rows, which is NULL where the cell is empty.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from dateutil import parser

from levelcast.core.files import unguarded
from levelcast.telemetry.database import among, literal
from levelcast.telemetry.params import DateOrder, DecimalMark
from levelcast.telemetry.raw_table import PADDING, Table, iso_time

LARGEST_COUNT = 2**31 - 1
EMPTY = ("", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n", "(not set)")

_NO_ID = "unknown undefined anonymous guest 00000000-0000-0000-0000-000000000000"
_NOBODY = (*EMPTY, *_NO_ID.split())
_YES = "true t yes y win won success pass passed wahr ja vrai oui verdadero sí si vero sim истина"
_NO = "false f no n loss lost lose fail failed failure falsch nein faux non falso não ложь"
_FLAGS = {**dict.fromkeys(_YES.split(), True), **dict.fromkeys(_NO.split(), False)}
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_NUMBERS = {
    name: re.compile(
        rf"\+?([0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
        rf"(?:[{decimal}]([0-9]*))?([eE][+-]?[0-9]{{1,2}})? ?%?"
    )
    for name, (decimal, thousands) in _MARKS.items()
}
_ROUNDED = re.compile(r"-?[0-9]([.,][0-9]+)?[eE]\+[1-9][0-9]")
_SEED = r"^([+-]?\d{1,20}|0[xX][0-9a-fA-F]{1,16})$|^(\d{1,15})[.,]0$"
_FLOAT = re.compile(r"(-?[0-9]+)(?:[.,]0+)?")
# Only an id like this may need cleaning, and there may be millions that do not.
_ODD_ID = rf"[^!-~]|^=|['+]|[.,]0+$|^(?i:{'|'.join(map(re.escape, _NOBODY))})$"


def cells(table: Table, name: str) -> dict[str, str]:
    """Each distinct value that is not empty, without its padding."""
    texts = {raw: _trimmed(raw) for raw in table.distinct(name)}
    return {raw: text for raw, text in texts.items() if text.lower() not in EMPTY}


def mapped(
    table: Table, name: str, values: Mapping[str, Any], kind: str, problem: str, remedy: str
) -> str:
    """`values` by the cells' own text. A cell whose value is None is refused."""
    if bad := [raw for raw, value in values.items() if value is None]:
        table.refuse(among(table.text(name), bad), name, problem, remedy)
    return table.db.lookup(table.text(name), values, kind, f"NULL::{kind}")


def labels(table: Table, name: str, *, as_written: bool = False) -> str:
    """Text with few distinct values, such as levels. 007 stays 007, and NA is a name."""
    texts = {
        raw: unguarded(_trimmed(raw)).replace("\N{NO-BREAK SPACE}", " ")
        for raw in table.distinct(name)
    }
    # A name typed in full-width characters is the same as its plain form, where both occur.
    typed = set(texts.values())
    plain = {raw: unicodedata.normalize("NFKC", text) for raw, text in texts.items()}
    texts |= {raw: text for raw, text in plain.items() if text in typed}
    _refuse_rounded(table, name, texts)
    named = {text for text in texts.values() if text == "NA" or text.lower() not in EMPTY}
    # 4.0 is level 4, unless there is a 4.1 too.
    are_floats = not as_written and all(map(_FLOAT.fullmatch, named))
    cleaned = {
        raw: None if text not in named else _FLOAT.sub(r"\1", text) if are_floats else text
        for raw, text in texts.items()
    }
    return _replaced(table, name, cleaned)


def ids(table: Table, name: str, *, repeat: bool = True) -> str:
    """Players' or attempts' ids. Where they `repeat`, each is looked at only once."""
    if table.is_integer(name):
        return table.sql(name)
    found = f"SELECT {table.text(name)} AS id FROM {table.rows}"
    found = table.db.table(f"SELECT DISTINCT id FROM ({found})") if repeat else f"({found})"
    odd = table.db.column(
        f"SELECT DISTINCT id FROM {found} WHERE regexp_matches(id, {literal(_ODD_ID)})"
    )
    texts = {raw: unicodedata.normalize("NFC", unguarded(_trimmed(raw))) for raw in odd}
    _refuse_rounded(table, name, texts)
    whole = {raw: it[1] for raw, text in texts.items() if (it := _FLOAT.fullmatch(text))}
    nobody = {raw: None for raw, text in texts.items() if text.lower() in _NOBODY}
    return _replaced(table, name, texts | whole | nobody)


def flag(text: str) -> bool | None:
    if text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    numbers = readings(text).values()  # 1.000 is no thousand here
    return True if 1 in numbers else False if 0 in numbers else None


def flags(table: Table, name: str) -> str:
    found = {raw: flag(text) for raw, text in cells(table, name).items()}
    return mapped(
        table, name, found, "BOOLEAN", "is not yes or no", "Write 1/0, true/false or yes/no"
    )


def readings(text: str) -> dict[DecimalMark, Decimal]:
    """The number that `text` is under each decimal mark that fits it."""
    text = unicodedata.normalize("NFKC", text) if len(text) < 40 else ""
    return {
        mark: Decimal(f"{re.sub('[^0-9]', '', match[1])}.{match[2] or 0}{match[3] or ''}")
        for mark, pattern in _NUMBERS.items()
        if (match := pattern.fullmatch(text))
    }


def numbers(
    table: Table, name: str, texts: Mapping[str, str], *, are_small: bool = False
) -> dict[str, Decimal | None]:
    """The number in each of the field's `texts`, under the decimal mark that they show."""
    found = {raw: readings(text) for raw, text in texts.items()}
    if are_small:  # so neither mark sets off thousands
        return {raw: min(each.values(), default=None) for raw, each in found.items()}
    shown = {mark for each in found.values() if len(each) == 1 for mark in each}
    mark = table.layout.decimal or ("point" if table.types[name] != "VARCHAR" else None)
    if not mark and len(shown) == len(table.parts) == 1:  # one part does not speak for another
        mark = shown.pop()
    if not mark and (unsure := [raw for raw, each in found.items() if len(set(each.values())) > 1]):
        table.refuse(
            among(table.text(name), unsure),
            name,
            "may have a decimal mark or a thousands separator",
            "Set --decimal or tables.decimal to point or comma, or write digits only",
        )
    return {
        raw: each.get(mark or "point", next(iter(each.values()), None))
        for raw, each in found.items()
    }


def counts(table: Table, name: str, otherwise: Callable[[str], int | None] = lambda _: None) -> str:
    """Whole numbers from 0. `otherwise` may make one of a text that is none."""
    problem, remedy = f"is not a whole number from 0 to {LARGEST_COUNT}", "Write digits only"
    text = table.text(name)
    is_plain = f"{table.sql(name)} BETWEEN 0 AND {LARGEST_COUNT}"
    if not table.is_integer(name):
        is_plain = f"try_cast({text} AS INTEGER)::VARCHAR = {text} AND NOT starts_with({text}, '-')"
    is_odd = f"{text} IS NOT NULL AND NOT coalesce({is_plain}, false)"
    odd = table.db.column(f"SELECT DISTINCT {text} FROM {table.rows} WHERE {is_odd}")
    texts = {raw: _trimmed(raw) for raw in odd if _trimmed(raw).lower() not in EMPTY}
    found = {
        raw: int(number)
        if number is not None and number <= LARGEST_COUNT and number % 1 == 0
        else otherwise(texts[raw])
        for raw, number in numbers(table, name, texts).items()
    }
    plain = f"try_cast({table.sql(name) if table.is_integer(name) else text} AS INTEGER)"
    if not found:
        return plain
    return f"coalesce({mapped(table, name, found, 'INTEGER', problem, remedy)}, {plain})"


def seeds(table: Table, name: str) -> str:
    """Exact to 64 bits. A negative seed stands for its bits, as Java and its kin log them."""
    text = f"trim({table.text(name)}, {literal(PADDING + '=' + chr(34))})"
    parts = f"regexp_extract({text}, '{_SEED}', ['exact', 'float'])"
    digits = f"{parts}.exact || {parts}.float"
    negative = f"(try_cast({digits} AS BIGINT) + {2**64})::UBIGINT"
    seed = f"coalesce(try_cast({digits} AS UBIGINT), {negative})"
    table.refuse(
        f"{seed} IS NULL AND {text} IS NOT NULL AND NOT {among(f'lower({text})', EMPTY)}",
        name,
        "is not a whole number of 64 bits",
        "Write all its digits, as text where numbers would be rounded",
    )
    return seed


def first_of(expressions: Iterable[str]) -> str:
    """The first that is not NULL."""
    first, *others = expressions
    return f"coalesce({', '.join([first, *others])})" if others else first


def _trimmed(text: str) -> str:
    """Exports write ="007" to stop a spreadsheet from making it 7."""
    text = text.strip(PADDING + "\0").strip()
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _replaced(table: Table, name: str, values: Mapping[str, str | None]) -> str:
    changed = {raw: text for raw, text in values.items() if text != raw}
    return table.db.lookup(table.text(name), changed, "VARCHAR", table.text(name))


def _refuse_rounded(table: Table, name: str, texts: Mapping[str, str]) -> None:
    if rounded := [raw for raw, text in texts.items() if _ROUNDED.fullmatch(text)]:
        table.refuse(
            among(table.text(name), rounded),
            name,
            "is an id that has been rounded, as spreadsheets do to long numbers",
            "Export the table again, with this column as text",
        )


# Times, as microseconds since 1970 in UTC. DuckDB parses the clock, and dateutil each date.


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
        time = f"epoch_us({sql}::TIMESTAMPTZ)" if kind == "TIMESTAMPTZ_NS" else f"epoch_us({sql})"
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
