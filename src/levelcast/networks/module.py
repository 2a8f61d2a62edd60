"""What training needs of an architecture, and its inputs as tensors."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import AROUND, EISEN_SIDE, OFFSETS, REACH, trait_sizes
from levelcast.networks.states import (
    BUCKETS,
    CODES,
    DIRECTIONS,
    DOWN,
    LEFT,
    OFF_BOARD,
    RIGHT,
    SIDE,
    UP,
    Schema,
    States,
    Vocabulary,
)

# Compact states as tensors, which stay on a GPU and are expanded there a batch at a time.


class DeviceStates(NamedTuple):
    """The arrays of `States`."""

    boards: torch.Tensor
    board_offsets: torch.Tensor
    shapes: torch.Tensor
    has_layer: torch.Tensor
    counters: torch.Tensor
    move_offsets: torch.Tensor
    codes: torch.Tensor
    cells: torch.Tensor
    features: torch.Tensor


class Picked(NamedTuple):
    """n states with their m legal moves, on boards as large as the largest.

    values: uint8 (n, rows, columns, layers), zero off the board and in a layer that is lacking.
    on_board: bool (n, rows, columns). shapes, counters: int64 (n, 2) and (n, counters).
    owners, places: int64 (m,), each move's state, and its place among that state's moves.
    codes, cells, features: as in `States`, but int64.
    """

    values: torch.Tensor
    on_board: torch.Tensor
    shapes: torch.Tensor
    counters: torch.Tensor
    owners: torch.Tensor
    places: torch.Tensor
    codes: torch.Tensor
    cells: torch.Tensor
    features: torch.Tensor


def to_device(states: States, device: torch.device) -> DeviceStates:
    return DeviceStates(*(torch.tensor(array, device=device) for array in states))


def pick(states: DeviceStates, picks: torch.Tensor) -> Picked:
    shapes, has_layer = states.shapes[picks].long(), states.has_layer[picks]
    row, column = (torch.arange(side, device=picks.device) for side in shapes.amax(dim=0).tolist())
    rows, columns = shapes[:, 0, None, None], shapes[:, 1, None, None]
    on_board = (row[:, None] < rows) & (column < columns)
    layers_before = has_layer.cumsum(dim=1) - 1
    starts = states.board_offsets[picks, None] + layers_before * shapes.prod(dim=1, keepdim=True)
    sources = starts[:, None, None] + (row[:, None] * columns + column)[..., None]
    stored = on_board[..., None] & has_layer[:, None, None]
    values = states.boards[sources * stored] * stored

    first_moves = states.move_offsets[picks]
    counts = states.move_offsets[picks + 1] - first_moves
    owners = torch.repeat_interleave(counts)
    places = torch.arange(len(owners), device=picks.device) - (counts.cumsum(0) - counts)[owners]
    moves = first_moves[owners] + places
    of_moves = (each[moves].long() for each in (states.codes, states.cells, states.features))
    return Picked(
        values, on_board, shapes, states.counters[picks].long(), owners, places, *of_moves
    )


def directions(cells: torch.Tensor) -> torch.Tensor:
    """Along the longer side of a slanting move; a move that stays put points right."""
    down, right = (cells[:, 2:] - cells[:, :2]).T
    vertical, horizontal = torch.where(down > 0, DOWN, UP), torch.where(right >= 0, RIGHT, LEFT)
    return torch.where(down.abs() > right.abs(), vertical, horizontal)


def lengths(cells: torch.Tensor) -> torch.Tensor:
    return (cells[:, 2:] - cells[:, :2]).abs().sum(dim=1)


# The convolutional networks' inputs, made on the device. The NumPy originals are in
# `edge_inputs`, `planes` and `deng_inputs`.


def edge_inputs(game: Schema, picked: Picked) -> list[torch.Tensor]:
    planes = [picked.on_board[..., None]]
    for layer, values in zip(game.layers, picked.values.unbind(dim=-1), strict=True):
        if layer.interchangeable:
            planes.append(_likeness(values))
        else:
            planes.append(_items(values.clamp(max=layer.size - 1), layer.size))
    _, rows, columns = picked.on_board.shape
    cells, owners = picked.cells, picked.owners
    sizes = cells.new_tensor(trait_sizes(game))
    traits = torch.column_stack([lengths(cells), picked.features]).minimum(sizes - 1)
    return [
        torch.cat(planes, dim=-1),
        picked.counters.double().log1p().float(),
        (owners[:, None] * rows + cells[:, ::2]) * columns + cells[:, 1::2],
        directions(cells),
        traits + sizes.cumsum(0) - sizes,
        owners,
        picked.places,
    ]


def eisen_planes(game: Schema, picked: Picked, *, moves_left: bool) -> torch.Tensor:
    """With `moves_left`, Anghileri's planes."""
    items = [
        _items(values, layer.size)
        for layer, values in zip(game.layers, picked.values.unbind(dim=-1), strict=True)
    ]
    counters, cells, ones = picked.counters, picked.cells, picked.on_board[..., None]
    goals = counters[:, [counter.is_goal for counter in game.counters]] > 0
    if moves_left:
        left = counters[:, [counter.name == "moves_left" for counter in game.counters]].sum(dim=1)
        moves = ((left > 0) / left.clamp(min=1))[:, None, None, None] * ones
    else:
        moves = torch.zeros_like(ones)
        moves[picked.owners[:, None], cells[:, ::2], cells[:, 1::2]] = True
    return torch.cat([*items, goals[:, None, None] & ones, moves, ones], dim=-1)


