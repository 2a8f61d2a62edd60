"""What a studio says of its levels' history: the files of old versions, and a table of releases."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.games.interface import Game
from levelcast.games.registry import study_files
from levelcast.telemetry.catalogue import Catalogue, Version
from levelcast.telemetry.layout import TableLayout
from levelcast.telemetry.sources import read_rows

OLD = "old"  # the folder of old versions, among the levels
TABLE = "releases"

_COLUMNS = ("level", "position", "level_version", "released")
_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Release:
    """A row of the table."""

    level: str
    position: int | None = None
    label: str = ""
    released: datetime | None = None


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


def read_releases(path: Path, layout: TableLayout) -> list[Release]:
    rows = read_rows(path, _COLUMNS, layout)
    rows.require("level", remedy=f"Give level, and any of {', '.join(_COLUMNS[1:])}")
    if not any(name in rows for name in _COLUMNS[1:]):
        rows.require("position", remedy=f"Give at least one of {', '.join(_COLUMNS[1:])}")
    levels, labels = rows.ids("level", required=True), rows.ids("level_version")
    positions = rows.counts("position", default=0).astype(object)
    positions[rows.ids("position") == ""] = None
    times = np.full(len(rows), None)
    if len(dated := np.flatnonzero(rows.ids("released") != "")):
        times[dated] = [
            time.floor("us").to_pydatetime() for time in rows.take(dated).times("released")
        ]

    table = pd.DataFrame({"level": levels, "label": labels, "position": positions, "time": times})
    placed, repeated = table["position"].notna(), table.duplicated("level", keep=False)
    moved = table[placed].drop_duplicates(["level", "position"]).duplicated("level")
    faults = [
        (
            table.duplicated(["level", "label"]),
            "is listed twice",
            "Give each row its level_version",
        ),
        (moved.reindex(table.index, fill_value=False), "has two positions", "Give today's only"),
        (
            repeated & (table["time"].isna() | table.duplicated(["level", "time"])),
            "has several versions, whose order is unknown",
            "Give each the time at which it was released",
        ),
    ]
    for bad, problem, remedy in faults:
        rows.refuse(bad.to_numpy(), "level", problem, remedy)
    return [Release(*row) for row in zip(levels, positions, labels, times, strict=True)]


def build_catalogue(
    current: Mapping[str, str], old: Mapping[str, str | None], releases: Iterable[Release]
) -> Catalogue:
    """`current` and `old` hold hashes by id, or None for an old version that is left out."""
    files: dict[str, dict[str, str | None]] = defaultdict(dict)
    for name, content in old.items():
        level, label = split_id(name)
        files[level][label] = content
    rows: dict[str, list[Release]] = defaultdict(list)
    for release in sorted(releases, key=lambda row: row.released or _NEVER):
        rows[release.level].append(release)

    def place(level: str) -> tuple[float, object]:
        given = (row.position for row in rows[level] if row.position is not None)
        return next(given, np.inf), natural_order(level)

    levels = {
        level: _versions(level, current.get(level), files[level], rows[level])
        for level in sorted({*current, *files}, key=place)
    }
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
        for label in sorted(ends, key=lambda label: (ends[label] or _NEVER, natural_order(label)))
    ]
    label = rows[-1].label if rows and rows[-1].label not in files else ""
    return (*earlier, Version(id=level if content else None, label=label, content=content or ""))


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
