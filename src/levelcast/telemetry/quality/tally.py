"""Counting findings as the checks go, and keeping a few examples of each kind."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from levelcast.telemetry.reading.table import Table

MOST_EXAMPLES = 6
_EXAMPLES_OF_ONE_SOURCE = 3

Locate = Callable[[int], tuple[Path, int]]


@dataclass(frozen=True)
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
    """Files are named from the first of `roots` that holds them, so reports travel."""

    def __init__(self, *roots: Path) -> None:
        self._roots = roots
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
        named = (
            [levels] * len(indices) if isinstance(levels, str) else [levels[at] for at in indices]
        )
        found.count += len(named)
        found.by.update(named)
        most = _EXAMPLES_OF_ONE_SOURCE if isinstance(levels, str) else MOST_EXAMPLES
        for index, level in zip(
            indices[: min(most, MOST_EXAMPLES - len(found.examples))], named, strict=False
        ):
            file, row = locate(index) if locate else (None, None)
            found.examples.append(
                Example(self.name_of(file) if file else None, row, level, detail(index))
            )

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
        shown = sorted(pos for *_, own in groups for pos in own)[
            : MOST_EXAMPLES - len(found.examples)
        ]
        query = f"SELECT pos, level, {detail} FROM {rows} WHERE pos IN {shown} ORDER BY pos"
        for pos, level, text in db.rows(query) if shown else ():
            file, row = table.locate(pos)
            found.examples.append(Example(self.name_of(file), row, level, text))

    def name_of(self, file: Path) -> str:
        root = next((root for root in self._roots if file.is_relative_to(root)), file.parent)
        return file.relative_to(root).as_posix()

    def forget(self, kinds: Sequence[str]) -> None:
        """For what a sample cannot tell."""
        for kind in kinds:
            self.counts.pop(kind, None)
