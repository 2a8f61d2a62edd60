"""A board laid out for the fast network's window, with a margin and a kind for each cell.

A kind is one combination of the layers that are not interchangeable. A level has few, so play can
add up each kind's tokens once. A game with very many combinations has several planes of kinds.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as at

from levelcast.core.compiled import helper, inlined, never_inline, never_unroll, signed
from levelcast.networks.states import DIRECTIONS, States
from levelcast.networks.tokens import BUCKETS, OFF_BOARD, SIDE, Vocabulary

ROWS, COLUMNS, KINDS, SUMMED = range(4)  # the entries of `held`
RUN = 8  # labels that may be read at once
_NOTHING = 1  # the kind that has no token. The one before it has only `OFF_BOARD`
_MOST_KINDS = 512  # beyond those of one board, before they are numbered anew
_KEYS = 1 << 23  # in a plane
_CACHE_LINE = 64


class Workspace(NamedTuple):
    """One state's board, flat, and the kinds that have been met.

    planes, units: each layer's plane, or -1 for an interchangeable one, and its weight in the key.
    held: the board's shape, the number of kinds, and how many have `sums` in each direction.
    inside: where each cell lies within the margin. steps: the window, as distances in cells.
    kinds: (planes, cells). keys: of one plane, without the margin.
    labels: (interchangeable layers, cells), whose first tokens are `label_starts`.
    kind_of: (planes, keys), zero until it is met. kind_keys: the reverse, (kinds, 2).
    kind_tokens: (kinds, layers), of which each kind has `kind_counts`.
    sums: for play, a row for each kind and step.
    """

    planes: np.ndarray
    units: np.ndarray
    held: np.ndarray
    inside: np.ndarray
    steps: np.ndarray
    kinds: np.ndarray
    keys: np.ndarray
    labels: np.ndarray
    label_starts: np.ndarray
    kind_of: np.ndarray
    kind_keys: np.ndarray
    kind_tokens: np.ndarray
    kind_counts: np.ndarray
    sums: np.ndarray
    state_tokens: np.ndarray


class Workspaces:
    """Lends one to each thread at work, and keeps what it has learnt for the next call."""

    def __init__(self, vocab: Vocabulary, width: int = 0) -> None:
        self._vocab, self._width = vocab, width
        self._spare: dict[int, list[Workspace]] = {}

    def __reduce__(self) -> Any:
        return Workspaces, (self._vocab, self._width)

    @contextmanager
    def lend(self, shapes: np.ndarray) -> Iterator[Workspace]:
        """Large enough for any one of the boards, whose shapes are (n, 2)."""
        side = -(-int(shapes.max(initial=1)) // SIDE) * SIDE
        spare = self._spare.setdefault(side, [])
        try:
            space = spare.pop()
        except IndexError:
            space = self._new(side)
        yield space
        spare.append(space)

    def _new(self, side: int) -> Workspace:
        """Most of it is never touched, and so takes no memory."""
        vocab, area = self._vocab, side * side
        cells, steps = (side + 2 * vocab.margin) ** 2, vocab.window.shape[1]
        layers, relative = len(vocab.layer_sizes), vocab.layer_is_relative
        planes, units, keys = np.full(layers, -1), np.zeros(layers, np.uint32), [1]
        for layer in np.flatnonzero(~relative):
            if keys[-1] * vocab.layer_sizes[layer] > _KEYS:
                keys.append(1)
            planes[layer], units[layer] = len(keys) - 1, keys[-1]
            keys[-1] *= vocab.layer_sizes[layer]
        kinds = _MOST_KINDS + len(keys) * area
        return Workspace(
            planes=planes,
            units=units,
            held=np.array([0, 0, _NOTHING + 1, *[0] * DIRECTIONS]),
            inside=np.empty(area, np.uint32),
            steps=np.empty(steps, np.int64),
            kinds=np.empty((len(keys), cells), np.uint32),
            keys=np.empty(area, np.uint32),
            labels=np.empty((relative.sum(), cells + RUN), np.uint8),
            label_starts=vocab.layer_starts[relative],
            kind_of=np.zeros((len(keys), max(keys) if steps else 0), np.uint32),
            kind_keys=np.empty((kinds, 2), np.int64),
            kind_tokens=np.full((kinds, layers + 1), OFF_BOARD, np.int32),
            kind_counts=(np.arange(kinds) == OFF_BOARD).astype(np.int64),
            sums=empty_aligned(kinds * steps, self._width),
            state_tokens=np.empty(
                vocab.board_start // BUCKETS + 1 + (0 if vocab.has_cells else layers * area),
                np.int32,
            ),
        )


def empty_aligned(rows: int, columns: int) -> np.ndarray:
    """float32. Its rows start on cache lines, so that reading one touches no more than it must."""
    room = np.empty(rows * columns + _CACHE_LINE, np.float32)
    skip = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[skip : skip + rows * columns].reshape(rows, columns)


@inlined
def labels_of(space: Workspace, layer: int, first: int, second: int) -> tuple[int, int]:
    """What "the same as" each of a move's cells means. Zero is the same as nothing."""
    one, other = space.labels[at(layer), at(first)], space.labels[at(layer), at(second)]
    return signed(one), signed(other) * (other != one)


