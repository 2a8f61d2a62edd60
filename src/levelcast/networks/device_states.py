"""Compact states as tensors, which stay on a GPU and are expanded there a batch at a time."""

from typing import NamedTuple

import torch

from levelcast.networks.states import States
from levelcast.networks.vocabulary import DOWN, LEFT, RIGHT, UP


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
