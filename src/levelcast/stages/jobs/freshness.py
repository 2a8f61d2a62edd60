"""Decides by content which outputs are stale, before Snakemake looks at any date."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

from levelcast.stages.jobs.digests import digest_path, digest_source
from levelcast.stages.jobs.receipts import read_receipt

Input: TypeAlias = str | Sequence[str] | Callable[[Any], str | Sequence[str]]
"""Patterns of paths, or a function from the wildcards to such patterns."""


@dataclass(frozen=True)
class Recipe:
    """A rule's output pattern and its named inputs."""

    output: str
    inputs: dict[str, Input]

    def match(self, path: str) -> dict[str, str] | None:
        """The wildcards under which this rule makes `path`, if it does."""
        expression = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(self.output))
        found = re.fullmatch(expression, path)
        return found.groupdict() if found else None

    def paths(self, wildcards: dict[str, str]) -> dict[str, list[str]]:
        paths = {}
        for name, given in self.inputs.items():
            found = given(SimpleNamespace(**wildcards)) if callable(given) else given
            patterns = [found] if isinstance(found, str) else found
            paths[name] = [pattern.format(**wildcards) for pattern in patterns]
        return paths


class Freshness:
    """Compares receipts with the parameters, source and inputs as they are at one moment."""

    def __init__(self, params: dict[str, Any]) -> None:
        self.params = params
        self.recipes: list[Recipe] = []
        self._source = digest_source()
        self._digest = functools.cache(lambda path: digest_path(Path(path)))
        self.why_stale = functools.cache(self._why_stale)

    def whole(self, path: str) -> str:
        """The output that `path` lies in, or else `path`. A job may read a part of a folder."""
        for each in (path, *(parent.as_posix() for parent in Path(path).parents)):
            if any(recipe.match(each) is not None for recipe in self.recipes):
                return each
        return path

    def _why_stale(self, path: str) -> str | None:
        """None for a fresh output, and for a user's file, which no rule makes."""
        for recipe in self.recipes:
            if (wildcards := recipe.match(path)) is not None:
                named = recipe.paths(wildcards).values()
                return self._compare(path, [each for paths in named for each in paths])
        return None

    def _compare(self, output: str, inputs: list[str]) -> str | None:
        receipt = read_receipt(Path(output))
        if receipt is None or not Path(output).exists():
            return "not made yet"
        if reason := receipt.why_outdated(self.params, self._source):
            return reason
        if set(inputs) != set(receipt.inputs):
            return "list of inputs changed"
        for path in inputs:
            if self.why_stale(self.whole(path)):
                return f"input {Path(path).name} is stale"
            if self._digest(path) != receipt.inputs[path]:
                return f"input {Path(path).name} changed"
        return "output was altered" if self._digest(output) != receipt.output else None
