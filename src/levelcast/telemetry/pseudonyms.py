"""The form in which attempts are stored, with a serial number in place of each id.

A hash of an id can be reversed by trying likely ids, unless it has a secret key, which every clone
would then need. So players and attempts are numbered in the order in which they first appear in
time. Later telemetry changes no earlier number, and nor does the order of the rows.
"""

from pathlib import Path

import pyarrow as pa

from levelcast.telemetry.database import Database
from levelcast.telemetry.tables import write_batches


def with_pseudonyms(db: Database, rows: str) -> str:
    """A table of `rows` with two more columns, player_pseudonym and attempt_pseudonym."""
    rows = db.table(f"SELECT *, coalesce(time, 0) AS moment FROM {rows}")
    # Ids that share a moment are shuffled by a hash of all that happened then, ids included.
    salts = db.table(f"""
        SELECT moment, sum(md5_number_lower(concat_ws(' ', player, attempt, level, wins))) AS salt
        FROM {rows} GROUP BY moment""")

    def numbers(column: str) -> str:
        order = "moment, md5_number_lower(concat(salt, id)), id"
        firsts = f"SELECT {column} AS id, min(moment) AS moment FROM {rows} GROUP BY id"
        return db.table(f"""
            SELECT id, row_number() OVER (ORDER BY {order}) AS {column}_number
            FROM ({firsts}) JOIN {salts} USING (moment) WHERE id IS NOT NULL""")

    return db.view(f"""
        SELECT r.* EXCLUDE moment,
            coalesce(printf('%016x', player_number), '') AS player_pseudonym,
            coalesce(printf('%016x', attempt_number), '') AS attempt_pseudonym
        FROM {rows} r
        LEFT JOIN {numbers("player")} p ON p.id = r.player
        LEFT JOIN {numbers("attempt")} a ON a.id = r.attempt""")


def write_attempts(db: Database, judged: str, path: Path, *, has_time: bool) -> None:
    """`judged` has been through `with_pseudonyms` and `judge`."""
    counts = ", ".join(
        f"{name}::BIGINT AS {name}" for name in ("moves_used", "extra_moves", "boosters", "score")
    )
    time = "make_timestamptz(time) AS time," * has_time
    batches = db.batches(f"""
        SELECT level, level_version, attempt_pseudonym AS attempt, player_pseudonym AS player,
            attempts::BIGINT AS attempts, wins::BIGINT AS wins, is_sum, source, assisted, censored,
            {counts}, {time} current, usable, counted, passes::BIGINT AS passes
        FROM {judged} ORDER BY pos""")
    write_batches(map(pa.table, batches), path)
