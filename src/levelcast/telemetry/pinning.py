"""What networks may learn from: the attempts up to a day, and the levels as they were then.

Nothing that happens later may show in these, or a week's telemetry would retrain the networks.
"""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.by_level import lots_by_level
from levelcast.telemetry.catalogue import Catalogue
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_arrow, read_batches

_PLACE = "splits.learn_until"
_UNUSED = ("time", "seed")  # no network reads these, and a later export may add them


def attempts_until(
    tables: Path, day: date | None, columns: list[str] | None = None
) -> Iterator[pa.Table]:
    """The judged attempts up to the end of `day`. One without a time cannot be among them."""
    path = tables / "attempts.parquet"
    if day is None:
        yield from read_batches(path, columns)
        return
    if not _has_dates(path):
        raise LevelcastError(
            "the attempts have no dates", place=_PLACE, remedy="Add a time column, or write null"
        )
    end, found = pd.Timestamp(day, tz="UTC") + pd.Timedelta(days=1), False
    for batch in read_batches(path, columns and [*columns, "time"]):
        if len(early := batch.filter(pc.field("time") < end)):
            found = True
            yield early
    if not found:
        raise LevelcastError(
            f"no attempt was made by {day}", place=_PLACE, remedy="Name a later day, or write null"
        )


def _has_dates(path: Path) -> bool:
    """A `time` that only numbers the attempts reads as the first days of 1970."""
    if "time" not in pq.read_schema(path).names:
        return False
    lasts = (pc.max(batch["time"]).as_py() for batch in read_batches(path, ["time"]))
    return any(last is not None and last.year >= 1980 for last in lasts)


def pinned_names(tables: Path, day: date | None, catalogue: Catalogue) -> dict[str, str]:
    """The versions that had a rate by `day`, in order, each with the id that it had then.

    The last played version of a level goes by the level's own id, even after a retune.
    """
    played = set()
    for batch in attempts_until(tables, day, ["level", "counted", "attempts"]):
        rated = batch.filter(pc.field("counted") & (pc.field("attempts") > 0))
        played.update(rated["level"].unique().to_pylist())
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


def pinned_attempts(
    attempts: Iterable[pa.Table], names: Mapping[str, str], scratch: Path
) -> Iterator[pa.Table]:
    """In a form that neither the order of the raw rows nor a later retune changes."""
    batches = (_renamed_attempts(batch, names) for batch in attempts)
    for table in lots_by_level(batches, sorted(names.values()), scratch):
        yield table.sort_by([(name, "ascending") for name in table.column_names])


def _renamed_attempts(attempts: pa.Table, names: Mapping[str, str]) -> pa.Table:
    frame = attempts.to_pandas().drop(columns=list(_UNUSED), errors="ignore")
    # Attempts at a version that has no file stay under their level's id.
    orphans = frame["level"].where(frame["level"].isin(list(names.values())) & ~frame["current"])
    frame["level"] = frame["level"].map(names).astype(orphans.dtype).fillna(orphans)
    frame["level_version"] = frame["level_version"].mask(frame["current"].astype(bool), "")
    table = pa.Table.from_pandas(frame.dropna(subset="level"), preserve_index=False)
    return table.replace_schema_metadata()


def pinned_moves(path: Path, attempts: pa.Array) -> pa.Table:
    """A level's moves in those `attempts`, without the columns that only later moves fill."""
    table = read_arrow(path)
    table = table.filter(pc.is_in(table["attempt"], attempts.cast(table["attempt"].type)))
    filled = [name for name in table.column_names if table[name].null_count < len(table)]
    return table.select(filled).combine_chunks()
