"""What networks may learn from: the attempts up to a day, and the levels as they were then.

Nothing that happens later may show in these, or a week's telemetry would retrain the networks.
"""

from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.catalogue import Catalogue
from levelcast.telemetry.database import Database, among, database, parquet
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow, read_schema

_PLACE = "splits.learn_until"


def attempts_until(db: Database, tables: Path, day: date | None) -> str:
    """A relation of the judged attempts up to the end of `day`."""
    path = tables / "attempts.parquet"
    has_dates = "time" in read_schema(path).names
    if day is None:
        return parquet(path)
    if not has_dates:
        raise LevelcastError(
            "the attempts have no dates", place=_PLACE, remedy="Add a time column, or write null"
        )
    early = db.view(f"FROM {parquet(path)} WHERE time < DATE '{day}' + INTERVAL 1 DAY")
    if not db.any(f"FROM {early}"):
        raise LevelcastError(
            f"no attempt was made by {day}", place=_PLACE, remedy="Name a later day, or write null"
        )
    return early


def pinned_names(tables: Path, day: date | None, catalogue: Catalogue) -> dict[str, str]:
    """The versions that had a rate by `day`, in order, each with the id that it had then.

    The last played version of a level goes by the level's own id, even after a retune.
    """
    with database(1) as db:
        attempts = attempts_until(db, tables, day)
        played = set(
            db.column(f"SELECT DISTINCT level FROM {attempts} WHERE counted AND attempts > 0")
        )
    families = {own: level for own, level in catalogue.families.items() if own in played}
    latest = {level: own for own, level in families.items()}
    return {own: level if latest[level] == own else own for own, level in families.items()}


def renamed(splits: Mapping[str, Split], names: Mapping[str, str]) -> dict[str, Split]:
    """The splits with only the levels in `names`, under those names."""
    return {
        name: Split(
            [names[level] for level in split.train if level in names],
            [names[level] for level in split.held_out if level in names],
        )
        for name, split in splits.items()
    }


def pinned_attempts(db: Database, attempts: str, names: Mapping[str, str]) -> Iterator[pa.Table]:
    """In a form that neither the order of the raw rows nor a later retune changes."""
    # Attempts at a version that has no file stay under their level's id.
    orphan = f"CASE WHEN NOT current AND {among('level', names.values())} THEN level END"
    renamed = f"""SELECT * REPLACE (
        {db.lookup("level", names, "VARCHAR", orphan)} AS level,
        if(current, '', level_version) AS level_version) FROM {attempts}"""
    # No network reads the time, and a later export may add it.
    columns = "COLUMNS(lambda name: name <> 'time')"
    query = f"SELECT {columns} FROM ({renamed}) WHERE level IS NOT NULL ORDER BY ALL"
    return map(pa.table, db.batches(query))


def pinned_moves(path: Path, attempts: pa.Array) -> pa.Table:
    """A level's moves in those `attempts`, without the columns that only later moves fill."""
    table = read_arrow(path)
    table = table.filter(pc.is_in(table["attempt"], attempts.cast(table["attempt"].type)))
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    return table.select(filled).combine_chunks()
