"""What networks may learn from: the attempts up to a day, and the levels as they were then.

Nothing that happens later may show in these, or a week's telemetry would retrain the networks.
"""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.catalogue import Catalogue
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow

_PLACE = "splits.learn_until"
_UNUSED = ("time", "seed")  # no network reads these, and a later export may add them


def attempts_until(tables: Path, day: date | None, columns: list[str] | None = None) -> pa.Table:
    """The judged attempts up to the end of `day`. One without a time cannot be among them."""
    path = tables / "attempts.parquet"
    if day is None:
        return pq.read_table(path, columns=columns)
    if not _has_dates(path):
        raise LevelcastError(
            "the attempts have no dates", place=_PLACE, remedy="Add a time column, or write null"
        )
    end = pd.Timestamp(day, tz="UTC") + pd.Timedelta(days=1)
    table = pq.read_table(path, columns=columns, filters=pc.field("time") < end)
    if not len(table):
        raise LevelcastError(
            f"no attempt was made by {day}", place=_PLACE, remedy="Name a later day, or write null"
        )
    return table


def _has_dates(path: Path) -> bool:
    """A `time` that only numbers the attempts reads as the first days of 1970."""
    if "time" not in pq.read_schema(path).names:
        return False
    last = pc.max(pq.read_table(path, columns=["time"])["time"]).as_py()
    return last is not None and last.year >= 1980


def pinned_names(attempts: pa.Table, catalogue: Catalogue) -> dict[str, str]:
    """The versions that `attempts` give a rate, in order, each with the id that it had then.

    The last played version of a level goes by the level's own id, even after a retune.
    """
    rated = attempts.filter(pc.field("counted") & (pc.field("attempts") > 0))
    played = set(rated["level"].unique().to_pylist())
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


def pinned_attempts(attempts: pa.Table, names: Mapping[str, str]) -> pa.Table:
    """In a form that neither the order of the raw rows nor a later retune changes."""
    frame = attempts.to_pandas().drop(columns=list(_UNUSED), errors="ignore")
    # Attempts at a version that has no file stay under their level's id.
    orphans = frame["level"].where(frame["level"].isin(list(names.values())) & ~frame["current"])
    frame["level"] = frame["level"].map(names).astype(orphans.dtype).fillna(orphans)
    frame["level_version"] = frame["level_version"].mask(frame["current"].astype(bool), "")
    table = pa.Table.from_pandas(frame.dropna(subset="level"), preserve_index=False)
    order = [(name, "ascending") for name in table.column_names]
    return table.sort_by(order).replace_schema_metadata().combine_chunks()


def pinned_moves(path: Path, attempts: pa.Array) -> pa.Table:
    """A level's moves in those `attempts`, without the columns that only later moves fill."""
    table = read_arrow(path)
    table = table.filter(pc.is_in(table["attempt"], attempts.cast(table["attempt"].type)))
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    return table.select(filled).combine_chunks()
