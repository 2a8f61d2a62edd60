"""The fast network's tokens, made on the device. `tokens` is the original, and gives the same
tokens in the same order.

Each state or move first gets a row with a slot for every token that it could have.
"""

import torch
from torch.nn import functional

from levelcast.networks.device_states import Picked, directions, lengths
from levelcast.networks.vocabulary import BUCKETS, CODES, DIRECTIONS, OFF_BOARD, SIDE, Vocabulary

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
