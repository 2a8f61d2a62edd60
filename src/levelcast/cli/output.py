"""Printing results. Users' text is never read as markup or as terminal codes."""

import json
import sys
import textwrap
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

Row = dict[str, Any]

_SHARES = ("rate", "low", "high", "agent_rate", "share")
_OPTIONAL = ("cohorts", "warnings")  # shown only if some row has any
_WORDS = ("cohort", "cohorts", "level", "ok", "warnings", "file", "status")


def print_rows(rows: list[Row], columns: tuple[str, ...], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    # A warning that holds for every level is said once, under the table.
    lists = [row.get("warnings", []) for row in rows if "error" not in row]
    shared = [w for w in lists[0] if all(w in each for each in lists)] if lists else []
    rows = [
        row | {"warnings": [w for w in row.get("warnings", []) if w not in shared]} for row in rows
    ]
    columns = tuple(c for c in columns if c not in _OPTIONAL or any(row.get(c) for row in rows))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        justify: Any = "left" if column in _WORDS else "right"
        heading = textwrap.fill(column.replace("_", " "), 10)  # leaves room for long names
        table.add_column(heading, justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(column, row.get(column))) for column in columns))
    Console().print(table)
    for warning in shared:
        print(f"warning: {printable(warning)}")


def complain(kind: str, message: str) -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _cell(column: str, value: Any) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.1%}" if column in _SHARES else f"{value:.1f}"
        case int():
            return f"{value:,}"
        case dict():
            return "\n".join(
                f"{printable(name)} {each['rate']:.0%} ({each['low']:.0%}–{each['high']:.0%})"
                for name, each in value.items()
            )
        case list():
            return "\n".join(map(printable, value))
    return printable(str(value))
