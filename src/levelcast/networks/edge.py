"""A colour-blind CNN over the whole board, which reads each move's logit from its two cells."""

import numpy as np
import torch
from torch import nn

from levelcast.games.interface import Game
from levelcast.networks import device_planes
from levelcast.networks.device_states import Picked
from levelcast.networks.edge_inputs import (
    board_planes,
    directions,
    plane_count,
    trait_sizes,
    trait_tokens,
)
from levelcast.networks.layers import GAINS, as_maps, convolution, linear
from levelcast.networks.module import Network, by_state
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import States, moves_of
from levelcast.networks.vocabulary import DIRECTIONS, schema_of

_TABLE_SCALE = 0.02  # small, so that an input which training never meets changes little


class EdgeNetwork(Network):
    def __init__(self, game: Game, params: ArchitectureParams) -> None:
        super().__init__()
        self.game, filters, gain = schema_of(game), params.filters, GAINS["relu"]
        inputs = [plane_count(game)] + [filters] * (params.depth - 1)
        self.body = nn.ModuleList(convolution(count, filters, gain) for count in inputs)
        self.pair = linear(2 * filters, DIRECTIONS * filters, gain)
        self.traits = nn.Parameter(torch.randn(sum(trait_sizes(game)), filters) * _TABLE_SCALE)
        self.counters = nn.Parameter(torch.randn(len(game.counters), filters) * _TABLE_SCALE)
        self.head = nn.Linear(filters, 1, bias=False)

    def encode(self, states: States, picks: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        planes = board_planes(self.game, states, picks)
        owners, classes = moves_of(states, picks)
        moves = states.move_offsets[picks][owners] + classes
        cells = states.cells[moves].astype(np.int64)
        _, rows, columns, _ = planes.shape
        ends = (owners[:, None] * rows + cells[:, ::2]) * columns + cells[:, 1::2]
        traits = trait_tokens(self.game, cells, states.features[moves])
        counters = np.log1p(states.counters[picks]).astype(np.float32)
        return [planes, counters, ends, directions(cells), traits, owners, classes], classes

    def expand(self, picked: Picked) -> tuple[list[torch.Tensor], torch.Tensor]:
        return device_planes.edge_inputs(self.game, picked), picked.places

    def steady_weights(self) -> torch.Tensor:
        """The tokens of a move's length."""
        return self.traits[None, : trait_sizes(self.game)[0]]

    def last_weights(self) -> list[torch.Tensor]:
        return [self.head.weight]

    def forward(self, *inputs: torch.Tensor, shift: torch.Tensor | None = None) -> torch.Tensor:
        planes, counters, ends, ways, traits, owners, classes = inputs
        maps = as_maps(planes)
        on_board, is_padded = maps[:, :1], not planes[..., 0].all()
        for layer in self.body:
            maps = torch.relu_(layer(maps))
            if is_padded:  # so that a small board scores the same beside a larger one
                maps = maps * on_board
        cells = maps.permute(0, 2, 3, 1).flatten(0, 2)
        pairs = nn.functional.embedding(ends, cells).flatten(1)
        each_way = self.pair(pairs).unflatten(1, (DIRECTIONS, -1))
        hidden = (
            each_way.take_along_dim(ways[:, None, None], dim=1)[:, 0]
            + nn.functional.embedding(traits, self.traits).sum(dim=1)
            + (counters @ self.counters).index_select(0, owners)
        )
        if shift is not None:
            hidden = hidden + shift.index_select(0, owners)
        return by_state(self.head(torch.relu(hidden))[:, 0], owners, classes, len(planes))
