"""Which files make up a table."""

from pathlib import Path

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.telemetry.layout import INFERRED, TableLayout

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv", ".txt"], "text"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "workbook"),
}
EXPORT_AGAIN = "Export it again as CSV, TSV, JSON Lines, Parquet or Excel, gzipped or not"

_HIDDEN = (".", "_", "~$")  # exporters leave _SUCCESS beside their files, and Excel a lock
_NOTES = ("readme", "manifest", "license", "licence", "thumbs", "desktop")


def format_by_name(path: Path) -> str | None:
    return _FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def find_table(folder: Path, name: str, *, layout: TableLayout = INFERRED) -> Path | None:
    """The file `name.<suffix>[.gz]` or the folder `name`, in any letter case."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    found = [entry for entry in entries if _table_name(entry) == name.lower()]
    if len(found) > 1:
        raise LevelcastError(
            f"holds both {found[0].name} and {found[1].name}",
            file=folder,
            remedy=f"Keep one, or put both in a folder named {name}",
        )
    return found[0] if found else None


def _table_name(entry: Path) -> str | None:
    if entry.is_dir():
        return entry.name.lower()
    return Path(entry.name.lower().removesuffix(".gz")).stem if format_by_name(entry) else None


def table_parts(path: Path) -> list[Path]:
    """A file alone, or all below a folder in natural order, less hidden files and notes.

    A part is not chosen by its suffix, so that none is left out unnoticed.
    """
    if not path.is_dir():
        return [path]
    parts = []
    for entry in sorted(path.iterdir(), key=lambda entry: natural_order(entry.name)):
        is_note = entry.name.lower().partition(".")[0] in _NOTES or entry.suffix.lower() == ".md"
        is_loop = entry.is_dir() and path.resolve().is_relative_to(entry.resolve())
        if not (entry.name.startswith(_HIDDEN) or is_note or is_loop):
            parts += table_parts(entry)
    return parts
