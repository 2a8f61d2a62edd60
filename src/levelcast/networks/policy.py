"""A stored network as a player of a game. None needs torch to play."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from levelcast.core.documents import validate
from levelcast.core.files import atomic
from levelcast.games.capabilities import MoveCells
from levelcast.games.interface import Game, Positions
from levelcast.networks import fast
from levelcast.networks.numpy_play import NumpyDengPolicy, NumpyEdgePolicy, NumpyEisenPolicy
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.stored import read_architecture, read_weights, write_network


class Policy(Protocol):
    def logits(self, positions: Positions) -> np.ndarray:
        """float32 (m,): a softmax over one state's moves gives the chance of each."""


@runtime_checkable
class JointPolicy(Policy, Protocol):
    def joint_logits(self, parts: Sequence[Positions]) -> list[np.ndarray]:
        """The `logits` of each part, from one call of the network. Their levels may differ."""


_WITHOUT_TORCH: dict[str, Callable[[Game, ArchitectureParams, Path], Policy]] = {
    "edge": NumpyEdgePolicy,
    "eisen": NumpyEisenPolicy,
    "deng": NumpyDengPolicy,
}


def load_policy(folder: Path, game: Game, device: str = "cpu") -> Policy:
    """`device` is for torch: the fast network is compiled for the CPU."""
    params = read_architecture(folder, game)
    if params.architecture == "fast":
        return fast.FastPolicy(game, params, read_weights(folder, fast.weight_shapes(game, params)))
    if find_spec("torch") is None:  # a designer's install
        return _WITHOUT_TORCH[params.architecture](game, params, folder)
    from levelcast.networks.torch_policy import TorchPolicy

    return TorchPolicy(game, params, folder, device)


def unmet_need(game: Game, architecture: str) -> str | None:
    """Why the architecture cannot learn this game, as far as that shows without a level."""
    if architecture != "fast" and not isinstance(game, MoveCells):
        user = f"the {architecture} architecture"
        return f"{user} needs the MoveCells capability, which {game.name} lacks"
    return None


def save_untrained(game: Game, architecture: str, folder: Path, seed: int = 0) -> None:
    """A network with random weights, which costs as much to play as a trained one."""
    from levelcast.networks.torch_policy import build_network

    params = validate(ArchitectureParams, {"architecture": architecture})
    with atomic(folder) as draft:
        write_network(draft, game, params, build_network(game, params, seed).weights())
