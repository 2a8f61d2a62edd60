"""A new torch network of either architecture."""

import torch

from levelcast.core.seeds import stable_hash
from levelcast.games.capabilities import MoveCells, require
from levelcast.games.interface import Game
from levelcast.networks.eisen import EisenNetwork
from levelcast.networks.fast_module import FastNetwork
from levelcast.networks.module import Network
from levelcast.networks.params import ArchitectureParams


def build_network(game: Game, params: ArchitectureParams, seed: int) -> Network:
    if params.architecture == "eisen":
        require(game, MoveCells, "the eisen architecture")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(stable_hash(seed, "weights"))
        return EisenNetwork(game) if params.architecture == "eisen" else FastNetwork(game, params)
