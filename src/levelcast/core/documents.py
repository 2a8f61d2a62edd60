"""YAML and JSON documents, checked against a model, with errors that a person can act on."""

import contextlib
import difflib
import json
import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import pydantic
import yaml
from pydantic import Field

from levelcast.core.errors import LevelcastError
from levelcast.core.files import (
    MOST_DEPTH,
    MOST_DIGITS,
    MOST_DOCUMENT_BYTES,
    MOST_LEVEL_BYTES,
    MOST_YAML_VALUES,
    read_text,
    too_large,
)

# How much work a setting may ask for.
MOST_ATTEMPTS = 1_000_000
MOST_BATCH = 10_000
MOST_COHORTS = 100

Attempts = Annotated[int, Field(gt=0, le=MOST_ATTEMPTS)]  # at one level
PlayBatch = Annotated[int, Field(gt=0, le=MOST_BATCH)]  # attempts played at once
Overtime = Annotated[int, Field(ge=0, le=1000)]
Simulations = Annotated[int, Field(gt=0, le=10_000)]  # for each move
Refills = Annotated[int, Field(gt=0, le=1000)]
Levels = Annotated[int, Field(gt=0, le=100_000)]
Clusters = Annotated[int, Field(ge=2, le=MOST_COHORTS)]
TrainingBatch = Annotated[int, Field(gt=0, le=100_000)]
Epochs = Annotated[int, Field(gt=0, le=10_000)]

T = TypeVar("T")

_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"  # one step of a path and of a dotted key
Name = Annotated[str, pydantic.StringConstraints(pattern=_NAME_PATTERN)]
Share = Annotated[float, pydantic.Field(gt=0, lt=1)]

_IN_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}([, '])[0-9]{3}(\1[0-9]{3})*")
_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
# What pydantic adds to a fault's place, to name a member of a union or a mapping's key.
_TYPE_LABEL = re.compile(r"constrained-|[a-z-]*\[")
_REMEDIES = {  # by pydantic's name for the fault, or by its first word
    "int": "Give a whole number",
    "float": "Give a number, such as 0.25 or 1500",
    "finite": "Give a number, such as 0.25 or 1500",
    "bool": "Write true or false",
    "date": "Write a date such as 2025-01-31",
    "datetime": "Write a date and time such as 2025-01-31 09:30",
    "greater_than": "Give a number above {gt}",
    "greater_than_equal": "Give {ge} or more",
    "less_than": "Give a number below {lt}",
    "less_than_equal": "Give at most {le}",
    "multiple_of": "Give a multiple of {multiple_of}",
    "too_short": "Give at least {min_length}",
    "too_long": "Give at most {max_length}",
    "string_too_short": "Lengthen it to {min_length} or more characters",
    "string_too_long": "Shorten it to {max_length} characters",
    "string_pattern_mismatch": "Write text that matches {pattern}",
    "string": "Give text",
    "path": "Give the name of a file or folder",
    "literal": "Use {expected}",
    "enum": "Use {expected}",
    "union_tag_invalid": "Set {discriminator} to one of {expected_tags}",
    "union_tag_not_found": "Add the key {discriminator}",
    **dict.fromkeys(("list", "tuple", "set", "frozen_set_type"), "Give a list, such as [a, b]"),
    **dict.fromkeys(("dict", "mapping", "model", "dataclass"), "Give keys, each with its value"),
}


class Model(pydantic.BaseModel):
    """Base of every parameter and file model: immutable, and a misspelt key is an error."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="wrap")  # runs ahead of the subclasses' "before" validators
    @classmethod
    def _read_as_typed(cls, data: Any, handler: pydantic.ValidatorFunctionWrapHandler) -> Any:
        if not isinstance(data, Mapping):
            return handler(data)
        fields, data = cls.model_fields, _with_folded_keys(data)
        for key, value in data.items():
            if key not in fields:
                raise ValueError(f"unknown key {key!r:.60}. {suggest(key, list(fields))}")
            data[key] = as_typed(value, fields[key].annotation)
        return handler(data)


def with_folded_tag(data: Any, tag: str = "kind") -> Any:
    """For a union, which reads the tag that chooses its model before any model sees the data."""
    if isinstance(data, Mapping) and tag in (data := _with_folded_keys(data)):
        data[tag] = folded(data[tag])
    return data


def folded(word: object) -> str:
    """The word as our keys are spelt: `Colour Bomb` is `colour_bomb`."""
    return "_".join(str(word).casefold().replace("-", " ").split())


def suggest(word: str, known: list[str]) -> str:
    """The remedy for a name that is not among `known`."""
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."


def as_typed(value: Any, annotation: Any) -> Any:
    """`MCTS`, `10,000`, `25%` or `31.01.2025` as pydantic reads it, where it has one meaning."""
    if isinstance(value, list):
        return [as_typed(item, annotation) for item in value]
    if not isinstance(value, str | bool) or str in (kinds := _kinds(annotation)):
        return value
    if isinstance(value, bool):  # pydantic would take true for 1
        return folded(value) if bool not in kinds and (int in kinds or float in kinds) else value
    if found := _IN_THOUSANDS.fullmatch(value):
        is_whole = int in kinds or (float in kinds and found[1] != ",")
        return value.replace(found[1], "") if is_whole else value
    if float in kinds and (found := re.fullmatch(r"(-?[0-9]+(?:[.,][0-9]+)?) ?(%?)", value)):
        return found[1].replace(",", ".") + ("e-2" if found[2] else "")
    days = set()
    for form in _DATE_FORMATS if date in kinds else ():
        with contextlib.suppress(ValueError):
            days.add(datetime.strptime(re.sub(r"[\s,./-]+", " ", value), form).date())
    if len(days) == 1:
        return days.pop()
    return folded(value) if folded(value) in kinds else value


def _kinds(annotation: Any) -> list[Any]:
    """The types and the literal words in an annotation, at any depth."""
    return [kind for part in get_args(annotation) for kind in _kinds(part)] or [annotation]


def _with_folded_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in mapping.items():
        if (name := folded(key)) in found:
            raise ValueError(f"the key {name!r:.60} appears twice. Keep one")
        found[name] = value
    return found


def validate(model: type[T], data: Any, *, file: Path | str | None = None) -> T:
    """Check `data` against `model`, reporting the first fault by its dotted key."""
    try:
        return pydantic.TypeAdapter(model).validate_python(data)
    except pydantic.ValidationError as error:
        raise explain(error.errors(include_url=False)[0], file) from None


def explain(fault: Mapping[str, Any], file: Path | str | None = None) -> LevelcastError:
    """One of pydantic's faults, in words that need no knowledge of Python."""
    kind, found, context = fault["type"], fault["input"], fault.get("ctx", {})
    problem = "has no value" if found is None else f"found {found!r:.60}"
    remedy = _REMEDIES.get(kind) or _REMEDIES.get(kind.split("_")[0], "Correct it")
    remedy = remedy.format_map({key: _in_figures(value) for key, value in context.items()})
    if kind == "value_error":
        problem, remedy = str(context["error"]), ""
    elif kind in ("too_short", "too_long") and (count := context["actual_length"]) is not None:
        problem = f"has {count} item{'s' * (count > 1)}" if count else "is empty"
    elif kind == "missing":
        problem = f"this {'item' if isinstance(found, list) else 'key'} is missing"
        remedy = "Add it"
    elif kind == "string_type" and isinstance(found, int | float):
        remedy = "It should be text: put it in quotes"
    elif context.get("pattern") == _NAME_PATTERN:
        remedy = "Use only the letters A to Z, digits, and after the first of them _ and -"
    keys = [part for part in fault["loc"] if not _TYPE_LABEL.match(str(part))]
    place = ".".join(f"{key!s:.60}" for key in keys)
    return LevelcastError(problem, file=file, place=place, remedy=remedy)


def _in_figures(limit: object) -> str:
    return f"{limit:,}".removesuffix(".0") if isinstance(limit, int | float) else str(limit)


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path, MOST_LEVEL_BYTES), path)


