"""The data-quality report: what it counts, its limits and its page."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from levelcast.core.documents import read_json
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order, write_json, write_text
from levelcast.telemetry.params import QualityParams

if TYPE_CHECKING:
    from levelcast.telemetry.raw_table import Table

REPORT, PAGE = "quality.json", "quality.html"

_MOST_EXAMPLES, _EXAMPLES_OF_ONE_SOURCE, _MOST_SOURCES = 6, 3, 20

Finding = dict[str, Any]
Locate = Callable[[int], tuple[Path, int]]


@dataclass(frozen=True)
class Kind:
    """Reads as "3 of 200 <unit> <claim>. <effect>." """

    title: str
    unit: str
    claim: str
    effect: str
    remedy: str = ""
    group: Literal["fault", "volume", "design"] = "fault"


# Everything that the report counts. A kind's name is also that of its limit in `quality`.
KINDS = {
    "duplicate_attempts": Kind(
        "Duplicate attempts",
        "rows",
        "repeat the id of an earlier attempt",
        "Only the first of each is kept",
        "Remove rows that were logged twice; if the attempt column is not an id, "
        "give --column attempt=",
    ),
    "duplicate_events": Kind(
        "Events sent twice",
        "events",
        "repeat an earlier one, with its time or its key",
        "Only the first of each is kept",
        "Remove events that were logged twice",
    ),
    "unfinished_attempts": Kind(
        "Starts with no end",
        "attempts",
        "have a start and no end",
        "They are losses, unless the log ends there or tables.unfinished is censored",
        "Log an end however an attempt stops",
    ),
    "missing_levels": Kind(
        "Rows with no level",
        "rows",
        "name no level",
        "They are left out",
        "Log the level with every start and end",
    ),
    "more_wins_than_attempts": Kind(
        "More wins than attempts",
        "rows",
        "have more wins than attempts",
        "They are summed as given, since an attempt may have begun the day before",
        "Check that the two columns are not swapped, and that attempts include the wins",
    ),
    "impossible_levels": Kind(
        "Pass rates above 100%",
        "levels",
        "have more wins than attempts in all",
        "Their rows are left out",
        "Check that the two columns are not swapped, and that attempts include the wins",
    ),
    "no_attempts": Kind(
        "Sums of no attempts",
        "rows",
        "have no attempts",
        "They are summed as given",
        "Check the query that made the sums",
    ),
    "unknown_levels": Kind(
        "Unknown levels",
        "rows",
        "name a level that has no file",
        "They and their moves are left out",
        "A level's id is its file's name: add the files, or remove the rows",
    ),
    "edited_levels": Kind(
        "Levels edited since they were played",
        "rows",
        "were played on another version of their level",
        "They and their moves are left out",
        "Keep old versions' files in levels/old, and list each level_version in releases.csv",
    ),
    "orphan_moves": Kind(
        "Moves of unknown attempts",
        "moves",
        "belong to no row of the table of attempts",
        "They are left out",
        "Export both tables for the same players and days, with the same attempt ids",
    ),
    "duplicate_moves": Kind(
        "Duplicate moves",
        "moves",
        "repeat a step of their attempt",
        "Only the first of each is kept",
        "Remove rows that were logged twice",
    ),
    "illegal_moves": Kind(
        "Illegal moves",
        "moves",
        "are not legal under the game's rules",
        "They are left out",
        "Count rows and columns from 0. Log the whole state before each move, counters included, "
        "or else each attempt's seed. If a level was edited, give level_version",
    ),
    "moves_past_limit": Kind(
        "Moves past the limit",
        "moves",
        "were played past the move limit, where the game cannot follow",
        "They are left out, and the moves before them are used",
        "To learn from them too, give the game the ExtraMoves capability",
    ),
    "missing_steps": Kind(
        "Missing steps",
        "replayed attempts",
        "lack a step",
        "They are replayed up to the gap",
        "Moves without states are replayed, so log every step, counting from 0",
    ),
    "unreplayable_moves": Kind(
        "Moves that cannot be replayed",
        "replayed moves",
        "follow a missing step, or share an attempt with an illegal move",
        "They are left out, as their states are unknown",
        "Log every step and each attempt's seed, or else the state before each move",
    ),
    "truncated_attempts": Kind(
        "Truncated attempts",
        "attempts with moves",
        "have fewer moves in the log than were played",
        "The moves that are there are used",
        "Send an attempt's moves together when it ends, and mark unfinished ones as censored",
    ),
    "wrong_outcomes": Kind(
        "Replays that end otherwise",
        "replayed attempts",
        "do not end as the log says",
        "They are used, and the log's outcome stands",
        "Check that the seed, the level and the rules are those that the players met",
    ),
    "unplayed_levels": Kind(
        "Unreleased levels",
        "levels",
        "have no attempt that counts",
        "They have no pass rate, and are only forecast",
        "If they have been played, export their attempts",
        "design",
    ),
    "few_attempts": Kind(
        "Levels with few attempts",
        "played levels",
        "have fewer attempts than quality.fewest_attempts",
        "Their pass rates are rough",
        "Export more players or more days",
        "volume",
    ),
    "few_moves": Kind(
        "Levels with few moves",
        "played levels",
        "have fewer usable moves than quality.fewest_moves",
        "They weigh less in training",
        "Log the moves of more attempts",
        "volume",
    ),
    "left_out_levels": Kind(
        "Levels outside the study",
        "rows",
        "are on levels that the study leaves out",
        "They and their moves are left out",
        group="design",
    ),
    "uncounted_attempts": Kind(
        "Attempts outside the pass rate",
        "rows",
        "do not count under the definition of the pass rate",
        "They enter no rate",
        group="design",
    ),
    "unused_moves": Kind(
        "Moves of attempts that are left out",
        "moves",
        "belong to attempts that the study does not use",
        "They are left out unchecked",
        group="design",
    ),
}


@dataclass
class Example:
    """Never a player's id, nor an attempt's, which may hold one: the row leads to both."""

    file: str | None
    row: int | None
    level: str | None
    detail: str


@dataclass
class Count:
    count: int = 0
    of: int = 0
    by: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)


class Tally:
    """Counts findings as the checks go, and keeps a few examples of each kind.

    A file is named relative to the first of `roots` that holds it, so reports hold no local path.
    """

    def __init__(self, *roots: Path) -> None:
        self.roots = roots
        self.counts: dict[str, Count] = defaultdict(Count)
        self.notes: list[str] = []

    def add(
        self,
        kind: str,
        bad: Any,
        detail: Callable[[int], str],
        *,
        levels: str | Sequence[str],
        locate: Locate | None = None,
    ) -> None:
        """Counts the items of an array where `bad` holds. The callables take an index.

        `levels` is one id, or each item's.
        """
        found = self.counts[kind]
        found.of += len(bad)
        (indices,) = bad.nonzero()
        named = [levels if isinstance(levels, str) else levels[at] for at in indices]
        found.count += len(named)
        found.by.update(named)
        most = _EXAMPLES_OF_ONE_SOURCE if isinstance(levels, str) else _MOST_EXAMPLES
        shown = indices[: min(most, _MOST_EXAMPLES - len(found.examples))]
        for index, level in zip(shown, named, strict=False):
            file, row = locate(index) if locate else (None, None)
            name = self.name_of(file) if file else None
            found.examples.append(Example(name, row, level, detail(index)))

    def count(
        self,
        kind: str,
        table: "Table",
        rows: str,
        bad: str,
        detail: str,
        *,
        by: str = "level",
        weight: str = "1",
    ) -> None:
        """Counts the `rows` of a relation where the condition `bad` holds, by the expression `by`.

        Each has a `level`, and the `pos` of a row of `table`. `detail` is an expression too.
        """
        db, found = table.db, self.counts[kind]
        found.of += db.value(f"SELECT coalesce(sum({weight}), 0) FROM {rows}")
        # A few from each level say more than many from the first.
        firsts = f"min(pos, {_EXAMPLES_OF_ONE_SOURCE})"
        groups = db.rows(f"SELECT {by}, sum({weight}), {firsts} FROM {rows} WHERE {bad} GROUP BY 1")
        found.count += sum(count for _, count, _ in groups)
        found.by.update({source: count for source, count, _ in groups if source is not None})
        room = _MOST_EXAMPLES - len(found.examples)
        shown = sorted(pos for *_, own in groups for pos in own)[:room]
        query = f"SELECT pos, level, {detail} FROM {rows} WHERE pos IN {shown} ORDER BY pos"
        for pos, level, text in db.rows(query) if shown else ():
            file, row = table.locate(pos)
            found.examples.append(Example(self.name_of(file), row, level, text))

    def name_of(self, file: Path) -> str:
        root = next((root for root in self.roots if file.is_relative_to(root)), file.parent)
        return file.relative_to(root).as_posix()

    def merge(self, other: "Tally") -> None:
        for kind, theirs in other.counts.items():
            found = self.counts[kind]
            found.count, found.of = found.count + theirs.count, found.of + theirs.of
            found.by.update(theirs.by)
            found.examples = (found.examples + theirs.examples)[:_MOST_EXAMPLES]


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


def read_summary(tables: Path) -> list[dict[str, Any]]:
    """The faults and shortages that were found. Tables that came without a report have none."""
    path = tables / REPORT
    return [
        {key: found[key] for key in ("kind", "title", "count", "of", "share")}
        for found in (read_json(path)["findings"] if path.exists() else [])
        if found["count"] and found["group"] != "design"
    ]


def write_report(report: dict[str, Any], folder: Path) -> None:
    write_json(folder / REPORT, report)
    write_page(report, folder / PAGE)


def write_page(report: dict[str, Any], target: Path, build: str = "") -> None:
    """Among a study's tables it has no `build`, or a new date would retrain every network."""
    write_text(target, _template().render(report, build=build))


@functools.cache
def _template() -> Any:
    """It shares no template with `reports`, or editing one would retrain every network."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, number=number, statement=statement)
    return environment.get_template("quality.html.j2")


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def number(count: int | None) -> str:
    return "–" if count is None else f"{count:,}"
