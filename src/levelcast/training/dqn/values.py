"""A network's scores, read as the values of legal moves."""

import numpy as np
import torch

from levelcast.networks.module import Network, by_state
from levelcast.networks.states import States, moves_of


def legal_values(network: Network, states: States, picks: np.ndarray) -> torch.Tensor:
    """(n, most moves): each picked state's legal moves in order, then minus infinity.

    So a move that is not legal is never played, and never the best in a target.
    """
    inputs, classes = network.encode(states, picks)
    scores = network(*map(torch.from_numpy, inputs))
    owners, places, columns = map(torch.from_numpy, (*moves_of(states, picks), classes))
    return by_state(scores[owners, columns], owners, places, len(picks))
