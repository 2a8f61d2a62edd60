"""What a studio says of its levels' history: the files of old versions, and a table of releases."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path

from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.core.files import natural_order
from levelcast.games.interface import Game, Level
from levelcast.games.registry import study_files
from levelcast.telemetry import values
from levelcast.telemetry.columns import Columns
from levelcast.telemetry.database import database
from levelcast.telemetry.params import TableLayout
from levelcast.telemetry.values import times
from levelcast.telemetry.versions import NEVER, Catalogue, History, Version, with_history

OLD = "old"  # the folder of old versions, among the levels
TABLE = "releases"
AFTER_THE_LAST = "it comes after data.last_level"

_COLUMNS = ("level", "position", "level_version", "released")
_FAULTS = [
    ("level IS NULL", "is not a level", "Fill it in, or remove the row"),
    (
        "pos > min(pos) OVER (PARTITION BY level, label)",
        "is listed twice",
        "Give each row its level_version",
    ),
    (
        "place <> arg_min(place, pos) OVER (PARTITION BY level)",
        "has two positions",
        "Give today's only",
    ),
    (
        "count(*) OVER (PARTITION BY level) > 1 "
        "AND (time IS NULL OR pos > min(pos) OVER (PARTITION BY level, time))",
        "has several versions, whose order is unknown",
        "Give each the time at which it was released",
    ),
]


@dataclass(frozen=True)
class Release:
    """A row of the table."""

    level: str
    position: int | None = None
    label: str = ""
    released: datetime | None = None


class LevelFiles:
    """A study's folder of levels, with the old versions in it.

    Attributes:
        paths: Every file, by id. `old` has those of old versions.
        levels: Those that are in the study.
        left_out: Why each of the others is not.
        current: The hashes of today's versions.
    """

    def __init__(self, game: Game, folder: Path, last: str | None) -> None:
        self.old = old_files(game, folder)
        self.paths = study_files(game, folder) | self.old
        self.levels: dict[str, Level] = {}
        self.left_out: dict[str, str] = {}
        for name, path in self.paths.items():
            level = split_id(name)[0] if name in self.old else name
            if last and natural_order(level) > natural_order(last):
                self.left_out[name] = AFTER_THE_LAST
                continue
            try:
                self.levels[name] = game.load_level(path)
            except OutOfScopeError as refusal:
                self.left_out[name] = refusal.problem
        self.current = {id: it.version for id, it in self.levels.items() if id not in self.old}

    def catalogue(self, releases: list[Release], histories: Mapping[str, History]) -> Catalogue:
        old = {id: self.levels[id].version if id in self.levels else None for id in self.old}
        return build_catalogue(self.current, old, releases, histories)


def old_files(game: Game, levels: Path) -> dict[str, Path]:
    """The files of old versions by their ids, each of which is `<level>@<label>`."""
    folder = next((path for path in sorted(levels.iterdir()) if path.name.lower() == OLD), None)
    if not folder or not any(p.suffix.lower() in game.level_suffixes for p in folder.glob("[!.]*")):
        return {}
    files, current = study_files(game, folder), study_files(game, levels)
    for name, path in files.items():
        if not all(split_id(name)) or name in current:
            raise LevelcastError(
                "is not named as an old version" if name not in current else "has a level's name",
                file=path,
                remedy="Name it after its level and its last day or its level_version, as in "
                f"{name}@2025-01-31{path.suffix} or {name}@v1{path.suffix}",
            )
    return files


def split_id(old: str) -> tuple[str, str]:
    """An old version's level and label."""
    level, _, label = old.rpartition("@")
    return level, label


def read_releases(paths: Sequence[Path], layout: TableLayout) -> list[Release]:
    with database() as db:
        columns = Columns.open(db, paths, _COLUMNS, layout)
        table = columns.table
        if not columns["level"]:
            columns.refuse_missing("level", f"Give level, and any of {', '.join(_COLUMNS[1:])}")
        if not any(columns[role] for role in _COLUMNS[1:]):
            columns.refuse_missing("position", f"Give at least one of {', '.join(_COLUMNS[1:])}")
        name = columns["level"][0]
        table.load([name, *(name for role in _COLUMNS[1:] for name in columns[role])])
        level = values.labels(table, name)
        position = columns.read("position", values.counts) or "NULL"
        label = columns.read("level_version", partial(values.labels, as_written=True)) or "NULL"
        time = columns.read("released", partial(times, required=False)) or "NULL::BIGINT"
        rows = db.view(f"""SELECT pos, {level} AS level, {position} AS place,
            coalesce({label}, '') AS label, {time} AS time FROM {table.rows}""")
        for bad, problem, remedy in _FAULTS:
            faulty = f"pos IN (SELECT pos FROM (SELECT pos, {bad} AS bad FROM {rows}) WHERE bad)"
            table.refuse(faulty, name, problem, remedy)
        found = db.rows(
            f"SELECT level, place, label, make_timestamp(time) FROM {rows} ORDER BY pos"
        )
    return [
        Release(level, place, label, time and time.replace(tzinfo=UTC))
        for level, place, label, time in found
    ]


def build_catalogue(
    current: Mapping[str, str],
    old: Mapping[str, str | None],
    releases: Iterable[Release],
    histories: Mapping[str, History] | None = None,
) -> Catalogue:
    """`current` and `old` hold hashes by id, or None for an old version that is left out.

    `histories` add the played versions of which the studio has kept no file.
    """
    histories = histories or {}
    files: dict[str, dict[str, str | None]] = defaultdict(dict)
    for name, content in old.items():
        level, label = split_id(name)
        files[level][label] = content
    rows: dict[str, list[Release]] = defaultdict(list)
    for release in sorted(releases, key=lambda row: row.released or NEVER):
        rows[release.level].append(release)

    def place(level: str) -> tuple[float, object]:
        given = (row.position for row in rows[level] if row.position is not None)
        return next(given, math.inf), natural_order(level)

    levels = {
        level: _versions(level, current.get(level), files[level], rows[level])
        for level in sorted({*current, *files, *histories}, key=place)
    }
    levels |= {level: with_history(levels[level], past) for level, past in histories.items()}
    return Catalogue(levels=levels)


def _versions(
    level: str, content: str | None, files: Mapping[str, str | None], rows: list[Release]
) -> tuple[Version, ...]:
    ends = {label: _end_of_day(label) for label in files}
    ends |= {row.label: following.released for row, following in pairwise(rows)}
    earlier = [
        Version(
            id=f"{level}@{label}" if files.get(label) else None,
            label=label or "first",  # an empty one would mean today's
            content=files.get(label) or "",
            until=ends[label],
        )
        for label in sorted(ends, key=lambda label: (ends[label] or NEVER, natural_order(label)))
    ]
    label = rows[-1].label if rows and rows[-1].label not in files else ""
    today = Version(
        id=level if content else None,
        label=label,
        content=content or "",
        released=rows[-1].released if rows else None,
    )
    return (*earlier, today)


def _end_of_day(label: str) -> datetime | None:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", label):
        return None
    try:
        return datetime.fromisoformat(label).replace(tzinfo=UTC) + timedelta(days=1)
    except (ValueError, OverflowError):
        raise LevelcastError(
            f"an old version is named after {label}, which is not a day",
            file=Path("levels", OLD),
            remedy="Write the year, the month and then the day",
        ) from None
