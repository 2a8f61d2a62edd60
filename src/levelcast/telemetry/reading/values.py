"""One cell's text as a number or a yes or no, as people in different countries write them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from levelcast.telemetry.layout import DecimalMark

PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}"
EMPTY = frozenset(["", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n"])

_YES = "true t yes y win won success pass passed wahr ja vrai oui verdadero sí si vero sim истина"
_NO = "false f no n loss lost lose fail failed failure falsch nein faux non falso não ложь"
_FLAGS = {**dict.fromkeys(_YES.split(), True), **dict.fromkeys(_NO.split(), False)}
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_NUMBERS = {
    name: re.compile(
        rf"\+?([0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+)"
        rf"(?:[{decimal}]([0-9]*))?([eE][+-]?[0-9]{{1,2}})?"
    )
    for name, (decimal, thousands) in _MARKS.items()
}
_ROUNDED = re.compile(r"-?[0-9]([.,][0-9]+)?[eE]\+[1-9][0-9]")
_EXACT_FLOATS = {pa.float32(): 2.0**24, pa.float64(): 2.0**53}


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers keep their digits where pandas has stored them as floats."""
    text = column.cast(pa.large_string())
    if column.type in _EXACT_FLOATS:
        exact = pc.less(pc.abs(column), _EXACT_FLOATS[column.type])
        whole = pc.and_(exact, pc.equal(pc.floor(column), column))
        digits = pc.if_else(whole, column, None).cast(pa.int64()).cast(pa.large_string())
        text = pc.coalesce(digits, text)
    return text


def trimmed(text: str) -> str:
    """Exports write ="007" to stop a spreadsheet from making it 7."""
    text = text.strip(PADDING).strip()
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def is_rounded(text: str) -> bool:
    """Whether a spreadsheet has made a long id into something like 1.23457E+15."""
    return "+" in text and _ROUNDED.fullmatch(text) is not None


def readings(text: str) -> dict[DecimalMark, Decimal]:
    """The number that `text` is under each decimal mark that fits it."""
    text = unicodedata.normalize("NFKC", text) if len(text) < 40 else ""
    return {
        mark: Decimal(f"{re.sub('[^0-9]', '', match[1])}.{match[2] or 0}{match[3] or ''}")
        for mark, pattern in _NUMBERS.items()
        if (match := pattern.fullmatch(text))
    }


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def shown_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark, if some values fit only that one and none fits only the other."""
    fitting = (readings(text) for text in texts if not text.isdigit())
    marks = {mark for found in fitting if len(found) == 1 for mark in found}
    return marks.pop() if len(marks) == 1 else None


def telling_numbers(texts: Iterable[str]) -> list[str]:
    """The few of `texts` from which `shown_mark` would learn as much as from all."""
    return list({tuple(readings(text)): text for text in texts if not text.isdigit()}.values())


def whole_number(text: str, mark: DecimalMark | None = None) -> int | None:
    """From 0 up. `mark` only decides where the two marks give different numbers."""
    if len(text) < 40 and text.isascii() and text.isdigit():
        return int(text)
    found = readings(text)
    numbers = {found[mark]} if mark in found else set(found.values())
    if len(numbers) != 1:
        return None
    number = numbers.pop()
    return int(number) if number == int(number) else None


def flag(text: str) -> bool | None:
    if text.lower() in _FLAGS:
        return _FLAGS[text.lower()]
    numbers = readings(text).values()  # 1.000 is no thousand here
    return True if 1 in numbers else False if 0 in numbers else None
