"""The fast network in torch, for training. `fast` plays with the same weights."""

from typing import Any

import numpy as np
import torch
from torch.nn import Parameter, functional

from levelcast.games.interface import Game
from levelcast.networks import device_tokens
from levelcast.networks.bags import spread, tokenise
from levelcast.networks.device_states import Picked
from levelcast.networks.fast import weight_shapes
from levelcast.networks.module import Network, by_state
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import States, moves_of
from levelcast.networks.vocabulary import CODES, DIRECTIONS, SIDE, build_vocabulary

_TOKEN_SCALE = 0.02  # small, so that a token which training never meets changes little


class FastNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.words = build_vocabulary(game, params.reach)
        shapes = weight_shapes(game, params)
        self.state_table = Parameter(torch.randn(shapes["state_table"]) * _TOKEN_SCALE)
        self.move_table = Parameter(torch.randn(shapes["move_table"]) * _TOKEN_SCALE)
        self.dense = Parameter(torch.randn(shapes["dense"]) * (2 / params.width) ** 0.5)
        self.dense_bias = Parameter(torch.zeros(shapes["dense_bias"]))
        self.head = Parameter(torch.randn(shapes["head"]) * params.hidden**-0.5)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        owners, classes = moves_of(states, picks)
        return [*tokenise(self.words, states, picks), owners, classes], classes

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        tokens = device_tokens.tokenise(self.words, picked)
        return [*tokens, picked.owners, picked.places], picked.places

    def steady_weights(self) -> torch.Tensor:
        """The tokens of a move's code, or of its first cell's column in each direction."""
        if not self.words.has_cells:
            return self.move_table[None, :CODES]
        return self.move_table[: DIRECTIONS * 3 * SIDE].unflatten(0, (DIRECTIONS, 3, SIDE))[:, 2]

    def last_weights(self) -> list[torch.Tensor]:
        return [self.head]

    def forward(self, *inputs: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        state_tokens, state_offsets, move_tokens, move_offsets, owners, classes = inputs
        shared = _sum_rows(self.state_table, state_tokens, state_offsets)
        if shift is not None:
            shared = shared + shift
        own = _sum_rows(self.move_table, move_tokens, move_offsets)
        first_layer = torch.relu(own + shared.index_select(0, owners))
        logits = torch.relu(torch.addmm(self.dense_bias, first_layer, self.dense)) @ self.head[0]
        return by_state(logits, owners, classes, len(shared))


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
        spread(gradients[0].contiguous().numpy(), tokens.numpy(), offsets.numpy(), of_table.numpy())
        return of_table, None, None