def parse_yaml(text: str, path: Path | None = None) -> dict[str, Any]:
    """A document's entries by their keys, which are in lower case, with `_` between words."""
    try:
        if len(text) > MOST_LEVEL_BYTES:
            raise too_large(MOST_LEVEL_BYTES)
        return _with_folded_keys(_require_mapping(load_yaml(text)))
    except ValueError as error:
        raise LevelcastError(str(error), file=path) from None
    except LevelcastError as error:
        raise (error.in_file(path) if path else error) from None


def read_json(path: Path, most_bytes: int = MOST_DOCUMENT_BYTES) -> dict[str, Any]:
    try:
        return _require_mapping(parse_json(read_text(path, most_bytes)))
    except LevelcastError as error:
        raise error.in_file(path) from None


def parse_json(text: str) -> Any:
    too_deep = LevelcastError(f"is nested more than {MOST_DEPTH} deep", remedy="Flatten it")
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_int=_whole_number)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        remedy = "Check the quotes and commas there, remove any comment, or export the file again"
        raise LevelcastError(f"not valid JSON ({error.msg})", place=place, remedy=remedy) from None
    except RecursionError:
        raise too_deep from None
    layer: list[Any] = [[document]]
    for _ in range(MOST_DEPTH + 1):
        contents = (part.values() if isinstance(part, dict) else part for part in layer)
        layer = [item for items in contents for item in items if isinstance(item, dict | list)]
    if layer:
        raise too_deep
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    for key, value in pairs if len(mapping) < len(pairs) else ():
        if value is not mapping[key] and value != mapping[key]:
            raise LevelcastError(f"the key {key!r:.60} has two values", remedy="Keep one")
    return mapping


def _whole_number(digits: str) -> int:
    if len(digits.lstrip("-")) > MOST_DIGITS:
        problem = f"the number {digits:.12}... has more than {MOST_DIGITS} digits"
        raise LevelcastError(problem, remedy="Shorten it")
    return int(digits)


def _require_mapping(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict):
        remedy = "Check that this is the right file, with a colon and a space after each key"
        raise LevelcastError("holds no keys and values", remedy=remedy)
    return document


# From YAML to plain values, by libyaml and within limits. In YAML 1.1, `007` is 7, `1:30` is 90 and
# `no` is false. Here they stay text, as do dates and keys, and each field's model converts them.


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
