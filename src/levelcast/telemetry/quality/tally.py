"""Counting findings as the checks go, and keeping a few examples of each kind."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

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
        levels: Any = None,
        locate: Locate | None = None,
        by: Any = None,
    ) -> None:
        """Count the items where `bad` holds, out of all of them. The callables take an index.

        `levels` is one id, or each item's. `by` breaks the count down otherwise than by level.
        """
        found, indices = self.counts[kind], np.flatnonzero(bad)
        found.count += len(indices)
        found.of += len(bad)
        if not len(indices):
            return
        levels, sources = _picked(levels, indices), _picked(levels if by is None else by, indices)
        found.by.update(sources.value_counts().to_dict())
        # A few from each level say more than many from the first.
        spread = sources.groupby(sources.fillna("")).head(_EXAMPLES_OF_ONE_SOURCE)
        for index in spread.index[: MOST_EXAMPLES - len(found.examples)]:
            file, row = locate(index) if locate else (None, None)
            name = self.name_of(file) if file else None
            found.examples.append(Example(name, row, levels[index], detail(index)))

    def name_of(self, file: Path) -> str:
        root = next((root for root in self._roots if file.is_relative_to(root)), file.parent)
        return file.relative_to(root).as_posix()

    def forget(self, kinds: Sequence[str]) -> None:
        """For what a sample cannot tell."""
        for kind in kinds:
            self.counts.pop(kind, None)


def _picked(labels: Any, indices: np.ndarray) -> pd.Series:
    if labels is None or isinstance(labels, str):
        return pd.Series([labels] * len(indices), indices, object)
    return pd.Series(pd.Series(labels).iloc[indices].to_numpy(object), indices, object)
