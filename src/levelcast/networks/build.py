"""A new torch network of any architecture."""

from collections.abc import Callable

import torch

from levelcast.core.seeds import stable_hash
from levelcast.games.capabilities import MoveCells, require
from levelcast.games.interface import Game
from levelcast.networks.deng import DengNetwork
from levelcast.networks.edge import EdgeNetwork
from levelcast.networks.eisen import EisenNetwork
from levelcast.networks.fast_module import FastNetwork
from levelcast.networks.module import Network
from levelcast.networks.params import ArchitectureParams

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
