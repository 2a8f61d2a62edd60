"""From YAML to plain values, within limits, and without the surprises of YAML 1.1.

There, `007` is 7, `020` is 16, `1:30` is 90 and `no` is false. Here they stay text, as do dates
and keys, and the model that knows what each should be converts it.
"""

import re
from typing import Any, ClassVar, NamedTuple

import yaml

from levelcast.core.errors import LevelcastError
from levelcast.core.limits import MOST_DEPTH, MOST_DIGITS, MOST_YAML_VALUES

_TAG = "tag:yaml.org,2002:"
_IN_CURLY_QUOTES = re.compile("[\u2018\u201a\u201c\u201e](.*)[\u2018\u2019\u201c\u201d]")
_PLAIN = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": f"0|-?[1-9][0-9]{{0,{MOST_DIGITS - 1}}}",
    "float": r"-?((0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]+)?|[1-9][eE][-+]?[0-9]+)",
    "merge": "<<",
}


class Entry(NamedTuple):
    key: str
    line: int
    is_block: bool  # its value is written under `|`
    value: Any


def load_entries(text: str) -> list[Entry] | None:
    """The entries of a document, or None if it is no mapping. Raises `yaml.YAMLError` too."""
    _require_within_limits(text)
    loader = _Loader(text)
    try:
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            return None
        values = loader.construct_document(root)
    finally:
        loader.dispose()
    nodes = {
        key.value: (_line(key), getattr(value, "style", "") == "|") for key, value in root.value
    }
    return [Entry(key, *nodes[key], value) for key, value in values.items()]


class _Numbered(float):
    """A number such as 1.10, which is not 1.1 when it names a level."""

    text: str

    def __str__(self) -> str:
        return self.text


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar = {
        None: [(_TAG + kind, re.compile(f"({form})$")) for kind, form in _PLAIN.items()]
    }

    def construct_document(self, node: yaml.Node) -> Any:
        _settle_keys(node)
        return super().construct_document(node)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        return _text(node)

    def construct_number(self, node: yaml.ScalarNode) -> float:
        if found := re.fullmatch(r"([1-9][0-9]{0,2})\.000", node.value):
            problem = f"{node.value} can mean {found[1]} or {found[1]}000"
            raise _fault(problem, node, "Write the one that you mean")
        if not re.fullmatch(r"[1-9][0-9]*\.[0-9]+0", node.value):
            return float(node.value)
        number = _Numbered(node.value)
        number.text = node.value
        return number


_Loader.add_constructor(_TAG + "str", _Loader.construct_text)
_Loader.add_constructor(_TAG + "merge", _Loader.construct_text)  # `<<` where no key stands
_Loader.add_constructor(_TAG + "float", _Loader.construct_number)


def _require_within_limits(text: str) -> None:
    """Measure the document as it would be with its aliases written out, but never write them."""
    values = 0
    opened: list[tuple[str | None, int]] = []  # each one's anchor, and the values before it
    heights = [0]  # how deep each open collection has gone so far
    anchored: dict[str | None, tuple[int, int]] = {}  # size and height
    for event in yaml.parse(text, _Loader):
        if (tag := getattr(event, "tag", None)) and not _is_marked_as_text(event):
            problem = f"has the YAML tag {tag.replace(_TAG, '!!'):.60}"
            raise _fault(problem, event, "Remove it, or put the value in quotes")
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
            heights.append(0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), height = opened.pop(), heights.pop() + 1
            anchored[anchor] = values - before, height
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100  # or aliases could multiply one long text
            anchored[event.anchor] = size, 0
            values += size
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                problem = f"the alias *{event.anchor:.60} stands for nothing complete before it"
                raise _fault(problem, event, "Write the value out, or put it in quotes")
            size, height = anchored[event.anchor]
            values += size
            heights[-1] = max(heights[-1], height)
        if len(opened) + heights[-1] > MOST_DEPTH:
            raise _fault(f"is nested more than {MOST_DEPTH} deep", event, "Flatten it")
        if values > MOST_YAML_VALUES:
            problem = f"holds more than {MOST_YAML_VALUES:,} values, counting what aliases repeat"
            raise _fault(problem, event, "Check that this is the right file, or shorten it")


def _is_marked_as_text(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and event.tag == _TAG + "str"


def _settle_keys(node: yaml.Node) -> None:
    """Make each key text, and refuse a repeated one, of which PyYAML would keep the last."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _settle_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for index, (key, value) in enumerate(node.value):
            if not isinstance(key, yaml.ScalarNode):
                raise _fault("a key is a list or a mapping", key, "Check the brackets there")
            if (name := _text(key)) in seen:
                raise _fault(f"the key {name!r:.60} appears twice", key, "Keep one of the two")
            seen.add(name)
            if key.tag != _TAG + "merge":
                as_text = yaml.ScalarNode(_TAG + "str", name, key.start_mark, style='"')
                node.value[index] = as_text, value
            _settle_keys(value)


def _text(node: yaml.ScalarNode) -> str:
    quoted = None if node.style else _IN_CURLY_QUOTES.fullmatch(node.value)
    return str(quoted[1] if quoted else node.value)


def _line(part: Any) -> int:
    return int(part.start_mark.line) + 1


def _fault(problem: str, part: Any, remedy: str) -> LevelcastError:
    return LevelcastError(problem, place=f"line {_line(part)}", remedy=remedy)
