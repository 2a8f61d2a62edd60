"""The convolutional networks' inputs, made on the device. The NumPy originals are in
`edge_inputs`, `planes` and `deng_inputs`."""

import torch
from torch.nn import functional

from levelcast.networks.deng_inputs import AROUND
from levelcast.networks.device_states import Picked, directions, lengths
from levelcast.networks.edge_inputs import OFFSETS, REACH, trait_sizes
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.planes import SIDE
from levelcast.networks.vocabulary import DIRECTIONS, Schema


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


def swap_numbers(cells: torch.Tensor, side: int = SIDE) -> torch.Tensor:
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
