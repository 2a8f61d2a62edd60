"""Times as logs, databases and spreadsheets write them, as instants in UTC."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from levelcast.telemetry.layout import DateOrder

_UTC = "datetime64[us, UTC]"
_NUMBER = r"[0-9]{1,19}([.,][0-9]+)?([eE]\+?[0-9]{1,2})?"
_COMPACT = r"20[0-9]{2}[01][0-9][0-3][0-9]([0-2][0-9][0-5][0-9][0-5][0-9])?"
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8}T"
_SPREADSHEET_DAYS = (36_526, 73_051)  # the years 2000 to 2099
_SPREADSHEET_DAY_OF_1970 = 25_569
_SMALL = 1e8  # too small for a Unix time
# A count is in the first unit under which it falls before the year 5138.
_MICROSECONDS_BELOW = {1e11: 1e6, 1e14: 1e3, 1e17: 1, 9e18: 1e-3}

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?:(?:,? |t| at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?)? ?(?:z|utc|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?)?"
)
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_YEAR_LAST = re.compile(rf"(?P<a>\d\d?)(?P<mark>[./-])(?P<b>\d\d?)(?P=mark){_YEAR}{_CLOCK}", re.A)
_PLAIN = [
    re.compile(f"{_WEEKDAY}{date}{_CLOCK}", re.A)
    for date in (
        r"(?P<year>\d{4})[./年-] ?(?P<month>\d\d?)[./月-] ?(?P<day>\d\d?)[.日]?",
        rf"{_DAY}[ /-]{_NAME},?[ /-]{_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
    )
]


def parse_times(texts: pd.Series, order: DateOrder | None) -> tuple[pd.Series, np.ndarray]:
    """The instants, missing where a text is none, and which lack only the order of their dates."""
    times = pd.Series(pd.NaT, texts.index, _UTC)
    compact = texts[texts.str.fullmatch(_COMPACT)]
    times[compact.index] = _from_iso(compact.str[:8] + "T" + compact.str[8:].str.ljust(6, "0"))
    numbers = texts[times.isna() & texts.str.fullmatch(_NUMBER)]
    times[numbers.index] = _from_numbers(numbers, alone=len(numbers) == (texts != "").sum())
    iso = texts[texts.str.match(_ISO)]
    times[iso.index] = _from_iso(iso.str.removesuffix(" UTC"))

    others = texts[times.isna() & (texts.str.len() < 60)]
    spelt = [_spelt(text) for text in others]
    order = order or _shown_order(spelt)
    times[others.index] = _from_iso(pd.Series([_iso(it, order) for it in spelt], others.index))
    undecided = np.zeros(len(texts), bool)
    if order is None:
        undecided[others.index] = [_YEAR_LAST.fullmatch(text) is not None for text in spelt]
    return times, undecided & times.isna().to_numpy()


def telling_times(texts: pd.Series) -> list[str]:
    """The few of `texts` that decide all that they decide about how other times are read."""
    is_number = texts.str.fullmatch(_NUMBER) & ~texts.str.fullmatch(_COMPACT)
    numbers, others = _as_numbers(texts[is_number]), texts[~is_number & (texts != "")]
    counting = texts[is_number][(numbers < _SMALL) & ~_is_day(numbers)]
    dates = others[~others.str.match(_ISO) & (others.str.len() < 60)]
    proofs = {_proof(_spelt(text)): text for text in dates}
    return [*counting[:1], *others[:1], *proofs.values()]


def _spelt(text: str) -> str:
    return " ".join(text.lower().split())


def _from_iso(texts: pd.Series) -> pd.Series:
    return pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce").astype(_UTC)


def _from_numbers(texts: pd.Series, *, alone: bool) -> pd.Series:
    """Unix times or a spreadsheet's days. Small numbers with no dates beside them give an order."""
    numbers = _as_numbers(texts)
    bounds, units = list(_MICROSECONDS_BELOW), list(_MICROSECONDS_BELOW.values())
    microseconds = numbers * np.select([numbers < bound for bound in bounds], units, np.nan)
    small, is_day = numbers < _SMALL, _is_day(numbers)
    if is_day[small].all() or not alone:
        milliseconds = np.round((numbers - _SPREADSHEET_DAY_OF_1970) * 86_400e3)
        microseconds[small] = np.where(is_day, milliseconds * 1e3, np.nan)[small]
    instants = np.round(microseconds).astype("datetime64[us]")
    return pd.Series(instants, texts.index).dt.tz_localize("UTC")


def _as_numbers(texts: pd.Series) -> np.ndarray:
    return texts.str.replace(",", ".").astype("float64[pyarrow]").to_numpy(float)


def _is_day(numbers: np.ndarray) -> np.ndarray:
    return (numbers >= _SPREADSHEET_DAYS[0]) & (numbers < _SPREADSHEET_DAYS[1])


def _shown_order(texts: list[str]) -> DateOrder | None:
    """The order that some dates prove and none contradicts."""
    proofs = set(map(_proof, texts)) - {None}
    order = proofs.pop() if len(proofs) == 1 else None
    return None if order == "doubt" else order


def _proof(text: str) -> DateOrder | Literal["doubt"] | None:
    """Dots are written day first."""
    if not (date := _YEAR_LAST.fullmatch(text)):
        return None
    if int(date["b"]) > 12:
        return "month_first"
    if date["mark"] == "." or (int(date["a"]) > 12 and len(date["year"]) == 4):
        return "day_first"
    return "doubt" if int(date["a"]) > 12 else None  # 24/01/13 may begin with its year


def _iso(text: str, order: DateOrder | None) -> str:
    """The same time in ISO 8601, or nothing."""
    if match := _YEAR_LAST.fullmatch(text):
        day, month = match.group("b", "a") if order == "month_first" else match.group("a", "b")
        if order is None and (int(day) != int(month) or len(match["year"]) == 2):
            return ""
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in _PLAIN)), None):
        day, month = match["day"], _MONTH_NUMBERS.get(match["month"], match["month"])
    else:
        return ""
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    clock = f"{hour:02}:{match['minute'] or '00'}:{(match['second'] or '00').replace(',', '.')}"
    year = match["year"] if len(match["year"]) == 4 else f"20{match['year']}"
    return f"{year}-{month:0>2}-{day:0>2}T{clock}{match['zone'] or ''}"
