"""A pack's forecasts as a table that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd

from levelcast.core.spreadsheets import write_csv

_LAST = ("warnings", "error")


def write_pack_csv(rows: list[dict[str, Any]], target: Path) -> None:
    flat = [_flatten(row) for row in rows]
    names = dict.fromkeys(name for row in flat for name in row if name not in _LAST)
    columns = [*names, *_LAST]
    cells = [[_rounded(row.get(column)) for column in columns] for row in flat]
    write_csv(pd.DataFrame(cells, columns=columns, dtype=object), target)  # counts stay whole


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = row | {"warnings": " | ".join(row.get("warnings", []))}
    for cohort, estimate in flat.pop("cohorts", {}).items():
        flat |= {f"cohort_{cohort}_{name}": value for name, value in estimate.items()}
    return flat


def _rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
