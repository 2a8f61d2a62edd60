"""Checks of a table of attempts, and of whether there are enough.

`rows` and `judged` are `Attempts.rows`, or relations made from it.
"""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from levelcast.core.files import natural_order
from levelcast.telemetry.attempts import DEFAULTS, Attempts
from levelcast.telemetry.database import among, constant, literal
from levelcast.telemetry.params import QualityParams, TelemetryParams
from levelcast.telemetry.quality import Tally
from levelcast.telemetry.raw_table import PART, Table

_ADDRESS = re.compile(r"[^@\s]+@[\w.-]+\.[A-Za-z]{2,}")
_HIDDEN = "(a player's id)"
_SUM = "format('wins {:,}, attempts {:,}', wins::BIGINT, attempts::BIGINT)"


def checked(attempts: Attempts, known: Collection[str] | None, tally: Tally) -> Attempts:
    """The attempts without duplicates, and with no player's id where a level should be.

    `known` are the levels that exist. Without their files, those are taken to be the numbers.
    """
    db = attempts.table.db
    levels = db.column(f"SELECT DISTINCT level FROM {attempts.rows}")
    known = [level for level in levels if level.isdecimal()] if known is None else known
    rows, hidden = _hiding_players(attempts, set(levels) - set(known), known)
    tally.notes[:0] = _lookalike_levels(sorted(set(levels) - hidden))
    if "attempt" in attempts.given:
        rows = _without_duplicates(attempts.table, rows, tally)
    return replace(attempts, rows=rows)


def impossible_levels(attempts: Attempts, tally: Tally) -> list[str]:
    """The levels whose sums have more wins than attempts."""
    if "wins" not in attempts.given:
        return []
    table, rows = attempts.table, attempts.rows
    totals = table.db.table(f"""
        SELECT level, min(pos) AS pos, sum(wins) AS wins, sum(attempts) AS attempts
        FROM {rows} GROUP BY level""")
    tally.count("impossible_levels", table, totals, "wins > attempts", _SUM)
    tally.count("more_wins_than_attempts", table, rows, "wins > attempts", _SUM)
    tally.count("no_attempts", table, rows, "attempts = 0", _SUM)
    return table.db.column(f"SELECT level FROM {totals} WHERE wins > attempts")


def check_levels(
    table: Table, rows: str, levels: Collection[str], left_out: Collection[str], tally: Tally
) -> None:
    known = [*levels, *left_out]
    is_unknown = f"NOT {among('level', known)}"
    tally.count("unknown_levels", table, rows, is_unknown, "'it has no level file'")
    tally.count("left_out_levels", table, rows, among("level", left_out), "'not in the study'")
    for example in tally.counts["unknown_levels"].examples:
        if close := difflib.get_close_matches(example.level or "", known, n=1, cutoff=0.5):
            example.detail += f". Did you mean {close[0]!r}?"


def check_judged(table: Table, judged: str, params: TelemetryParams, tally: Tally) -> None:
    """Counts the attempts that enter no rate, and why."""
    versions = "format('played on version {:.40}, and the file is {}', level_version, version)"
    tally.count("edited_levels", table, judged, "NOT current", versions)
    why = f"""CASE
        WHEN source = 'designer' AND NOT {params.count_designers} THEN 'played by a designer'
        WHEN source = 'tester' AND NOT {params.count_testers} THEN 'played by a tester'
        WHEN assisted AND NOT {params.count_assisted} THEN 'assisted'
        WHEN NOT usable THEN 'outside the window of dates'
        WHEN censored THEN 'censored'
        ELSE 'after the player''s first win' END"""
    tally.count("uncounted_attempts", table, judged, "current AND NOT counted", why, by=why)


