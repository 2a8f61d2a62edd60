"""States as table columns: `layer_<name>` (a byte a cell, row by row) and `counter_<name>`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Game, Layer, Level, Observation
from levelcast.telemetry.rows import Rows

_LAYER, _COUNTER = "layer_", "counter_"


def state_columns(game: Game, observation: Observation) -> dict[str, pa.Array]:
    """The logged layers and the counters of an observation."""
    columns = {
        _LAYER + layer.name: _as_binary(observation.layers[layer.name])
        for layer in game.layers
        if layer.logged and layer.name in observation.layers
    }
    for name, values in observation.counters.items():
        columns[_COUNTER + name] = pa.array(values, pa.int32())
    return columns


def has_states(table: pa.Table) -> bool:
    return any(name.startswith((_LAYER, _COUNTER)) for name in table.column_names)


def board_shape(game: Game, level: Level) -> tuple[int, ...]:
    layers = game.observe(game.reset(level, np.zeros(1, np.uint64))).layers
    return next(iter(layers.values())).shape[1:]


def parse_states(game: Game, rows: Rows, shape: tuple[int, ...]) -> dict[str, pa.Array]:
    """A user's state columns, checked and in the form that `state_columns` gives."""
    layers = {_LAYER + layer.name: layer for layer in game.layers}
    counters = [_COUNTER + counter.name for counter in game.counters]
    columns = {}
    for name in rows.table.column_names:
        if name in counters:
            columns[name] = pa.array(rows.counts(name, default=0), pa.int32())
        elif name in layers:
            if layers[name].logged:
                columns[name] = _as_binary(_parse_layer(rows, name, layers[name], shape))
        elif name.startswith((_LAYER, _COUNTER)):
            raise LevelcastError(
                f"{game.name} has nothing to match the column {name!r}",
                file=rows.path,
                place="header",
                remedy=suggest(name, [*layers, *counters]),
            )
    return columns


def observation_of(table: pa.Table, shape: tuple[int, ...]) -> Observation:
    """The inverse of `state_columns`. Nulls, where only some parts had a column, are zeros."""
    layers, counters = {}, {}
    cells = int(np.prod(shape))
    for name in table.column_names:
        if name.startswith(_LAYER):
            column = table[name].fill_null(bytes(cells)).combine_chunks()
            data = np.frombuffer(
                column.buffers()[1], np.uint8, len(column) * cells, column.offset * cells
            )
            layers[name.removeprefix(_LAYER)] = data.reshape(-1, *shape).copy()
        elif name.startswith(_COUNTER):
            counters[name.removeprefix(_COUNTER)] = table[name].fill_null(0).to_numpy().copy()
    return Observation(layers, counters)


def _as_binary(boards: np.ndarray) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(boards, np.uint8))
    cells = int(np.prod(boards.shape[1:]))
    return pa.FixedSizeBinaryArray.from_buffers(pa.binary(cells), len(boards), [None, data])


def _parse_layer(rows: Rows, name: str, layer: Layer, shape: tuple[int, ...]) -> np.ndarray:
    cells = int(np.prod(shape))
    try:
        lengths, values = _flatten(rows, name)
    except (pa.ArrowException, ValueError):
        raise LevelcastError(
            f"holds values of type {rows.table[name].type} that are not boards",
            file=rows.path,
            place=f"column {name}",
            remedy="Store each board as bytes or as a list of whole numbers",
        ) from None
    filled = lengths > 0
    rows.refuse(
        filled & (lengths != cells),
        name,
        f"does not have the {cells} cells of its level's {'×'.join(map(str, shape))} board",
        "Give one value for each cell, row by row, holes included",
    )
    values = values.reshape(-1, cells)
    out_of_range = np.zeros(len(rows), bool)
    out_of_range[filled] = (values.min(axis=1) < 0) | (values.max(axis=1) >= layer.size)
    rows.refuse(
        out_of_range,
        name,
        f"has a value outside 0 to {layer.size - 1}",
        "Number the layer's values as the game does",
    )
    boards = np.zeros((len(rows), cells), np.uint8)
    boards[filled] = values
    return boards


def _flatten(rows: Rows, name: str) -> tuple[np.ndarray, np.ndarray]:
    """How many values each row has (none where it is empty), and all of them end to end."""
    column = rows.table[name].combine_chunks()
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.null_count == len(column):
        return np.zeros(len(column), np.int64), np.zeros(0, np.uint8)
    if column.type in (pa.string(), pa.large_string()):
        text = pc.utf8_trim_whitespace(pc.replace_substring_regex(column, r"[\[\],\s]+", " "))
        is_board = pc.match_substring_regex(text, r"^(-?\d{1,9}( |$))*$").fill_null(True)
        remedy = "Write whole numbers with spaces or commas between them"
        rows.refuse(~is_board.to_numpy(zero_copy_only=False), name, "is not a board", remedy)
        column = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), " ")
    if pa.types.is_nested(column.type):
        values = pc.list_flatten(column).cast(pa.int64()).fill_null(-1)
        return pc.list_value_length(column).fill_null(0).to_numpy(), values.to_numpy()
    column = column.cast(pa.large_binary()).fill_null(b"")
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(column) + 1, column.offset * 8)
    return np.diff(bounds), np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]
