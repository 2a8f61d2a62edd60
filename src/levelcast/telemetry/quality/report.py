"""The data-quality report: the counts, set against their limits."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.telemetry.quality.kinds import KINDS
from levelcast.telemetry.quality.params import QualityParams
from levelcast.telemetry.quality.tally import Count, Tally

REPORT, PAGE = "quality.json", "quality.html"

Finding = dict[str, Any]

_MOST_SOURCES = 20


class FaultyDataError(LevelcastError):
    """Some kind of finding is over its limit, or nothing is left. `report` has every finding."""

    report: dict[str, Any]


def findings_of(tally: Tally, params: QualityParams) -> list[Finding]:
    """One for every kind. Where `of` is 0 there was nothing to check."""
    return [_finding(kind, tally.counts.get(kind, Count()), params) for kind in KINDS]


def _finding(kind: str, found: Count, params: QualityParams) -> Finding:
    share, limit = found.count / max(found.of, 1), params.limit(kind)
    sources = sorted(found.by.items(), key=lambda item: (-item[1], natural_order(item[0])))
    return {
        "kind": kind,
        **asdict(KINDS[kind]),
        "count": found.count,
        "of": found.of,
        "share": share,
        "limit": limit,
        "too_much": limit is not None and share > limit,
        "by": dict(sources[:_MOST_SOURCES]),
        "examples": [asdict(example) for example in found.examples],
    }


def warnings_of(findings: list[Finding]) -> list[str]:
    """A sentence or two for each kind of fault that was found, and for levels left out."""
    return [
        f"{statement(found)} (the first: {describe(found['examples'][0])}). {found['effect']}."
        for found in findings
        if found["count"] and (found["group"] == "fault" or found["kind"] == "left_out_levels")
    ]


def statement(found: Finding) -> str:
    return f"{found['count']:,} of {found['of']:,} {found['unit']} {found['claim']}"


def describe(example: dict[str, Any]) -> str:
    where = [f"{example['file']}, row {example['row']}"] if example["file"] else []
    where += [f"level {example['level']!r:.60}"] if example["level"] is not None else []
    return f"{', '.join(where)}: {example['detail']}"


def stop_if_too_faulty(report: dict[str, Any], source: Path, *, or_else: str = "") -> None:
    """`or_else` says how to raise a limit, where that is not by its key in params.yaml."""
    if report["ok"]:
        return
    problem = "none of its attempts counts towards a pass rate"
    remedy = "Check level_version, source, assisted and censored, and the window of dates"
    if over := [found for found in report["findings"] if found["too_much"]]:
        first, others = over[0], ", ".join(found["kind"] for found in over[1:])
        problem = (
            f"{statement(first)}, which is over the limit of {100 * first['limit']:g}% "
            f"(the first: {describe(first['examples'][0])})"
        )
        or_else = or_else or f"raise quality.{first['kind']} in params.yaml"
        remedy = f"{first['remedy']}. To go on regardless, {or_else}"
        remedy += f". Also over their limits: {others}" if others else ""
    error = FaultyDataError(problem, file=source, remedy=remedy)
    error.report = report
    raise error


def read_summary(tables: Path) -> list[dict[str, Any]]:
    """The faults and shortages that were found. Tables that came without a report have none."""
    path = tables / REPORT
    return [
        {key: found[key] for key in ("kind", "title", "count", "of", "share")}
        for found in (read_json(path)["findings"] if path.exists() else [])
        if found["count"] and found["group"] != "design"
    ]