def _without_duplicates(table: Table, rows: str, tally: Tally) -> str:
    db = table.db
    values = f"row(level, player, time, attempts, wins, censored, {', '.join(DEFAULTS)})"
    hashes = db.repeated("hash(attempt)", f"(FROM {rows} WHERE attempt IS NOT NULL)")
    suspects = f"SELECT unnest({constant(hashes, ['UBIGINT'])})" if hashes else "NULL"
    repeats = db.table(f"""
        SELECT pos, level, first_value(pos) OVER w AS first,
            {values} = first_value({values}) OVER w AS is_copy
        FROM {rows} WHERE attempt IS NOT NULL AND hash(attempt) IN ({suspects})
        WINDOW w AS (PARTITION BY attempt ORDER BY pos) QUALIFY pos > first""")
    files = {str(number): f"{tally.name_of(part.path)}, " for number, part in table.parts.items()}
    file = db.lookup(f"(first // {PART})::VARCHAR", files, "VARCHAR")
    detail = f"""if(is_copy, 'a copy of ', 'other values under the id of ')
        || if(first // {PART} = pos // {PART}, '', {file}) || 'row ' || first % {PART}"""
    tally.count("duplicate_attempts", table, repeats, "true", detail)
    found = tally.counts["duplicate_attempts"]
    found.of = db.value(f"SELECT count(*) FROM {rows}")
    return db.view(f"FROM {rows} ANTI JOIN {repeats} USING (pos)") if found.count else rows


def _hiding_players(
    attempts: Attempts, unknown: set[str], known: Collection[str]
) -> tuple[str, set[str]]:
    """Where a row's columns have slipped, its level is a player's id, which must not be shown."""
    db, rows = attempts.table.db, attempts.rows
    # Short numbers stay: they are as likely to be levels, and name nobody.
    names = [name for name in unknown if len(name) > 4 or not name.isdecimal()]
    hidden = set(filter(_ADDRESS.fullmatch, names))
    if names and "player" in attempts.given:
        player = "player::VARCHAR"
        are_players = f"SELECT DISTINCT {player} FROM {rows} WHERE {among(player, names)}"
        are_swapped = f"""SELECT level FROM {rows} WHERE {among("level", names)}
            GROUP BY 1 HAVING bool_and({among(player, known)})"""
        hidden.update(db.column(are_players), db.column(are_swapped) if known else ())
    if hidden:
        level = f"if({among('level', hidden)}, {literal(_HIDDEN)}, level)"
        rows = db.view(f"SELECT * REPLACE ({level} AS level) FROM {rows}")
    return rows, hidden


def _lookalike_levels(levels: Iterable[str]) -> Iterator[str]:
    spellings: dict[str, str] = {}
    for level in levels:
        plain = unicodedata.normalize("NFKC", level).casefold().rstrip(".").lstrip("0")
        if (first := spellings.setdefault(plain, level)) != level:
            yield f"{first!a} and {level!a} look alike, but are taken as two levels."


def check_volume(
    attempts: Mapping[str, int],
    players: int,
    levels: Collection[str],
    moves: Mapping[str, int] | None,
    params: QualityParams,
    tally: Tally,
) -> dict[str, Any]:
    """What is left to learn from, given by level the attempts that count and any usable moves."""
    import numpy as np

    order = sorted(levels, key=natural_order)
    unplayed = np.array([level not in attempts for level in order])
    tally.add("unplayed_levels", unplayed, lambda _: "no attempt counts", levels=order)
    _count_scarce("attempts", attempts, params.fewest_attempts, tally)
    if moves is not None:
        usable = {level: moves.get(level, 0) for level in attempts}
        _count_scarce("moves", usable, params.fewest_moves, tally)
    return {
        "levels": len(levels),
        "played_levels": len(attempts),
        "players": players or None,
        "attempts": sum(attempts.values()),
        "moves": None if moves is None else sum(moves.values()),
    }


def _count_scarce(what: str, amounts: Mapping[str, int], fewest: int, tally: Tally) -> None:
    import numpy as np

    levels = sorted(amounts, key=amounts.__getitem__)
    tally.add(
        f"few_{what}",
        np.array([amounts[level] < fewest for level in levels]),
        lambda index: f"{what}: {amounts[levels[index]]:,} of the {fewest:,} wanted",
        levels=levels,
    )
