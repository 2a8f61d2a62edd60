"""A user's table of attempts, checked and brought into one form."""

import difflib
import unicodedata

import numpy as np
import pandas as pd

from levelcast.core.seeds import stable_hash
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.rows import Rows

_MEASURES = ("moves_used", "extra_moves", "boosters", "score")
COLUMNS = (
    *("level", "won", "attempts", "wins", "attempt", "player", "time", "level_version"),
    *("source", "assisted", "censored", *_MEASURES),
)
_SOURCES = ("player", "designer", "tester")
_SHAPES = "Give level and won for one attempt a row, or level, attempts and wins for sums"


def parse_attempts(rows: Rows, params: TelemetryParams) -> tuple[pd.DataFrame, list[str]]:
    """The table and warnings about it. A single attempt becomes a sum over one, with `is_sum` off.

    Absent ids are empty strings, absent measures are zero, and `time` may be missing.
    """
    rows.require("level", remedy=_SHAPES)
    is_sum = "wins" in rows or "attempts" in rows
    rows.require(*(("attempts", "wins") if is_sum else ("won",)), remedy=_SHAPES)
    censored = rows.flags("censored", default=False)
    if is_sum:
        attempts, wins = rows.counts("attempts"), rows.counts("wins")
    else:
        attempts, wins = np.ones(len(rows), np.int64), np.zeros(len(rows), np.int64)
        wins[~censored] = rows.take(np.flatnonzero(~censored)).flags("won")
    frame = pd.DataFrame(
        {
            "level": rows.ids("level", required=True),
            "level_version": rows.ids("level_version"),
            "attempt": _attempt_ids(rows),
            "player": _hashed(rows.ids("player")),
            "attempts": attempts,
            "wins": wins,
            "is_sum": is_sum,
            "source": _sources(rows),
            "assisted": rows.flags("assisted", default=False),
            "censored": censored,
            **{name: rows.counts(name, default=0) for name in _MEASURES},
        }
    )
    has_window = bool(params.first_day or params.last_day)
    if has_window:
        rows.require("time", remedy="Add it, or unset first_day and last_day")
    if "time" in rows and (has_window or not is_sum):
        frame["time"] = rows.times("time")
    if has_window:
        undated = frame["time"].dt.year < 1980
        rows.refuse(undated, "time", "is not a date", "first_day and last_day need real dates")
    if is_sum:
        _refuse_impossible_sums(rows, frame)
    return frame, _warnings(rows, frame)


def _attempt_ids(rows: Rows) -> np.ndarray:
    ids = rows.ids("attempt")
    rows.refuse(
        pd.Series(ids).duplicated() & (ids != ""),
        "attempt",
        "is the id of an earlier attempt too",
        "Remove rows that were logged twice; if the column is not an id, rename it",
    )
    return ids


def _hashed(players: np.ndarray) -> np.ndarray:
    indices, names = pd.factorize(players)
    hashes = [f"{stable_hash('player', name):016x}" if name else "" for name in names]
    return np.array(hashes, object)[indices]


def _sources(rows: Rows) -> pd.Series:
    sources = pd.Series(rows.ids("source")).str.lower().replace("", "player")
    rows.refuse(
        ~sources.isin(_SOURCES),
        "source",
        "does not say who played",
        f"Use one of {', '.join(_SOURCES)}; if the column means something else, rename it",
    )
    return sources


def _refuse_impossible_sums(rows: Rows, frame: pd.DataFrame) -> None:
    """A row may hold a win whose attempt began the day before, but a whole level may not."""
    totals = frame.groupby("level")[["attempts", "wins"]].transform("sum")
    rows.refuse(
        (totals["wins"] > totals["attempts"]) & (frame["wins"] > frame["attempts"]),
        "wins",
        "leaves this row's level with more wins than attempts",
        "Check that the two columns are not swapped, and that attempts include the wins",
    )
    rows.refuse(
        frame["level"].str.fullmatch(r"(grand |sub)?totals?:?", case=False),
        "level",
        "looks like a row of totals",
        "Remove the row",
    )


def _warnings(rows: Rows, frame: pd.DataFrame) -> list[str]:
    oddities = {
        "more wins than attempts": frame["wins"] > frame["attempts"],
        "no attempts": frame["attempts"] == 0,
    }
    warnings = [
        f"{odd.sum()} of {len(frame)} rows have {what} (the first is row "
        f"{rows.numbers[odd.argmax()]}); they are summed as given."
        for what, odd in oddities.items()
        if odd.any()
    ]
    spellings: dict[str, str] = {}
    for level in frame["level"].unique():
        plain = unicodedata.normalize("NFKC", level).casefold().rstrip(".").lstrip("0")
        if (first := spellings.setdefault(plain, level)) != level:
            warnings.append(f"{first!a} and {level!a} look alike, but are taken as two levels.")
    absent = [name for name in COLUMNS if name not in rows]
    for name in rows.table.column_names:
        close = difflib.get_close_matches(name, absent, n=1, cutoff=0.8)
        if close and name not in COLUMNS:
            warnings.append(f"The column {name!r} is ignored. Did you mean {close[0]!r}?")
    return warnings
