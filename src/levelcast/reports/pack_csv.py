"""A pack's forecasts as a table that is safe to open in a spreadsheet."""

import csv
import io
from pathlib import Path
from typing import Any

from levelcast.core.files import write_text

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # and their full-width forms
_LAST = ("warnings", "error")


def write_pack_csv(rows: list[dict[str, Any]], target: Path) -> None:
    flat = [_flatten(row) for row in rows]
    names = dict.fromkeys(name for row in flat for name in row if name not in _LAST)
    columns = [*names, *_LAST]
    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no new cell inside a name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in flat)
    write_text(target, text.getvalue())


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = row | {"warnings": " | ".join(row.get("warnings", []))}
    for cohort, estimate in flat.pop("cohorts", {}).items():
        flat |= {f"cohort_{cohort}_{name}": value for name, value in estimate.items()}
    return flat


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.6g}")
    if not isinstance(value, str):
        return value
    text = "".join(char if char.isprintable() else " " for char in value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
