"""Play with the `fast` and `mlp` networks, on Numba alone.

Each state is scored by itself and in a fixed order, so its logits are the same bits in any batch.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy import uint64 as at

from levelcast.core.compiled import (
    entry_point,
    helper,
    inlined,
    never_inline,
    never_unroll,
    trailing_zeros,
)
from levelcast.games.interface import Game, Positions
from levelcast.networks.boards import (
    KINDS,
    RUN,
    SUMMED,
    Workspace,
    Workspaces,
    empty_aligned,
    labels_of,
    lay_out_board,
)
from levelcast.networks.params import LANES, ArchitectureParams
from levelcast.networks.states import DIRECTIONS, States, move_features, pack
from levelcast.networks.tokens import (
    CODES,
    SIDE,
    Vocabulary,
    build_vocabulary,
    feature_token,
    locate,
    write_state_tokens,
)

INPUT_OF = np.log1p(np.arange(256)).astype(np.float32)
"""What `mlp` takes for each value of a feature. Of a count, the first few matter most."""

_BLOCK = 32  # moves that pass the second layer together, while its weights are in the cache
_LONGEST_RUN = 6
_WORD = 56  # bits that are safe to use in an integer, in whole runs


class Weights(NamedTuple):
    """float32 matrices, shaped as `weight_shapes` says."""

    state_table: np.ndarray
    move_table: np.ndarray
    dense: np.ndarray
    dense_bias: np.ndarray
    head: np.ndarray


class MlpWeights(NamedTuple):
    first: np.ndarray
    first_bias: np.ndarray
    dense: np.ndarray
    dense_bias: np.ndarray
    head: np.ndarray


class Runs(NamedTuple):
    """The window, cut into runs of cells in a row. One look finds which of them hold a label.

    starts: int64 (directions, runs, 2), the first step of each, and a bit for each of its cells.
    sums: a row for each interchangeable layer, cell of the move, run and set of bits, which adds up
        those cells' tokens for "the same as".
    """

    starts: np.ndarray
    sums: np.ndarray


def weight_shapes(game: Game, params: ArchitectureParams) -> dict[str, tuple[int, ...]]:
    if params.architecture == "mlp":
        rows = {"first": len(move_features(game)), "first_bias": 1}
    else:
        vocab = build_vocabulary(game, params.reach)
        rows = {"state_table": vocab.state_tokens, "move_table": vocab.move_tokens}
    return {
        **{name: (count, params.width) for name, count in rows.items()},
        "dense": (params.width, params.hidden),
        "dense_bias": (1, params.hidden),
        "head": (1, params.hidden),
    }


class FastPolicy:
    def __init__(
        self, game: Game, params: ArchitectureParams, weights: dict[str, np.ndarray]
    ) -> None:
        self._game = game
        self._vocab = build_vocabulary(game, params.reach)
        weights = weights | {"move_table": _without_zeros(self._vocab, weights["move_table"])}
        self._weights = Weights(**{name: _aligned(matrix) for name, matrix in weights.items()})
        self._workspaces = Workspaces(self._vocab, params.width)
        self._runs = _runs(self._vocab, self._weights.move_table)

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._game, positions)
        with self._workspaces.lend(states.shapes[:1]) as space:
            return _logits(self._vocab, self._weights, self._runs, states, space)


class MlpPolicy:
    """Scores a move from its features alone."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._weights = MlpWeights(**{name: _aligned(matrix) for name, matrix in weights.items()})

    def logits(self, positions: Positions) -> np.ndarray:
        return _mlp_logits(self._weights, np.ascontiguousarray(positions.features, np.uint8))


def _without_zeros(vocab: Vocabulary, table: np.ndarray) -> np.ndarray:
    """The same network, in which a token that every move has holds the features' zeros."""
    table, zeros = table.copy(), table[vocab.feature_starts]
    for start, size, zero in zip(vocab.feature_starts, vocab.feature_sizes, zeros, strict=True):
        table[start : start + size] -= zero
    identities = table[: DIRECTIONS * 3 * SIDE].reshape(DIRECTIONS, 3, SIDE, -1)
    (identities[:, 0] if vocab.has_cells else table[:CODES])[:] += zeros.sum(axis=0)
    return table