def deng_planes(game: Schema, params: ArchitectureParams, picked: Picked) -> torch.Tensor:
    count, rows, columns = picked.on_board.shape
    padding = [0, 0, 0, params.side - columns, 0, params.side - rows]
    layers = list(zip(game.layers, functional.pad(picked.values, padding).unbind(-1), strict=True))
    planes = [_items(values.clamp(max=layer.size - 1), layer.size) for layer, values in layers]
    if params.extra_features:
        can_swap = picked.values.new_zeros(count, params.side, params.side, DIRECTIONS)
        for ends in (picked.cells, picked.cells.roll(2, dims=1)):
            can_swap[picked.owners, ends[:, 0], ends[:, 1], directions(ends)] = 1
        planes.append(can_swap)
        planes += [_neighbours_alike(values) for layer, values in layers if layer.interchangeable]
    return torch.cat(planes, dim=-1).to(torch.uint8)


def swap_numbers(cells: torch.Tensor, side: int = EISEN_SIDE) -> torch.Tensor:
    row, column = cells[:, :2].minimum(cells[:, 2:]).T
    horizontal = cells[:, 0] == cells[:, 2]
    return torch.where(horizontal, row * (side - 1) + column, (side - 1 + row) * side + column)


def _items(values: torch.Tensor, size: int) -> torch.Tensor:
    return values[..., None] == torch.arange(1, size, dtype=values.dtype, device=values.device)


def _likeness(labels: torch.Tensor) -> torch.Tensor:
    _, rows, columns = labels.shape
    padded = functional.pad(labels, [REACH] * 4)
    others = (padded[:, REACH + down :, REACH + right :] for down, right in OFFSETS)
    near = torch.stack([labels, *(other[:, :rows, :columns] for other in others)], dim=-1)
    return (near == labels[..., None]) & (labels != 0)[..., None]


def _neighbours_alike(labels: torch.Tensor) -> torch.Tensor:
    side, padded = labels.shape[1], functional.pad(labels, [1] * 4)
    same = [labels == padded[:, down : down + side, right : right + side] for down, right in AROUND]
    return (torch.stack(same).sum(dim=0, dtype=torch.uint8) * (labels != 0))[..., None]


# The fast network's tokens, made on the device. `tokens` is the original, and gives the same
# tokens in the same order.
#
# Each state or move first gets a row with a slot for every token that it could have.


_EMPTY = -1  # a slot without a token


def tokenise(words: Vocabulary, picked: Picked) -> list[torch.Tensor]:
    """The states' tokens and offsets (n + 1,), then the moves' and offsets (m + 1,)."""
    return [*_bags(_state_slots(words, picked)), *_bags(_move_slots(words, picked))]


