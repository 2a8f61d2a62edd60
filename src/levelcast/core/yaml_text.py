"""From YAML to plain values, by libyaml and within limits.

In YAML 1.1, `007` is 7, `1:30` is 90 and `no` is false. Here they stay text, as do dates and
keys, and the model that knows what each should be converts it.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from levelcast.core.errors import LevelcastError
from levelcast.core.limits import MOST_DEPTH, MOST_DIGITS, MOST_YAML_VALUES

_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": f"0|-?[1-9][0-9]{{0,{MOST_DIGITS - 1}}}",
    "float": r"-?((0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]+)?|[1-9][eE][-+]?[0-9]+)",
}
# What text picks up on a web page: curly quotes, no-break spaces, and marks with no width.
_PASTED = str.maketrans("\u201c\u201d\u201e\u00a0\u202f\u3000", '"""   ', "\u200b\u2060\ufeff")
_SYNTAX = "Indent with spaces alone, write `key: value`, and check the brackets and quotes"


class _Numbered(float):
    """A number such as 1.10, which is not 1.1 when it names a level."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + kind, re.compile(f"({form})$")) for kind, form in _PLAIN.items()]
    }

    def construct_document(self, node: yaml.Node) -> Any:
        values = 0
        for part in _walk(node):
            # A long text counts for more, or aliases could multiply it.
            values += 1 + len(part.value) // 100 if isinstance(part, yaml.ScalarNode) else 1
            if values > MOST_YAML_VALUES:
                problem = f"holds more than {MOST_YAML_VALUES:,} values, with what aliases repeat"
                raise _fault(problem, part, "Check that this is the right file, or shorten it")
        return super().construct_document(node)

    def construct_number(self, node: yaml.ScalarNode) -> float:
        if found := re.fullmatch(r"([1-9][0-9]{0,2})\.000", node.value):
            problem = f"{node.value} can mean {found[1]} or {found[1]}000"
            raise _fault(problem, node, "Write the one that you mean")
        return _Numbered(node.value) if node.value.endswith("0") else float(node.value)


_Loader.add_constructor(_TAG + "float", _Loader.construct_number)


def plain_yaml(text: str) -> str:
    """Without what editors and pasting add. Each line keeps its number."""
    text = "".join(f"{line.rstrip()}\n" for line in text.translate(_PASTED).splitlines())
    # Among lines that are indented with spaces, a tab's width would be a guess.
    return text if "\n " in text else re.sub("(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)


def load_yaml(text: str) -> Any:
    data, depth = plain_yaml(text).encode(errors="surrogatepass"), 0
    try:
        for event in yaml.parse(data, _Loader):  # first, since loading recurses in C
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MOST_DEPTH:
                raise _fault(f"is nested more than {MOST_DEPTH} deep", event, "Flatten it")
            if (tag := getattr(event, "tag", None)) not in (None, _TAG + "str"):
                raise _fault(f"has the YAML tag {tag:.60}", event, "Remove it, or quote the value")
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        lines = sorted({mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark})
        place = "line " + " to ".join(map(str, lines))
        problem, remedy = " ".join(filter(None, (error.context, error.problem))), _SYNTAX
    except yaml.reader.ReaderError as error:
        place = f"line {len(data[: error.position + 1].splitlines())}"
        problem, remedy = error.reason, "Save the file as plain UTF-8 text"
    raise LevelcastError(f"not valid YAML ({problem})", place=place, remedy=remedy)


def _walk(node: yaml.Node, depth: int = 1) -> Iterator[yaml.Node]:
    """Each node, as often as aliases repeat it. Keys become text, and none may appear twice."""
    yield node
    if isinstance(node, yaml.ScalarNode):
        return
    if depth > MOST_DEPTH:
        raise _fault(f"is nested more than {MOST_DEPTH} deep", node, "Flatten it")
    seen = set()
    for item in node.value:
        if isinstance(node, yaml.MappingNode):
            key, item = item
            yield from _walk(key, depth + 1)
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _fault(f"the key {key.value!r:.60} appears twice", key, "Keep one")
                seen.add(key.value)
                key.tag = _TAG + ("merge" if key.value == "<<" else "str")
        yield from _walk(item, depth + 1)


def _fault(problem: str, part: Any, remedy: str) -> LevelcastError:
    return LevelcastError(problem, place=f"line {part.start_mark.line + 1}", remedy=remedy)
