"""The data-quality report, as it is stored."""

from pathlib import Path
from typing import Any

from levelcast.core.documents import read_json

REPORT, PAGE = "quality.json", "quality.html"


def read_summary(tables: Path) -> list[dict[str, Any]]:
    """The kinds of fault that were found. Tables that came without a report have none."""
    path = tables / REPORT
    findings = read_json(path)["findings"] if path.exists() else []
    keys = ("kind", "title", "count", "of", "share")
    return [{key: found[key] for key in keys} for found in findings if found["count"]]
