"""Pairing the starts and ends of an event log into attempts.

Each function takes a relation with pos, player, attempt, level, kind, time and play.
"""

from collections.abc import Collection

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.columns import (
    advice,
)
from levelcast.telemetry.quality import Tally
from levelcast.telemetry.raw_table import Table
from levelcast.telemetry.values import DAY, HOUR, SECOND

_STILL_PLAYING = HOUR  # a start this near the log's end may have an end that was not exported
_MOST_LOST_STARTS = 0.05  # a larger share of ends with no start is no accident


def without_repeats(table: Table, rows: str, tally: Tally, *, is_of_arrival: bool) -> str:
    """Trackers send an event again when they hear no answer. It keeps its key and its time."""
    db = table.db
    has_seconds = not is_of_arrival and db.any(f"FROM {rows} WHERE time % {60 * SECOND} <> 0")
    is_known = f"(event_key IS NOT NULL OR ({has_seconds} AND player IS NOT NULL))"
    same = "event_key, player, attempt, level, kind, time, counter"
    firsts = f"SELECT min(pos) FROM {rows} GROUP BY {same}"
    marked = db.table(f"SELECT *, {is_known} AND pos NOT IN ({firsts}) AS is_repeat FROM {rows}")
    tally.count("duplicate_events", table, marked, "is_repeat", "'it was sent before'")
    return db.view(f"SELECT * EXCLUDE is_repeat FROM {marked} WHERE NOT is_repeat")


def paired(table: Table, rows: str, carried: Collection[str], tally: Tally) -> str:
    """One row for each attempt. An end takes the `carried` columns that it lacks from its start.

    A start with no end is a loss, or is censored if the log may have ended before the attempt did.
    """
    db = table.db
    rows = db.view(f"SELECT *, coalesce(player::VARCHAR, 'attempt ' || attempt) AS who FROM {rows}")
    if db.value(f"SELECT count(who) < count(*) / 2 FROM {rows} WHERE kind = 'start'"):
        raise LevelcastError(
            "its starts name no player, so they cannot be paired with their ends",
            file=table.path,
            remedy=f"Name the player's column with {advice('player')}, or leave the starts out "
            "with --event NAME=ignore",
        )
    if db.any(f"FROM {rows} WHERE level IS NULL"):
        rows = db.view(f"""SELECT * REPLACE ({_from_start("level")}) FROM {rows}
            WINDOW w AS (PARTITION BY who ORDER BY play)""")
    rows = _with_second_ends_settled(table, rows, tally)
    events = db.table(f"""
        SELECT * REPLACE ({", ".join(["pos AS pos", *map(_from_start, carried)])}),
            who IS NOT NULL AND kind = 'start' AND lead(kind, 1, 'start') OVER w = 'start'
                AS unfinished,
            who IS NOT NULL AND lag(kind, 1, 'start') OVER w <> 'start' AS follows_an_end
        FROM {rows} WINDOW w AS (PARTITION BY who, level ORDER BY play)""")
    is_cut_off = table.layout.unfinished == "censored" or f"pos IN ({_last_starts(table, events)})"
    # Leaving the screen that shows a win or a loss is no further attempt.
    attempts = db.table(f"""
        SELECT * REPLACE (censored OR (unfinished AND {is_cut_off}) AS censored) FROM {events}
        WHERE CASE kind WHEN 'start' THEN unfinished WHEN 'quit' THEN NOT follows_an_end
            ELSE true END""")
    fate = "if(censored, 'left out, as the log may end there', 'counted as a loss')"
    tally.count("unfinished_attempts", table, attempts, "unfinished", fate, by=fate)
    return attempts


def _with_second_ends_settled(table: Table, rows: str, tally: Tally) -> str:
    """After a loss, an end with no start is either the same attempt continued, or a new one."""
    db, setting = table.db, table.layout.second_end
    if setting == "new_attempt":
        return rows
    window = "WINDOW w AS (PARTITION BY who, level ORDER BY play)"
    goes_on = "who IS NOT NULL AND kind = 'loss' AND lead(kind, 1, '') OVER w IN ('win', 'loss')"
    if setting == "same_attempt":  # the last end stands, and a win took more than the level gives
        is_bought = "who IS NOT NULL AND kind = 'win' AND lag(kind) OVER w = 'loss'"
        extra_moves = f"if({is_bought}, greatest(extra_moves, 1), extra_moves) AS extra_moves"
        return db.view(
            f"SELECT * REPLACE ({extra_moves}) FROM {rows} {window} QUALIFY ({goes_on}) IS NOT TRUE"
        )
    ((count, ends),) = db.rows(f"""SELECT count(*) FILTER (goes_on), count(*) FILTER (is_end)
        FROM (SELECT {goes_on} AS goes_on, kind <> 'start' AS is_end FROM {rows} {window})""")
    problem = f"{count:,} of {ends:,} ends follow a loss with no start between them"
    if count > _MOST_LOST_STARTS * ends:
        raise LevelcastError(
            problem,
            file=table.path,
            remedy="Set tables.second_end in params.yaml: to same_attempt if a player can go on "
            "after a loss or a loss is logged twice, or to new_attempt if a retry logs no start",
        )
    if count:
        tally.notes.append(f"{problem}. Each is a new attempt, unless tables.second_end is set.")
    return rows


def _from_start(column: str) -> str:
    ends_it = "kind <> 'start' AND lag(kind) OVER w = 'start'"
    return f"coalesce({column}, if({ends_it}, lag({column}) OVER w, NULL)) AS {column}"


def _last_starts(table: Table, events: str) -> str:
    """A query for each player's last event, where that is close to the end of the whole log."""
    has_clock = table.db.any(f"FROM {events} WHERE time % {DAY} <> 0")
    # A counter orders only one level's attempts, so without a clock the rows say what came last.
    last = "play" if has_clock else "row(time, pos)"
    end = f"(SELECT max(time) FROM {events}) - {_STILL_PLAYING}"
    return f"""SELECT arg_max(pos, {last}) FROM {events}
        GROUP BY who HAVING coalesce(max(time) >= {end}, true)"""
