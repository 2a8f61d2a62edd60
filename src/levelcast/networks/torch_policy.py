"""Building a torch network, and playing with it on the CPU or on a GPU."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash
from levelcast.games.capabilities import MoveCells, require
from levelcast.games.interface import Game, Positions
from levelcast.networks.convolutional import DengNetwork, EdgeNetwork, EisenNetwork
from levelcast.networks.fast_module import FastNetwork
from levelcast.networks.module import Network, pick, to_device, torch_threads
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import States, join, moves_of, pack
from levelcast.networks.stored import read_weights

# A new torch network of any architecture.


_NETWORKS: dict[str, Callable[[Game, ArchitectureParams], Network]] = {
    "fast": FastNetwork,
    "eisen": EisenNetwork,
    "edge": EdgeNetwork,
    "deng": DengNetwork,
}


def build_network(game: Game, params: ArchitectureParams, seed: int) -> Network:
    if params.architecture != "fast":
        require(game, MoveCells, f"the {params.architecture} architecture")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(stable_hash(seed, "weights"))
        return _NETWORKS[params.architecture](game, params)


# Play with a network that has no compiled form, on the CPU or on a GPU.


class TorchPolicy:
    def __init__(
        self, game: Game, params: ArchitectureParams, folder: Path, device: str = "cpu"
    ) -> None:
        if device != "cpu" and not torch.cuda.is_available():
            raise LevelcastError(
                "torch finds no GPU",
                place="simulation.device",
                remedy="Set it to cpu, or install a torch that is built for this machine's GPU",
            )
        self._game, self._network = game, build_network(game, params, seed=0).eval()
        weights = read_weights(folder, {n: w.shape for n, w in self._network.weights().items()})
        self._network.load_state_dict({name: torch.tensor(w) for name, w in weights.items()})
        self._device = torch.device(device)
        self._network.to(self._device)

    def logits(self, positions: Positions) -> np.ndarray:
        return self._logits(pack(self._game, positions), compact=self._device.type != "cpu")

    def joint_logits(self, parts: Sequence[Positions]) -> list[np.ndarray]:
        logits = self._logits(join([pack(self._game, part) for part in parts]), compact=True)
        return np.split(logits, np.cumsum([len(part.moves.codes) for part in parts])[:-1])

    def _logits(self, states: States, *, compact: bool) -> np.ndarray:
        """With `compact`, the boards go to the device as they are, and become planes there."""
        self._network.check(states)
        live = np.flatnonzero(np.diff(states.move_offsets))
        if not len(live):
            return np.zeros(0, np.float32)
        with torch_threads(1), torch.inference_mode():  # sums vary with the number of threads
            if compact:
                picks = torch.tensor(live, device=self._device)
                picked = pick(to_device(states, self._device), picks)
                planes, columns = self._network.expand(picked)
                return self._network(*planes)[picked.owners, columns].cpu().numpy()
            inputs, classes = self._network.encode(states, live)
            scores = self._network(*map(torch.from_numpy, inputs)).numpy()
        return scores[moves_of(states, live)[0], classes]