def _bags(slots: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
    tokens = torch.cat([each.flatten(1).int() for each in slots], dim=1)
    filled = tokens != _EMPTY
    return tokens[filled], functional.pad(filled.sum(dim=1).cumsum(0), (1, 0)).int()


def _state_slots(words: Vocabulary, picked: Picked) -> list[torch.Tensor]:
    counters = picked.counters
    buckets = (counters[..., None] >= 2 << _count(BUCKETS, picked)).sum(dim=-1)
    firsts = _count(counters.shape[1], picked) * BUCKETS
    slots = [torch.where(counters > 0, firsts + buckets, _EMPTY)]
    if not words.has_cells:
        row, column = (_count(side, picked) % SIDE for side in picked.on_board.shape[1:])
        firsts = words.board_start + (row[:, None] * SIDE + column) * words.cell_tokens
        slots.append(_item_slots(words, picked.values, firsts).permute(0, 3, 1, 2))
    return slots


def _move_slots(words: Vocabulary, picked: Picked) -> list[torch.Tensor]:
    constant = picked.codes.new_tensor
    largest = constant(words.feature_sizes - 1)
    features = constant(words.feature_starts) + picked.features.minimum(largest)
    if not words.has_cells:
        return [features, picked.codes[:, None] % CODES]
    cells = picked.cells.minimum(picked.shapes[picked.owners].repeat(1, 2) - 1)
    ways = directions(cells)
    where = torch.column_stack([lengths(cells), cells[:, :2]]) % SIDE
    slots = [features, (3 * ways[:, None] + _count(3, picked)) * SIDE + where]
    return slots + _window_slots(words, picked, cells, ways) if words.window.size else slots


def _window_slots(
    words: Vocabulary, picked: Picked, cells: torch.Tensor, ways: torch.Tensor
) -> list[torch.Tensor]:
    size, owners = words.window.shape[1] // DIRECTIONS, picked.owners[:, None]
    places = ways[:, None] * size + _count(size, picked)
    down, right = cells.new_tensor(words.window + words.margin)[:, places]
    window = owners, cells[:, :1] + down, cells[:, 1:2] + right
    on_board = functional.pad(picked.on_board, [words.margin] * 4)[window]
    values = functional.pad(picked.values, [0, 0] + [words.margin] * 4)[window]

    firsts = words.window_start + places * words.cell_tokens
    outside = torch.where(on_board, _EMPTY, firsts + OFF_BOARD)
    items = _item_slots(words, values, firsts)[..., (~words.layer_is_relative).tolist()]
    slots = [torch.cat([outside[..., None], items], dim=-1)]
    for layer in words.layer_is_relative.nonzero()[0].tolist():
        labels = values[..., layer]
        first, second = picked.values[owners, cells[:, ::2], cells[:, 1::2], layer].split(1, dim=1)
        alike = (labels != 0) & ((labels == first) | (labels == second))
        tokens = firsts + int(words.layer_starts[layer]) + (labels != first)
        slots.append(torch.where(alike, tokens, _EMPTY))
    return slots


def _item_slots(words: Vocabulary, values: torch.Tensor, firsts: torch.Tensor) -> torch.Tensor:
    """A slot for each of `values` (..., layers), whose cells' tokens begin at `firsts` (...)."""
    items = values.long().minimum(firsts.new_tensor(words.layer_sizes - 1))
    tokens = firsts[..., None] + firsts.new_tensor(words.layer_starts - 1) + items
    return torch.where(items > 0, tokens, _EMPTY)


def _count(stop: int, picked: Picked) -> torch.Tensor:
    return torch.arange(stop, device=picked.owners.device)


# Layers whose first weights keep the signal's variance.
#
# Torch's default weights shrink the signal at each layer, until the board has no say.


GAINS = {"elu": 1.55, "relu": 2.0}
"""The factor that makes up for the variance which an activation takes away."""

Layer = TypeVar("Layer", nn.Conv2d, nn.Linear)


def as_maps(planes: torch.Tensor) -> torch.Tensor:
    """From (n, rows, columns, planes) to a convolution's input, in the precision that it uses."""
    kind = planes.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    numbers = planes.view(torch.uint8) if planes.dtype == torch.bool else planes  # converts faster
    return numbers.permute(0, 3, 1, 2).to(dtype)


def convolution(inputs: int, filters: int, gain: float, kernel: int = 3) -> nn.Conv2d:
    return _initialise(nn.Conv2d(inputs, filters, kernel, padding=kernel // 2), gain)


def linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    return _initialise(nn.Linear(inputs, outputs), gain)


def _initialise(layer: Layer, gain: float) -> Layer:
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=(gain / layer.weight[0].numel()) ** 0.5)
    nn.init.zeros_(layer.bias)
    return layer


# What training needs of an architecture.


class Network(torch.nn.Module, ABC):
    """Called on the inputs that `encode` gives, it returns scores (n, classes) for a softmax."""

    @abstractmethod
    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The inputs for the picked states, and the class of each of their legal moves (m,)."""

    @abstractmethod
    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        """What `encode` gives, made on the device that holds the states."""

    def check(self, states: States) -> None:
        """Raise `LevelcastError` for states that the architecture cannot read."""

    def steady_weights(self) -> torch.Tensor:
        """A view (groups, rows, ...) of weights, of which each move meets exactly one row.

        The keyword `shift` (n, ...) of a call acts as if added to every row, for each state alone.
        """
        raise NotImplementedError

    def last_weights(self) -> Iterable[torch.Tensor]:
        """Those of the linear layer that gives the scores."""
        raise NotImplementedError

    @torch.no_grad()
    def scale(self, factor: float) -> None:
        """Multiply every score by `factor`."""
        for weight in self.last_weights():
            weight.mul_(factor)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


def by_state(
    logits: torch.Tensor, owners: torch.Tensor, classes: torch.Tensor, states: int
) -> torch.Tensor:
    """Scores whose classes are each state's legal moves, padded with minus infinity."""
    scores = logits.new_full((states, int(classes.max()) + 1), -torch.inf)
    return scores.index_put((owners, classes), logits)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous)


# A network that also takes the traits of the player who moves.


class Conditioned(Network):
    """Its last input is float32 (n, traits). It starts out as `plain`, whatever the traits."""

    def __init__(self, plain: Network, traits: int) -> None:
        super().__init__()
        self.plain = plain
        self.effects = torch.nn.Parameter(torch.zeros(traits, *plain.steady_weights().shape[2:]))

    def check(self, states: States) -> None:
        self.plain.check(states)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        return self.plain.encode(states, picks)

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        return self.plain.expand(picked)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        *seen, traits = inputs
        return self.plain(*seen, shift=self._shift(traits))

    def fixed(self, traits: np.ndarray) -> Network:
        """The ordinary network that plays as this one does for a player with these traits."""
        network = copy.deepcopy(self.plain)
        with torch.no_grad():
            network.steady_weights().add_(self._shift(self.effects.new_tensor(traits)))
        return network

    def _shift(self, traits: torch.Tensor) -> torch.Tensor:
        return torch.tensordot(traits, self.effects, dims=1)
