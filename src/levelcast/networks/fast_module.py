"""The `fast` and `mlp` networks in torch, for training. `fast` plays with the same weights."""

from typing import Any

import numpy as np
import torch
from numpy import uint64 as at
from torch.nn import Parameter, functional

from levelcast.core.compiled import entry_point, helper, never_inline, never_unroll
from levelcast.games.interface import Game
from levelcast.networks import fast
from levelcast.networks.boards import Workspace, Workspaces, labels_of, lay_out_board
from levelcast.networks.fast import weight_shapes
from levelcast.networks.module import Network, by_state
from levelcast.networks.params import LANES, ArchitectureParams
from levelcast.networks.states import DIRECTIONS, States, moves_of
from levelcast.networks.tokens import (
    CODES,
    SIDE,
    Vocabulary,
    build_vocabulary,
    feature_token,
    locate,
    write_state_tokens,
)

TABLE_SCALE = 0.02  # small, so that a token which training never meets changes little
_FIRST_SCALE = 0.08


class FastNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.vocab = build_vocabulary(game, params.reach)
        self._workspaces = Workspaces(self.vocab)
        shapes = weight_shapes(game, params)
        self.state_table = Parameter(torch.randn(shapes["state_table"]) * TABLE_SCALE)
        self.move_table = Parameter(torch.randn(shapes["move_table"]) * TABLE_SCALE)
        self.dense = Parameter(torch.randn(shapes["dense"]) * (2 / params.width) ** 0.5)
        self.dense_bias = Parameter(torch.zeros(shapes["dense_bias"]))
        self.head = Parameter(torch.randn(shapes["head"]) * params.hidden**-0.5)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        owners, places = moves_of(states, picks)
        with self._workspaces.lend(states.shapes[picks]) as space:
            return [*tokenise(self.vocab, states, picks, space), owners, places], places

    def shared_rows(self) -> torch.Tensor:
        """The tokens of a move's code, or of its first cell's column in each direction."""
        if not self.vocab.has_cells:
            return self.move_table[None, :CODES]
        return self.move_table[: DIRECTIONS * 3 * SIDE].unflatten(0, (DIRECTIONS, 3, SIDE))[:, 2]

    def last_weights(self) -> list[torch.Tensor]:
        return [self.head]

    def forward(self, *inputs: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        state_tokens, state_offsets, move_tokens, move_offsets, owners, places = inputs
        shared = _sum_rows(self.state_table, state_tokens, state_offsets)
        if shift is not None:
            shared = shared + shift
        own = _sum_rows(self.move_table, move_tokens, move_offsets)
        first_layer = torch.relu(own + shared.index_select(0, owners))
        logits = torch.relu(torch.addmm(self.dense_bias, first_layer, self.dense)) @ self.head[0]
        return by_state(logits, owners, places, len(shared))


class MlpNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        shapes = weight_shapes(game, params)
        self.first = Parameter(torch.randn(shapes["first"]) * _FIRST_SCALE)
        self.first_bias = Parameter(torch.zeros(shapes["first_bias"]))
        self.dense = Parameter(torch.randn(shapes["dense"]) * (2 / params.width) ** 0.5)
        self.dense_bias = Parameter(torch.zeros(shapes["dense_bias"]))
        self.head = Parameter(torch.randn(shapes["head"]) * params.hidden**-0.5)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        owners, places = moves_of(states, picks)
        rows = states.move_offsets[picks][owners] + places
        return [states.features.take(rows, axis=0), picks, owners, places], places

    def shared_rows(self) -> torch.Tensor:
        return self.first_bias[None]

    def last_weights(self) -> list[torch.Tensor]:
        return [self.head]

    def forward(self, *inputs: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        features, picks, owners, places = inputs
        sums = torch.addmm(self.first_bias, as_inputs(features), self.first)
        first_layer = torch.relu_(sums if shift is None else sums + shift[owners])
        logits = torch.relu_(torch.addmm(self.dense_bias, first_layer, self.dense)) @ self.head[0]
        return by_state(logits, owners, places, len(picks))


def as_inputs(features: torch.Tensor) -> torch.Tensor:
    """As `fast.INPUT_OF`."""
    return features.float().add_(1).log_()  # several times as fast as `log1p`


def _sum_rows(table: torch.Tensor, tokens: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    return (_SumRowsOnCpu.apply if table.is_cpu else _embedding_bag)(table, tokens, offsets)


def _embedding_bag(table: torch.Tensor, tokens: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    return functional.embedding_bag(tokens, table, ends, mode="sum", include_last_offset=True)


class _SumRowsOnCpu(torch.autograd.Function):
    """`embedding_bag`, whose own gradient sorts the tokens and would take most of a step."""

    @staticmethod
    def forward(
        context: Any, table: torch.Tensor, tokens: torch.Tensor, offsets: torch.Tensor
    ) -> torch.Tensor:
        context.save_for_backward(table, tokens, offsets)
        return _embedding_bag(table.detach(), tokens, offsets)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        table, tokens, offsets = context.saved_tensors
        of_table = torch.zeros_like(table)
        bags = gradients[0].contiguous().numpy()
        _scatter_add(bags, tokens.numpy(), offsets.numpy(), of_table.numpy())
        return of_table, None, None


def tokenise(
    vocab: Vocabulary, states: States, picks: np.ndarray, space: Workspace
) -> list[np.ndarray]:
    """The picked states' tokens and offsets (n + 1,), then their moves' and offsets (m + 1,)."""
    moves = int((states.move_offsets[picks + 1] - states.move_offsets[picks]).sum())
    window = len(space.steps) // DIRECTIONS * len(vocab.layer_sizes)
    per_move = 3 + len(vocab.feature_sizes) + window + 2  # two are written but not kept
    sizes = len(picks) * len(space.state_tokens), len(picks) + 1, moves * per_move, moves + 1
    arrays = [np.empty(size, np.int32) for size in sizes]
    _tokenise(vocab, states, picks, space, *arrays)
    return [arrays[0][: arrays[1][-1]], arrays[1], arrays[2][: arrays[3][-1]], arrays[3]]


@entry_point
def _tokenise(
    vocab: Vocabulary,
    states: States,
    picks: np.ndarray,
    space: Workspace,
    state_tokens: np.ndarray,
    state_offsets: np.ndarray,
    tokens: np.ndarray,
    move_offsets: np.ndarray,
) -> None:
    state_offsets[0] = move_offsets[0] = done = count = 0
    for index, state in enumerate(picks):
        used = state_offsets[index]
        shared = write_state_tokens(vocab, states, state, state_tokens[used:])
        state_offsets[index + 1] = used + shared
        if len(space.steps):
            lay_out_board(vocab, states, state, space)
        rows, columns = states.shapes[state, 0], states.shapes[state, 1]
        for move in range(states.move_offsets[state], states.move_offsets[state + 1]):
            for feature in range(len(vocab.feature_sizes)):
                tokens[at(count)] = feature_token(vocab, states, at(move), feature)
                count += 1
            if vocab.has_cells:
                own, direction, first, second = locate(vocab, states, at(move), rows, columns)
                tokens[at(count)], tokens[at(count + 1)], tokens[at(count + 2)] = own
                count = _write_window(vocab, space, direction, first, second, tokens, count + 3)
            else:
                tokens[at(count)] = states.codes[move] % CODES
                count += 1
            done += 1
            move_offsets[done] = count


@helper
def _write_window(
    vocab: Vocabulary,
    space: Workspace,
    direction: int,
    first: int,
    second: int,
    tokens: np.ndarray,
    count: int,
) -> int:
    """A token is written and only then kept or not, since no processor could predict a branch."""
    never_inline()
    never_unroll()
    places = len(space.steps) // DIRECTIONS
    start, steps, span = direction * places, space.steps, vocab.cell_tokens
    for plane in range(len(space.kinds)):
        for place in range(start, start + places):
            kind = space.kinds[at(plane), at(first + steps[at(place)])]
            base, held = vocab.window_start + place * span, space.kind_counts[kind]
            tokens[at(count)] = base + space.kind_tokens[kind, 0]
            tokens[at(count + 1)] = base + space.kind_tokens[kind, 1]
            if held > 2:
                for depth in range(2, held):
                    tokens[at(count + depth)] = base + space.kind_tokens[kind, at(depth)]
            count += held
    for layer in range(len(space.labels) if places else 0):
        one, other = labels_of(space, layer, first, second)
        base = vocab.window_start + space.label_starts[layer]
        for place in range(start, start + places):
            label = space.labels[at(layer), at(first + steps[at(place)])]
            tokens[at(count)] = base + place * span + (label != one)
            count += (label != 0) & ((label == one) | (label == other))
    return count


@entry_point
def _scatter_add(
    bags: np.ndarray, tokens: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> None:
    """Add each row of `bags` to the rows of `table` that its tokens name."""
    for bag in range(len(bags)):
        for lane in range(0, table.shape[1], LANES):
            share = fast.load(bags, bag, lane)
            for index in range(offsets[bag], offsets[bag + 1]):
                token = tokens[at(index)]
                fast.store(table, token, lane, fast.add(fast.load(table, token, lane), share))
