"""Play with a network that has no compiled form."""

from pathlib import Path

import numpy as np
import torch

from levelcast.games.interface import Game
from levelcast.games.positions import Positions
from levelcast.networks.build import build_network
from levelcast.networks.module import torch_threads
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import moves_of, pack
from levelcast.networks.stored import read_weights


class TorchPolicy:
    def __init__(self, game: Game, params: ArchitectureParams, folder: Path) -> None:
        self._game, self._network = game, build_network(game, params, seed=0).eval()
        weights = read_weights(folder, {n: w.shape for n, w in self._network.weights().items()})
        self._network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})

    def logits(self, positions: Positions) -> np.ndarray:
        states = pack(self._game, positions)
        self._network.check(states)
        live = np.flatnonzero(positions.moves.counts)
        if not len(live):
            return np.zeros(0, np.float32)
        inputs, classes = self._network.encode(states, live)
        with torch_threads(1), torch.inference_mode():  # sums vary with the number of threads
            scores = self._network(*map(torch.from_numpy, inputs)).numpy()
        return scores[moves_of(states, live)[0], classes]
