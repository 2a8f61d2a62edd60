"""The report as a page.

It shares no template with `reports`: every table, and so every network, would depend on them.
"""

from pathlib import Path
from typing import Any

import jinja2

from levelcast.core.files import write_json, write_text
from levelcast.telemetry.quality.report import PAGE, REPORT, statement


def write_report(report: dict[str, Any], folder: Path) -> None:
    write_json(folder / REPORT, report)
    write_page(report, folder / PAGE)


def write_page(report: dict[str, Any], target: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, number=number, statement=statement)
    write_text(target, environment.get_template("page.html.j2").render(report))


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def number(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"
