"""Which levels and attempts a network may learn from, and which it is judged on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash
from levelcast.telemetry.database import Database, among, database, parquet
from levelcast.telemetry.params import MAIN_SPLIT, SplitParams, parents_of
from levelcast.telemetry.tables import read_arrow, read_schema
from levelcast.telemetry.versions import Catalogue

# Which levels a network and its calibration may learn from, and which they are judged on.


@dataclass(frozen=True)
class Split:
    train: list[str]
    held_out: list[str]
    later: list[str] = field(default_factory=list, compare=False)  # in `train`, but past the pin

    @property
    def learnt(self) -> list[str]:
        """The levels that this split's networks know. Its calibration uses all of `train`."""
        later = set(self.later)
        return [level for level in self.train if level not in later]


def split_levels(played: Sequence[str], params: SplitParams, seed: int) -> dict[str, Split]:
    """A split for each of `params.names`. `played` holds the levels that have a rate, in order."""
    levels = list(played)
    needed = params.folds or 2
    if len(levels) < needed:
        raise LevelcastError(
            f"the split needs {needed} played levels, and there are {len(levels)}",
            place="splits",
            remedy="Add attempts on more levels" + (", or use fewer folds" if params.folds else ""),
        )
    if params.folds is None:
        boundary = _first_held_out(levels, params)
        return {MAIN_SPLIT: Split(levels[:boundary], levels[boundary:])}

    shuffled = sorted(levels, key=lambda level: stable_hash(seed, "folds", level))
    splits = {}
    for fold, name in enumerate(params.names[:-1]):
        held_out = set(shuffled[fold :: params.folds])
        splits[name] = Split(
            [level for level in levels if level not in held_out],
            [level for level in levels if level in held_out],
        )
    return {**splits, MAIN_SPLIT: Split(levels, [])}


def extend_splits(
    splits: Mapping[str, Split], families: Mapping[str, str], seed: int
) -> dict[str, Split]:
    """`splits` of the levels that networks know, carried over to all that have been played.

    `families` gives the level that each played version belongs to, and a version goes where its
    level is. A level that networks do not know is held out: by the one split, or by one fold.
    """
    known = {*splits[MAIN_SPLIT].train, *splits[MAIN_SPLIT].held_out}
    judges = [name for name in splits if name != MAIN_SPLIT] or [MAIN_SPLIT]
    held_out = {name: set(split.held_out) for name, split in splits.items()}
    for level in (unknown := set(families.values()) - known):
        held_out[judges[stable_hash(seed, "folds", level) % len(judges)]].add(level)
    return {
        name: Split(
            [version for version, level in families.items() if level not in levels],
            [version for version, level in families.items() if level in levels],
            [each for each, level in families.items() if level in unknown and level not in levels],
        )
        for name, levels in held_out.items()
    }


def split_named(splits: Mapping[str, Split], name: str) -> Split:
    """One of `splits`, or an inner one, which holds out what both of its folds do."""
    parents = [splits[part] for part in parents_of(name)]
    held_out = [level for parent in parents for level in parent.held_out]
    return Split([level for level in parents[0].train if level not in held_out], held_out)


def _first_held_out(levels: list[str], params: SplitParams) -> int:
    if params.first_held_out is None:
        count = min(max(round(len(levels) * params.held_out), 1), len(levels) - 1)
        return len(levels) - count
    if params.first_held_out not in levels[1:]:
        raise LevelcastError(
            f"{params.first_held_out!r} is not a played level with others before it",
            place="splits.first_held_out",
            remedy=suggest(params.first_held_out, levels[1:]),
        )
    return levels.index(params.first_held_out)


# What networks may learn from: the attempts up to a day, and the levels as they were then.
#
# Nothing that happens later may show in these, or a week's telemetry would retrain the networks.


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
