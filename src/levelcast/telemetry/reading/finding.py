"""Which files make up a table."""

import re
from pathlib import Path

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order

_SUFFIX = (
    r"(\.(snappy|gz|gzip|zstd?|lz4))?\.(csv|tsv|tab|psv|txt|jsonl?|ndjson|parquet|pq|xls[xm]?)"
    r"(\.(gz|zstd?|bz2))?"
)
_NUMBERED = r"[-_. ]*(part|week|day)?[-_. ]*\d[-_.\d]*"  # as warehouses name the parts of an export
# Exporters leave markers, checksums and notes beside their files, and Excel leaves a lock.
_CLUTTER = re.compile(
    r"[._].*|~\$.*|.*(\$folder\$|\.metadata|\.crc|\.md|\.dvc|-manifest(\.\w+)?)"
    r"|(readme|manifest|licen[sc]e|thumbs|desktop)(\..*)?"
)
_TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.avro": "Iceberg"}


def find_table(folder: Path, name: str) -> list[Path]:
    """The file or folder `name`, or its numbered parts. Attempts may also be named `events`."""
    entries = sorted(folder.iterdir(), key=_by_name) if folder.is_dir() else []

    def named(pattern: str) -> list[Path]:
        return [
            entry
            for entry in entries
            if re.fullmatch(pattern + ("" if entry.is_dir() else _SUFFIX), entry.name.lower())
        ]

    for stem in (name, "events") if name == "attempts" else (name,):
        whole, parts = named(stem), named(stem + _NUMBERED)
        if whole and len(found := whole + parts) > 1:
            raise LevelcastError(
                f"holds both {found[0].name} and {found[1].name}",
                file=folder,
                remedy=f"Keep one, or put both in a folder named {name}",
            )
        if whole or parts:
            return whole or parts
    if near := [entry for entry in named(rf"{name}[-_. ].*") if entry.is_file()]:
        raise LevelcastError(
            f"may or may not be the table of {name}",
            file=near[0],
            remedy=f"If it is, put it in a folder named {name}. If not, move it away",
        )
    return []


def table_parts(*paths: Path) -> list[Path]:
    """The files themselves, and all below the folders in natural order.

    A part is not chosen by its suffix, so that none is left out unnoticed.
    """
    parts = []
    for path in paths:
        if not path.is_dir():
            parts.append(path)
            continue
        for marker, kind in _TRANSACTION_LOGS.items():
            if any(path.glob(marker)):
                raise LevelcastError(
                    f"is a {kind} table, whose folder also holds rows that were removed",
                    file=path,
                    remedy="Export the table as plain Parquet or CSV",
                )
        for entry in sorted(path.iterdir(), key=_by_name):
            is_loop = entry.is_dir() and path.resolve().is_relative_to(entry.resolve())
            if not (is_loop or _CLUTTER.fullmatch(entry.name.lower())):
                parts += table_parts(entry)
    return parts


def _by_name(entry: Path) -> tuple[list[str | int], str]:
    return natural_order(entry.name)
