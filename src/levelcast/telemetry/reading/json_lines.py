"""JSON Lines. Python reads some lines to learn their types, and Arrow reads on while they hold.

Left to infer types, Arrow would round 64-bit seeds and turn a level named 2024-01-31 into a time.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading import limits
from levelcast.telemetry.reading.grids import Piece
from levelcast.telemetry.reading.streams import Text

_SAMPLE_LINES = 200
_SCALARS = {
    frozenset[type](): pa.null(),
    frozenset([bool]): pa.bool_(),
    frozenset([float]): pa.float64(),
    frozenset([int, float]): pa.float64(),
}

_Record = dict[str, Any]


def json_pieces(block: str, text: Text) -> Iterator[Piece]:
    """`block` is the first of the `text`."""
    schema = _schema(_records(block.split("\n", _SAMPLE_LINES)[:-1], 1))
    first = 1
    while block:
        lines = block.count("\n")
        table = _typed(block, lines, schema)
        if table is not None:
            yield Piece(table, np.arange(lines) + first)
        else:
            records = _records(block.split("\n"), first)
            schema = _schema(records)
            yield Piece(_as_text(records), np.array(list(records), np.int64))
        first, block = first + lines, text.block()


def _typed(block: str, lines: int, schema: pa.Schema) -> pa.Table | None:
    """None unless each line is one object that fits the `schema`."""
    data = block.encode()
    if not data.startswith(b"{") or data.count(b"\n{") != lines - 1:
        return None
    if data.count(b"{") * _width(pa.struct(schema)) > limits.MOST_CELLS:
        return None
    with suppress(pa.ArrowException):
        table = arrow_json.read_json(
            pa.BufferReader(data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            arrow_json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
        if len(table) == lines:
            return table
    return None


def _width(kind: pa.DataType) -> int:
    return sum(_width(kind.field(at).type) for at in range(kind.num_fields)) or 1


def _records(lines: list[str], first: int) -> dict[int, _Record]:
    """The objects, by the number of their line."""
    records = {}
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        try:
            records[number] = json.loads(line)
        except RecursionError:
            raise _too_deep(f"line {number}") from None
        except ValueError:
            records[number] = None
        if not isinstance(records[number], dict):
            raise LevelcastError(
                "is not one whole JSON object",
                place=f"line {number}",
                remedy="Write one object on each line, with no commas or brackets between them",
            )
    return records


def _too_deep(place: str = "") -> LevelcastError:
    problem = f"nests more than {limits.DEEPEST_JSON} levels deep"
    return LevelcastError(problem, place=place, remedy="Write each row as a flat object")


def _schema(records: dict[int, _Record]) -> pa.Schema:
    return pa.schema(_type_of([{}, *records.values()], 1))


def _type_of(values: list[Any], depth: int) -> pa.DataType:
    """Values of mixed kinds are called text, which Arrow will refuse."""
    values = [value for value in values if value is not None]
    kinds = frozenset(map(type, values))
    if kinds & {dict, list} and depth > limits.DEEPEST_JSON:
        raise _too_deep()
    if kinds == {dict}:
        keys = dict.fromkeys(key for value in values for key in value)
        limits.check_shape(len(values), len(keys))
        return pa.struct(
            {key: _type_of([value.get(key) for value in values], depth + 1) for key in keys}
        )
    if kinds == {list}:
        return pa.list_(_type_of([item for value in values for item in value], depth + 1))
    if kinds == {int}:
        return pa.int64() if max(values) < 2**63 else pa.uint64()
    return _SCALARS.get(kinds, pa.string())


def _as_text(records: dict[int, _Record]) -> pa.Table:
    rows = [dict(_cells(record, "", 1)) for record in records.values()]
    names = dict.fromkeys(name for row in rows for name in row)
    limits.check_shape(len(rows), len(names))
    return pa.table({name: pa.array([row.get(name) for row in rows], "string") for name in names})


def _cells(record: _Record, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    if depth > limits.DEEPEST_JSON:
        raise _too_deep()
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.", depth + 1)
        elif isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            yield prefix + key, str(int(value))
        elif value is not None:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)