def _runs(vocab: Vocabulary, table: np.ndarray) -> Runs:
    places, by_direction = vocab.window.shape[1] // DIRECTIONS, []
    for own in np.arange(DIRECTIONS * places).reshape(DIRECTIONS, places):
        rows, columns = vocab.window[:, own]
        lines = [own[rows == row][np.argsort(columns[rows == row])] for row in np.unique(rows)]
        cuts = (np.array_split(line, -(-len(line) // _LONGEST_RUN)) for line in lines)
        by_direction.append([run for runs in cuts for run in runs])
    firsts = vocab.layer_starts[vocab.layer_is_relative, None] + np.arange(2)
    starts = np.zeros((DIRECTIONS, max(map(len, by_direction)), 2), np.int64)
    sums = np.zeros((firsts.size, *starts.shape[:2], 1 << _LONGEST_RUN, table.shape[1]), np.float32)
    for direction, runs in enumerate(by_direction):
        for index, run in enumerate(runs):
            starts[direction, index] = run[0], (1 << len(run)) - 1
            for bit, place in enumerate(run):
                rows = table[vocab.window_start + place * vocab.cell_tokens + firsts.ravel()]
                own = sums[:, direction, index]
                own[:, 1 << bit : 2 << bit] = own[:, : 1 << bit] + rows[:, None]
    return Runs(starts, _aligned(sums.reshape(-1, table.shape[1])))


def _aligned(matrix: np.ndarray) -> np.ndarray:
    copy = empty_aligned(*matrix.shape)
    copy[:] = matrix
    return copy


@entry_point
def _logits(
    vocab: Vocabulary, weights: Weights, runs: Runs, states: States, space: Workspace
) -> np.ndarray:
    logits = np.empty(len(states.codes), np.float32)
    layer = np.zeros((_BLOCK + 1, len(weights.dense)), np.float32)
    _score(vocab, weights, runs, states, space, layer, logits)
    return logits


@helper
def _score(
    vocab: Vocabulary,
    weights: Weights,
    runs: Runs,
    states: States,
    space: Workspace,
    layer: np.ndarray,
    logits: np.ndarray,
) -> None:
    """`layer` has room for a block of moves' first layers, and for what a state's moves share."""
    never_inline()
    never_unroll()
    state_table, table, dense, dense_bias, head = weights
    offsets, places = states.move_offsets, len(space.steps) // DIRECTIONS
    for state in range(len(offsets) - 1):
        if offsets[state] == offsets[state + 1]:
            continue
        count = write_state_tokens(vocab, states, state, space.state_tokens)
        for lane in range(0, len(dense), LANES):
            sums = repeat(0.0)
            for index in range(count):
                sums = add(sums, load(state_table, space.state_tokens[index], lane))
            store(layer, _BLOCK, lane, sums)
        if places:
            lay_out_board(vocab, states, state, space)
        rows, columns = states.shapes[state, 0], states.shapes[state, 1]
        for move in range(offsets[state], offsets[state + 1]):
            tokens, direction, first, second = (0, 0, 0), 0, 0, 0
            if vocab.has_cells:
                tokens, direction, first, second = locate(vocab, states, at(move), rows, columns)
            summed = at(SUMMED + direction)
            while places and space.held[summed] < space.held[KINDS]:
                _sum_kind(vocab, table, space, space.held[summed], direction * places)
                space.held[summed] += 1
            for lane in range(0, len(dense), LANES):
                sums = add(load(layer, _BLOCK, lane), _features(vocab, table, states, move, lane))
                if vocab.has_cells:
                    for token in tokens:
                        sums = add(sums, load(table, token, lane))
                else:
                    sums = add(sums, load(table, states.codes[move] % CODES, lane))
                if places:
                    sums = add(sums, _kinds(space, direction * places, first, lane))
                    sums = add(sums, _labels(runs, space, direction, first, second, lane))
                store(layer, move % _BLOCK, lane, relu(sums))
            _finish_block(layer, move, dense, dense_bias, head, logits)


# The hot loops are functions of their own, so that each has the processor's registers to itself.


@helper
def _features(vocab: Vocabulary, table: np.ndarray, states: States, move: int, lane: int) -> Any:
    """Most are zero, and `_without_zeros` has made those add nothing."""
    never_inline()
    never_unroll()
    sums, count = repeat(0.0), len(vocab.feature_sizes)
    for start in range(0, count, _WORD):
        left, end = 0, min(start + _WORD, count)
        if count < RUN:
            left = (1 << count) - 1
        for first in range(start, end if count >= RUN else start, RUN):
            inside = min(first, count - RUN)
            filled = ~holding(states.features, move, inside, 0) & (1 << RUN) - 1
            left |= filled >> first - inside << first - start
        while left:
            token = feature_token(vocab, states, at(move), start + trailing_zeros(left))
            sums, left = add(sums, load(table, token, lane)), left & left - 1
    return sums


@helper
def _kinds(space: Workspace, start: int, first: int, lane: int) -> Any:
    never_inline()
    steps, sums, others = len(space.steps), repeat(0.0), repeat(0.0)
    for plane in range(len(space.kinds)):
        for place in range(start, start + steps // DIRECTIONS):
            kind = space.kinds[at(plane), at(first + space.steps[at(place)])]
            # Two sums take turns, so that an addition need not wait for the last.
            sums, others = others, add(sums, load(space.sums, kind * steps + place, lane))
    return add(sums, others)


@helper
def _labels(
    runs: Runs, space: Workspace, direction: int, first: int, second: int, lane: int
) -> Any:
    never_inline()
    never_unroll()
    count, sums = runs.starts.shape[1], repeat(0.0)
    for layer in range(len(space.labels)):
        one, other = labels_of(space, layer, first, second)
        row = (2 * layer * DIRECTIONS + direction) * count << _LONGEST_RUN
        apart = DIRECTIONS * count << _LONGEST_RUN
        for_one, for_other = -(one != 0), -(other != 0)
        for run in range(count):
            step, cells = runs.starts[at(direction), run, 0], runs.starts[at(direction), run, 1]
            here = first + space.steps[at(step)]
            ones = holding(space.labels, layer, here, one) & cells & for_one
            others = holding(space.labels, layer, here, other) & cells & for_other
            both = add(
                load(runs.sums, row + ones, lane), load(runs.sums, row + apart + others, lane)
            )
            sums, row = add(sums, both), row + (1 << _LONGEST_RUN)
    return sums


@helper
def _sum_kind(
    vocab: Vocabulary, table: np.ndarray, space: Workspace, kind: int, start: int
) -> None:
    """Add up its tokens' rows at each place of the direction whose window begins at `start`."""
    never_inline()
    never_unroll()
    for place in range(start, start + len(space.steps) // DIRECTIONS):
        base = vocab.window_start + place * vocab.cell_tokens
        for lane in range(0, table.shape[1], LANES):
            sums = repeat(0.0)
            for index in range(space.kind_counts[kind]):
                sums = add(sums, load(table, base + space.kind_tokens[kind, index], lane))
            store(space.sums, kind * len(space.steps) + place, lane, sums)


@entry_point
def _mlp_logits(weights: MlpWeights, features: np.ndarray) -> np.ndarray:
    first, first_bias, dense, dense_bias, head = weights
    logits = np.empty(len(features), np.float32)
    first_layer = np.zeros((_BLOCK, len(dense)), np.float32)
    columns = np.empty(len(first) + 1, np.uint64)
    for move in range(len(features)):
        count = 0
        for column in range(len(first)):  # most features are zero, and add nothing
            columns[at(count)] = column
            count += features[move, column] != 0
        for lane in range(0, first.shape[1], LANES):
            sums = load(first_bias, 0, lane)
            for index in range(count):
                value = repeat(INPUT_OF[features[move, columns[index]]])
                sums = add_product(sums, value, load(first, columns[index], lane))
            store(first_layer, move % _BLOCK, lane, relu(sums))
        _finish_block(first_layer, move, dense, dense_bias, head, logits)
    return logits


@inlined
def _finish_block(
    layer: np.ndarray,
    move: int,
    dense: np.ndarray,
    dense_bias: np.ndarray,
    head: np.ndarray,
    logits: np.ndarray,
) -> None:
    """If `move` is the last of its block, write the block's logits from their first layers."""
    if (move + 1) % _BLOCK and move + 1 < len(logits):
        return
    for row in range(0, move % _BLOCK + 1, 2):  # two moves share each read of the weights
        one = other = np.float32(0)
        for lane in range(0, dense.shape[1], LANES):
            ones = others = load(dense_bias, 0, lane)
            for unit in range(len(dense)):
                weights = load(dense, unit, lane)
                ones = add_product(ones, repeat(layer[at(row), unit]), weights)
                others = add_product(others, repeat(layer[at(row + 1), unit]), weights)
            one += total(add_product(repeat(0.0), relu(ones), load(head, 0, lane)))
            other += total(add_product(repeat(0.0), relu(others), load(head, 0, lane)))
        first = move - move % _BLOCK + row
        logits[at(min(first + 1, move))] = other
        logits[at(first)] = one


# `LANES` float32 numbers as one value of compiled code.
#
# Numba would keep a running sum of rows in memory; as an LLVM vector it stays in registers, on
# any processor. Nothing is reordered, so results do not depend on the vector unit's width.
# `load` and `store` check no bounds: they take C-ordered float32 matrices of whole lanes.


_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Callers leave out the first parameter, which is Numba's typing context."""
    return intrinsic(definition)


def _address(
    context: Any, builder: Any, signature: Any, arguments: Any, kind: Any = _VECTOR
) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row_start = builder.mul(arguments[1], builder.extract_value(matrix.shape, 1))
    element = builder.gep(matrix.data, [builder.add(row_start, arguments[2])])
    return builder.bitcast(element, kind.as_pointer())


def _is_matrix(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, 2, "C")


@_operation
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return (_LANES(matrix, types.intp, types.intp), emit) if _is_matrix(matrix) else None


@_operation
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    signature = types.void(matrix, types.intp, types.intp, _LANES)
    return (signature, emit) if _is_matrix(matrix) else None


@_operation
def holding(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """A bit for each of the next `RUN` bytes of a matrix that equals the value."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        run, word = ir.VectorType(ir.IntType(8), RUN), ir.IntType(8 * RUN)
        found = builder.load(
            _address(context, builder, signature, arguments, run), align=1, typ=run
        )
        wanted = builder.bitcast(builder.mul(arguments[3], word(0x0101010101010101)), run)
        bits = builder.bitcast(builder.icmp_unsigned("==", found, wanted), ir.IntType(RUN))
        return builder.zext(bits, word)

    return types.intp(matrix, types.intp, types.intp, types.intp), emit


@_operation
def repeat(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float32), emit


@_operation
def add(_: Any, left: Any, right: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _context, builder, _types, pair: builder.fadd(*pair)


@_operation
def add_product(_: Any, sums: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), emit


@_operation
def relu(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        positive = builder.fcmp_ordered(">", arguments[0], _VECTOR(None))
        return builder.select(positive, arguments[0], _VECTOR(None))

    return _LANES(_LANES), emit


@_operation
def total(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, half = arguments[0], LANES // 2
        while half:
            order = ir.VectorType(ir.IntType(32), LANES)([lane ^ half for lane in range(LANES)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, order))
            half //= 2
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(_LANES), emit
