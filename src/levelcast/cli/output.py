"""Printing results. Users' text is never read as markup or as terminal codes."""

import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from levelcast.core.errors import BAD_INPUT, LevelcastError

Row = dict[str, Any]

WORKFLOW_MODULES = (
    "dvc",
    "filelock",
    "lightning",
    "matplotlib",
    "mlflow",
    "ruamel",
    "snakemake",
    "statsmodels",
    "torch",
    "torchmetrics",
)
INSTALL_WORKFLOW = 'Add it with `pip install "levelcast[workflow]"`'

_SHARES = ("rate", "low", "high", "agent_rate", "share")
_OPTIONAL = ("warnings",)  # shown only if some row has any
_WORDS = ("cohort", "level", "ok", "warnings", "file", "status")


def print_rows(rows: list[Row], columns: tuple[str, ...], *, as_json: bool) -> None:
    """Prints a table, or JSON. Exits afterwards if some row has an `error` or `errors`."""
    if as_json:
        print_json(rows)
    else:
        _print_columns(rows, columns)
    exit_on(errors_in(rows))


def _print_columns(rows: list[Row], columns: tuple[str, ...]) -> None:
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


def print_table(
    headings: Sequence[str], lines: Sequence[Sequence[str]], *, words: Sequence[str]
) -> None:
    """Columns of figures, but for those headed by `words`. Only the first may fold."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for index, heading in enumerate(headings):
        justify: Any = "left" if heading in words else "right"
        title = Text("\n".join(map(printable, heading.split("\n"))))
        table.add_column(title, justify=justify, overflow="fold", no_wrap=index > 0)
    for line in lines:
        table.add_row(*(Text(printable(cell)) for cell in line))
    Console().print(table)


def print_warnings(by_level: Sequence[tuple[str, list[str]]]) -> None:
    """Each warning once, after the levels that it concerns unless it concerns them all."""
    levels: dict[str, list[str]] = {}
    for level, warnings in by_level:
        for warning in dict.fromkeys(warnings):
            levels.setdefault(warning, []).append(level)
    if levels:
        print()
    for warning, names in sorted(levels.items(), key=lambda item: len(item[1])):
        where = "" if len(names) == len(by_level) else f"{', '.join(names)}: "
        print_wrapped(f"warning: {where}{warning}", indent="  ")


def print_wrapped(text: str, indent: str = "") -> None:
    width = Console().width
    print(textwrap.fill(printable(text), width, subsequent_indent=indent, break_on_hyphens=False))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def errors_in(rows: list[Row]) -> list[str]:
    return [
        it for row in rows for it in ([row["error"]] if "error" in row else row.get("errors", []))
    ]


def exit_on(errors: list[str]) -> None:
    for error in errors:
        complain("error", error)
    if errors:
        raise typer.Exit(BAD_INPUT)


def complain(kind: str, message: str) -> None:
    print(f"{kind}: {printable(message)}", file=sys.stderr)


@contextmanager
def writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"cannot be written ({error.strerror})"
        raise LevelcastError(problem, file=target, remedy="Check the path") from None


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
        case list():
            return "\n".join(map(printable, value))
    return printable(str(value))


def missing_extra(module: str) -> LevelcastError:
    problem = f"this needs {module}, which comes with levelcast's `workflow` extra"
    return LevelcastError(problem, remedy=INSTALL_WORKFLOW)
