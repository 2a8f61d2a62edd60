"""A user's table, as one file or many parts, with errors that point at the row."""

import copy
import functools
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import duckdb

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.database import Database, literal
from levelcast.telemetry.file_formats import (
    MOST_COLUMNS,
    Recognise,
    Source,
    check_width,
    open_file,
    reading,
    table_parts,
    typed_source,
)
from levelcast.telemetry.params import TableLayout

PADDING = " \t\r\n\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}"
PART = 1 << 40  # a row's `pos` is its part's number times this, plus its line

_SAMPLE_ROWS, _MOST_SAMPLED_PARTS, _MOST_PARTS_IN_A_VIEW = 5_000, 300, 400
_INTEGER = re.compile(r"\w*INT(EGER)?")
_LIKE_AN_ID = re.compile(r"@|\w{8}|[^\W\d][_:-]?\d{3}|\d{5}")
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


@dataclass(frozen=True)
class Part:
    path: Path
    source: Source
    fields: dict[str, Field]


class Table:
    """`load` the wanted fields, and then select them from `rows` by their `sql` and `pos`."""

    def __init__(
        self, db: Database, path: Path, parts: Sequence[Part], layout: TableLayout
    ) -> None:
        self.db, self.path, self.layout, self.parts = db, path, layout, dict(enumerate(parts))
        self._aliases = {name: f"f{at}" for at, name in enumerate(self.names)}
        self.is_whole = all(part.source.is_whole for part in parts)
        self.rows, self.types, self.parsed = "", dict[str, str](), dict[str, str]()
        self.ids: list[str] = []  # the fields that identify people, which no message may quote

    @classmethod
    def open(
        cls,
        db: Database,
        paths: Sequence[Path],
        layout: TableLayout,
        recognise: Recognise,
        most_rows: int | None = None,
    ) -> Self:
        """With `most_rows`, a sample: the first rows of parts from all over the table."""
        files, parts, share = table_parts(*paths), [], most_rows
        chosen = files
        if most_rows and files:
            # The first, the middle, the quarters and so on: the same days in any daily table.
            spread = sorted(range(len(files)), key=lambda number: f"{number:032b}"[::-1])
            chosen = [files[number] for number in sorted(spread[:_MOST_SAMPLED_PARTS])]
            share = max(most_rows // len(chosen), 1)
        for file in chosen:
            with reading(file):
                source = open_file(db, file, layout, recognise, share)
            if source:
                with reading(file, source.lines_above):
                    parts.append(Part(file, source, _fields_of(db, source, file)))
        path = paths[0] if len(paths) == 1 else paths[0].parent
        if not parts:
            raise LevelcastError("has no rows", file=path, remedy="Export the table again")
        table = cls(db, path, parts, layout)
        table.is_whole &= len(chosen) == len(files)
        return table

    @functools.cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.parts.values() for name in part.fields))

    def only(self, numbers: Iterable[int]) -> Self:
        """The same table with only some of its parts, not yet loaded."""
        table = copy.copy(self)
        vars(table).pop("names", None)
        table.parts = {number: self.parts[number] for number in numbers}
        return table

    def sql(self, name: str) -> str:
        if name in self.parsed:
            return f"coalesce({self._aliases[name]}, make_timestamp({self.parsed[name]})::VARCHAR)"
        return self._aliases[name]

    def text(self, name: str) -> str:
        return f"{self.sql(name)}::VARCHAR"

    def load(
        self, names: Iterable[str], times: Collection[str] = (), most_rows: int | None = None
    ) -> None:
        """A field that a part lacks is empty there, and one whose type varies is text.

        Text is read once, into a table, where those of the `times` that are in ISO 8601 are stored
        as the column that `parsed` names. Parquet is as quick to read where it lies.
        """
        self.types = {name: self._common_type(name) for name in names}
        self.parsed = {}
        if not most_rows and self._is_plain_parquet():
            self.rows = self.db.view(" UNION ALL ".join(map(self._select, self.parts)))
            return
        texts = {name: self._aliases[name] for name in times if self.types[name] == "VARCHAR"}
        self.parsed = {name: f"{alias}_time" for name, alias in texts.items()}
        times_read = "".join(f", {iso_time(alias)} AS {alias}_time" for alias in texts.values())
        unread = "".join(f", if({it}_time IS NULL, {it}, NULL) AS {it}" for it in texts.values())

        def rows_of(number: int) -> str:
            rows = f"SELECT *{times_read} FROM ({self._select(number)})"
            return f"SELECT * REPLACE (pos AS pos{unread}) FROM ({rows})"

        self.rows, count = self.db.table(f"{rows_of(min(self.parts))} LIMIT 0"), 0
        for number, part in self.parts.items():
            limit = f" LIMIT {most_rows - count}" if most_rows else ""
            with reading(part.path, part.source.lines_above):
                count += self.db.value(f"INSERT INTO {self.rows} {rows_of(number)}{limit}")
            if count == most_rows:
                break

    def head(self) -> "Table":
        """The first rows, with every field loaded."""
        table = self.only(self.parts)
        table.load(self.names, most_rows=_SAMPLE_ROWS)
        return table

    def is_integer(self, name: str) -> bool:
        return bool(_INTEGER.fullmatch(self.types[name]))

    def keep(self, condition: str) -> None:
        self.rows = self.db.view(f"FROM {self.rows} WHERE {condition}")

    def sample(self, name: str) -> list[str]:
        """The field's first values that are not blank."""
        text = f"trim({self.text(name)}, {literal(PADDING)})"
        return self.db.column(
            f"SELECT {text} FROM {self.rows} WHERE {text} <> '' LIMIT {_SAMPLE_ROWS}"
        )

    def distinct(self, name: str) -> list[str]:
        values = f"SELECT DISTINCT {self.sql(name)} AS value FROM {self.rows}"
        return self.db.column(f"SELECT value::VARCHAR FROM ({values}) WHERE value IS NOT NULL")

    def queried(self, query: str) -> "Table":
        """What a user's query makes of this table, which it knows as `export`."""
        db = self.db
        self.load(self.names)
        quoted = (name.replace('"', '""') or "unnamed" for name in self.names)
        names = ", ".join(f'"{name}"' for name in quoted)
        db.rows(f"CREATE VIEW export ({names}) AS SELECT * EXCLUDE pos FROM {self.rows}")
        try:
            statements = db.connection.extract_statements(query)
            if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
                raise duckdb.ParserException("It must be one SELECT")
            result = db.table(statements[0].query)
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
            message = " ".join(str(error).partition("\nLINE")[0].split())
            if not message.startswith(("Binder", "Parser", "Catalog", "It must")):
                message = re.sub(r"""['"].*['"]""", "a value", message)  # it may be a player's id
            remedy = "Select from the table `export`, in DuckDB's SQL"
            raise LevelcastError(message, place="tables.query", remedy=remedy) from None
        path = self.path.with_name(f"{self.path.name} (after tables.query)")
        source = typed_source(db, result, "rowid")
        table = Table(db, path, [Part(path, source, _fields_of(db, source, Path()))], self.layout)
        table.is_whole = self.is_whole
        return table

    def locate(self, pos: int) -> tuple[Path, int]:
        return self.parts[pos // PART].path, pos % PART

    def refuse(self, bad: str, name: str, problem: str, remedy: str) -> None:
        """Raises for the first row where the condition `bad` holds, quoting its field `name`."""
        ((pos, count),) = self.db.rows(f"SELECT min(pos), count(*) FROM {self.rows} WHERE {bad}")
        if count:
            file, line = self.locate(pos)
            place = f"row {line}{f' (and {count - 1:,} more)' * (count > 1)}, column {name}"
            raise LevelcastError(
                f"{self._shown(pos, name)} {problem}", file=file, place=place, remedy=remedy
            )

    def _shown(self, pos: int, name: str) -> str:
        """A value for a message, unless it may be a player's id, as in a row that has slipped."""
        text = self.db.value(f"SELECT trim({self.text(name)}) FROM {self.rows} WHERE pos = {pos}")
        if not text:
            return "an empty value"
        shown = literal(text)
        holds = (
            f"{it} = {shown} OR (strlen({it}) > 2 AND contains({shown}, {it}))"
            for it in map(self.text, self.ids)
        )
        is_an_id = any(self.db.any(f"FROM {self.rows} WHERE {each}") for each in holds)
        return "the value" if is_an_id or _LIKE_AN_ID.search(text) else f"{text!r:.60}"

    def _common_type(self, name: str) -> str:
        kinds = {part.fields[name].type for part in self.parts.values() if name in part.fields}
        if len(kinds) == 1:
            return kinds.pop()
        return "HUGEINT" if kinds and all(map(_INTEGER.fullmatch, kinds)) else "VARCHAR"

    def _is_plain_parquet(self) -> bool:
        parts = self.parts.values()
        fields = (part.fields[name] for part in parts for name in self.types if name in part.fields)
        is_nested = any(field.pointer for field in fields)
        is_text = any(part.source.is_text for part in parts)
        return not (is_text or is_nested) and len(parts) <= _MOST_PARTS_IN_A_VIEW

    def _select(self, number: int) -> str:
        part, columns = self.parts[number], [f"{number * PART} + line AS pos"]
        own = {self._aliases[name]: part.fields[name] for name in self.types if name in part.fields}
        for name, kind in self.types.items():
            alias = self._aliases[name]
            value = alias if alias in own else "NULL"
            if alias in own and own[alias].type == "BLOB" != kind:
                value = rf"regexp_replace(hex({value}), '(..)', '0x\1 ', 'g')"  # a board's cells
            columns.append(f"{value}::{kind} AS {alias}")
        values = f"SELECT {', '.join(['line', *_expressions(own)])} FROM ({part.source.sql})"
        query = f"SELECT {', '.join(columns)} FROM ({values})"
        if not part.source.is_text:
            return query
        cells = [alias for alias, field in own.items() if not field.is_constant] or ["''"]
        is_filled = f"trim(concat({', '.join(cells)}), {literal(PADDING)}) <> ''"
        # The first test is quick, and settles most rows.
        return f"{query} WHERE if(ascii({cells[0]}) BETWEEN 33 AND 126, true, {is_filled})"


def iso_time(text: str) -> str:
    """The microseconds of a time in ISO 8601, or NULL. DuckDB's casts alone take too much."""
    pattern = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[+-]\d\d(:?\d\d)?)?)?"
    return f"""CASE
        WHEN {text} LIKE '____-__-_____:__:__' THEN epoch_us(try_cast({text} AS TIMESTAMP))
        WHEN regexp_full_match({text}, '{pattern}') THEN epoch_us(try_cast({text} AS TIMESTAMPTZ))
    END"""


def _fields_of(db: Database, source: Source, path: Path) -> dict[str, Field]:
    """A file's columns, and whatever is nested in them, under dotted names.

    Structs, maps, JSON in a cell and Google Analytics' lists of keys and values are all read as
    JSON. Two columns of one name are told apart by an apostrophe.
    """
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
    # Spark and Hive keep columns in folders' names, as in dt=2024-01-31.
    for folder in path.parents:
        name, equals, value = folder.name.partition("=")
        if not equals:
            break
        if value != "__HIVE_DEFAULT_PARTITION__":
            fields.setdefault(name, Field(literal(unquote(value)), is_constant=True))
    return fields


def _expressions(fields: dict[str, Field]) -> list[str]:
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
    values = ", ".join(_expressions({f"v{at}": field for at, field in enumerate(texts.values())}))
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
