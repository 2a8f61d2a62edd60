"""A user's table of attempts, checked and brought into one form."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.rows import Rows

_MEASURES = ("moves_used", "extra_moves", "boosters", "score")
COLUMNS = (
    *("level", "won", "attempts", "wins", "attempt", "player", "time", "level_version"),
    *("source", "assisted", "censored", "seed", *_MEASURES),
)
COUNTS = ("attempts", "wins", *_MEASURES)
SOURCES = ("player", "designer", "tester")
_SHAPES = "Give level and won for one attempt a row, or level, attempts and wins for sums"


def parse_attempts(rows: Rows, params: TelemetryParams) -> tuple[pd.DataFrame, list[str]]:
    """The table and notes about it. A single attempt becomes a sum over one, with `is_sum` off.

    Absent ids are empty strings, absent measures and seeds are zero, and `time` may be missing.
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
            "attempt": rows.ids("attempt"),
            "player": pseudonyms("player", rows.ids("player")),
            "attempts": attempts,
            "wins": wins,
            "is_sum": is_sum,
            "source": _sources(rows),
            "assisted": rows.flags("assisted", default=False),
            "censored": censored,
            "seed": _seeds(rows),
            **{name: rows.counts(name, default=0) for name in _MEASURES},
        }
    )
    notes = [*lookalike_levels(frame["level"].unique()), *_lookalike_columns(rows)]
    has_window = bool(params.first_day or params.last_day)
    if has_window:
        rows.require("time", remedy="Add it, or unset first_day and last_day")
    if "time" in rows:
        try:
            frame["time"] = rows.times("time")
        except LevelcastError as error:
            if has_window or not is_sum:
                raise
            notes.append(f"The column 'time' is ignored, as sums need none: {error.problem}.")
    if has_window:
        undated = frame["time"].dt.year < 1980
        rows.refuse(undated, "time", "is not a date", "first_day and last_day need real dates")
    if is_sum:
        totals = frame["level"].str.fullmatch(r"(grand |sub)?totals?:?", case=False)
        rows.refuse(totals, "level", "looks like a row of totals", "Remove the row")
    return frame, notes


def pseudonyms(purpose: str, ids: np.ndarray) -> np.ndarray:
    """A hash of each id. An empty one stays empty."""
    indices, names = pd.factorize(ids)
    hashes = [f"{stable_hash(purpose, name):016x}" if name else "" for name in names]
    return np.array(hashes, object)[indices]


def attempt_keys(ids: np.ndarray) -> np.ndarray:
    """The hashes of which attempts' pseudonyms are the digits. An empty id has the key 0."""
    indices, names = pd.factorize(ids)
    hashes = [stable_hash("attempt", name) if name else 0 for name in names]
    return np.array(hashes, np.uint64)[indices]


def key_pseudonyms(keys: np.ndarray) -> np.ndarray:
    return np.array([f"{key:016x}" if key else "" for key in keys.tolist()], object)


def _seeds(rows: Rows) -> np.ndarray:
    """A game may log a seed only for the attempts whose moves it logs."""
    seeds = np.zeros(len(rows), np.uint64)
    given = np.flatnonzero(rows.ids("seed") != "") if "attempt" in rows else np.zeros(0, int)
    if (found := rows.take(given).uint64s("seed")) is not None:
        seeds[given] = found
    return seeds


def _sources(rows: Rows) -> pd.Series:
    sources = pd.Series(rows.ids("source")).str.lower().replace("", "player")
    rows.refuse(
        ~sources.isin(SOURCES),
        "source",
        "does not say who played",
        f"Use one of {', '.join(SOURCES)}; if the column means something else, rename it",
    )
    return sources


def lookalike_levels(levels: Iterable[str]) -> Iterator[str]:
    spellings: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().rstrip(".").lstrip("0")
        if (first := spellings.setdefault(plain, level)) != level:
            yield f"{first!a} and {level!a} look alike, but are taken as two levels."


def _lookalike_columns(rows: Rows) -> Iterator[str]:
    absent = [name for name in COLUMNS if name not in rows]
    for name in rows.table.column_names:
        close = difflib.get_close_matches(name, absent, n=1, cutoff=0.8)
        if close and name not in COLUMNS:
            yield f"The column {name!r} is ignored. Did you mean {close[0]!r}?"
