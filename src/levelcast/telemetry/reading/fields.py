"""A file's fields: its columns, and whatever is nested in them, under dotted names.

Structs, maps, JSON in a cell and Google Analytics' lists of keys and values are all read as JSON.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.database import Database, literal
from levelcast.telemetry.reading.files import MOST_COLUMNS, Source, check_width

_DEEPEST = 4  # JSON within a text within JSON, and so on
_FIRST_ROWS = 200
# These may hold JSON although they are empty in the first rows.
_CONTAINER = re.compile(r"(properties|props|params|parameters|json|data|payload)$", re.I)
_OBJECT = r'^\s*(\[\s*)?\{\s*"'


@dataclass(frozen=True)
class Field:
    """The value of `sql`, or what lies at the JSON `pointer` in it."""

    sql: str
    type: str = "VARCHAR"
    pointer: str | None = None
    is_constant: bool = False

    @property
    def value(self) -> str:
        if self.pointer is None:
            return self.sql
        return f"json_extract_string({self.sql}, {literal(self.pointer)})"


def fields_of(db: Database, source: Source, path: Path) -> dict[str, Field]:
    """Two columns of one name are told apart by an apostrophe."""
    fields: dict[str, Field] = {}
    if source.columns == [("", "VARCHAR")]:
        bad = "trim(c0) <> '' AND NOT (json_valid(c0) AND starts_with(ltrim(c0), '{'))"
        if line := db.value(f"SELECT min(line) FROM ({source.sql}) WHERE {bad}"):
            raise LevelcastError(
                "is not one whole JSON object",
                place=f"line {line}",
                remedy="Write one object on each line, with no commas or brackets between them",
            )
        fields = dict(_inside(db, source, "", "nullif(trim(c0), '')"))
        check_width(len(fields))
    for at, (name, kind) in enumerate(source.columns if not fields else ()):
        while name in fields:
            name += "'"
        is_nested = kind.startswith(("STRUCT", "MAP")) or kind in ("JSON", "VARIANT")
        fields[name] = Field(
            f"to_json(c{at})::VARCHAR" if is_nested else f"c{at}", "VARCHAR" if is_nested else kind
        )
    fields |= _nested(db, source, fields, _DEEPEST)
    # Spark and its kin keep columns in folders' names, as in dt=2024-01-31.
    for folder in path.parents:
        name, equals, value = folder.name.partition("=")
        if not equals:
            break
        if value != "__HIVE_DEFAULT_PARTITION__":
            fields.setdefault(name, Field(literal(unquote(value)), is_constant=True))
    return fields


def select(fields: dict[str, Field]) -> list[str]:
    """An expression for each field. Those in one JSON text share a single parse of it."""
    pointers: dict[str, list[str]] = {}
    for field in fields.values():
        if field.pointer is not None:
            pointers.setdefault(field.sql, []).append(field.pointer)

    def value(field: Field) -> str:
        if field.pointer is None:
            return field.sql
        paths = ", ".join(map(literal, own := pointers[field.sql]))
        return f"json_extract_string({field.sql}, [{paths}])[{own.index(field.pointer) + 1}]"

    return [f"{value(field)} AS {alias}" for alias, field in fields.items()]


def _nested(db: Database, source: Source, fields: dict[str, Field], depth: int) -> dict[str, Field]:
    texts = {name: field for name, field in fields.items() if field.type == "VARCHAR"}
    if not (texts and depth):
        return {}
    values = ", ".join(select({f"v{at}": field for at, field in enumerate(texts.values())}))
    (holds_json,) = db.rows(
        f"SELECT bool_or(regexp_matches(COLUMNS(*), {literal(_OBJECT)})) "
        f"FROM (SELECT {values} FROM ({source.sql}) LIMIT {_FIRST_ROWS})"
    )
    found: dict[str, Field] = {}
    for (name, field), is_json in zip(texts.items(), holds_json, strict=True):
        if is_json or _CONTAINER.search(name):
            text = f"CASE WHEN json_valid({field.value}) THEN {field.value} END"
            inside = dict(_inside(db, source, f"{name}.", text))
            found |= inside if len(inside) <= MOST_COLUMNS else {}
    return found | _nested(db, source, found, depth - 1)


def _inside(db: Database, source: Source, prefix: str, text: str) -> Iterator[tuple[str, Field]]:
    """Every leaf that any row has in the JSON `text`."""
    values = f"SELECT {text} AS j FROM ({source.sql})"
    shapes = db.rows(
        f"SELECT json_group_structure(j::JSON) FROM ({values}) "
        f"WHERE regexp_matches(j, {literal(_OBJECT)}) GROUP BY starts_with(ltrim(j), '[')"
    )
    for (shape,) in shapes:
        match json.loads(shape):
            case [{"key": _, "value": _}]:
                yield from _inside(db, source, prefix, _as_object(text))
            case dict(structure):
                yield from _leaves(structure, prefix, text, "")


def _leaves(
    structure: dict[str, Any], prefix: str, text: str, pointer: str
) -> Iterator[tuple[str, Field]]:
    for key, inner in structure.items():
        place = f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}"
        if isinstance(inner, dict):
            yield from _leaves(inner, f"{prefix}{key}.", text, place)
        else:
            yield prefix + key, Field(text, pointer=place)


def _as_object(pairs: str) -> str:
    """`[{"key": "level", "value": {"int_value": 4}}]` as `{"level": "4"}`."""
    typed = ", ".join(f"'/value/{kind}_value'" for kind in ("string", "int", "double", "float"))
    value = f"""CASE WHEN json_type(pair, '/value') = 'OBJECT'
        THEN list_any_value(json_extract_string(pair, [{typed}])) ELSE pair ->> '/value' END"""
    member = f"to_json(pair ->> '/key')::VARCHAR || ':' || to_json({value})::VARCHAR"
    members = f"list_transform(json_extract({pairs}, '$[*]'), lambda pair: {member})"
    return f"('{{' || array_to_string({members}, ',') || '}}')"