@helper
def lay_out_board(vocab: Vocabulary, states: States, state: int, space: Workspace) -> None:
    never_inline()
    rows, columns = signed(states.shapes[state, 0]), signed(states.shapes[state, 1])
    if rows != space.held[ROWS] or columns != space.held[COLUMNS]:
        _reshape(vocab, space, rows, columns)
    if space.held[KINDS] > _MOST_KINDS:
        _forget_kinds(space)
    boards, keys, area = states.boards, space.keys, rows * columns
    for plane in range(len(space.kinds)):
        source, relative = states.board_offsets[state], 0
        for cell in range(area):
            keys[at(cell)] = 0
        for layer in range(len(vocab.layer_sizes)):
            is_there = states.has_layer[state, layer]
            if space.planes[layer] < 0:
                for cell in range(0 if plane else area):
                    label = boards[at(source + cell)] if is_there else 0
                    space.labels[at(relative), space.inside[at(cell)]] = label
                relative += 1
            elif space.planes[layer] == plane and is_there:
                unit, largest = space.units[layer], np.uint8(vocab.layer_sizes[layer] - 1)
                for cell in range(area):
                    keys[at(cell)] += np.uint32(unit * min(boards[at(source + cell)], largest))
            source += area * is_there
        named = _name_kinds(space, plane, signed(0), area)
        while named < area:
            _new_kind(vocab, space, plane, signed(keys[named]))
            named = _name_kinds(space, plane, named, area)


@inlined
def _name_kinds(space: Workspace, plane: int, start: int, area: int) -> int:
    """Returns the first cell whose kind is new, or `area`."""
    for cell in range(start, area):
        kind = space.kind_of[at(plane), space.keys[at(cell)]]
        if not kind:
            return cell
        space.kinds[at(plane), space.inside[at(cell)]] = kind
    return area


@helper
def _new_kind(vocab: Vocabulary, space: Workspace, plane: int, key: int) -> None:
    never_inline()
    never_unroll()
    kind, count = space.held[KINDS], 0
    for layer in range(len(vocab.layer_sizes)):
        if space.planes[layer] == plane:
            value = key // signed(space.units[layer]) % vocab.layer_sizes[layer]
            space.kind_tokens[kind, count] = vocab.layer_starts[layer] + value - 1
            count += value != 0
    space.kind_counts[kind], space.kind_of[plane, key], space.held[KINDS] = count, kind, kind + 1
    space.kind_keys[kind, 0], space.kind_keys[kind, 1] = plane, key


@helper
def _forget_kinds(space: Workspace) -> None:
    never_inline()
    never_unroll()
    for kind in range(_NOTHING + 1, space.held[KINDS]):
        space.kind_of[space.kind_keys[kind, 0], space.kind_keys[kind, 1]] = 0
    for index in range(KINDS, len(space.held)):
        space.held[index] = min(space.held[index], _NOTHING + 1)


@helper
def _reshape(vocab: Vocabulary, space: Workspace, rows: int, columns: int) -> None:
    """Draw the margin, which then lasts until a board of another shape comes."""
    never_inline()
    never_unroll()
    space.held[ROWS], space.held[COLUMNS] = rows, columns
    margin, stride = vocab.margin, columns + 2 * vocab.margin
    for step in range(len(space.steps)):
        space.steps[step] = vocab.window[0, step] * stride + vocab.window[1, step]
    for cell in range(at((rows + 2 * margin) * stride)):
        for plane in range(len(space.kinds)):
            space.kinds[at(plane), cell] = _NOTHING if plane else OFF_BOARD
        for layer in range(len(space.labels)):
            space.labels[at(layer), cell] = 0
    for row in range(rows):
        for column in range(columns):
            space.inside[at(row * columns + column)] = (row + margin) * stride + column + margin
