"""Stored networks side by side: whose moves they predict, and where they disagree."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.distance import pdist, squareform

from levelcast.core.seeds import generator
from levelcast.games.positions import Positions
from levelcast.networks.policy import Policy
from levelcast.telemetry.selection import select_positions
from levelcast.training.accuracy import hits, summarise

Levels = Iterable[tuple[Positions, np.ndarray]]


def accuracy_of(policy: Policy, levels: Levels) -> dict[str, float]:
    """In the form of a part of accuracy.json. There must be a move to measure on."""
    every = [
        hits(policy.logits(states), states.moves.owners, states.moves.offsets[:-1] + chosen)
        for states, chosen in levels
    ]
    return summarise(np.hstack(every))


def some_states(levels: Levels, most: int, seed: int) -> list[Positions]:
    """A sample of all the levels' states, level by level."""
    every = [positions for positions, _ in levels]
    sizes = [len(positions.moves.counts) for positions in every]
    kept = generator(seed, "states").permutation(sum(sizes)) < most
    return [
        select_positions(positions, np.flatnonzero(own))
        for positions, own in zip(every, np.split(kept, np.cumsum(sizes)[:-1]), strict=True)
        if own.any()
    ]


def disagreement(policies: Iterable[Policy], states: Sequence[Positions]) -> np.ndarray:
    """The Hamming distances: for each pair, the share of states whose likeliest moves differ."""
    moves = [np.concatenate([_likeliest(policy, each) for each in states]) for policy in policies]
    return squareform(pdist(np.array(moves), "hamming"))


def _likeliest(policy: Policy, positions: Positions) -> np.ndarray:
    moves = positions.moves
    return np.lexsort((-policy.logits(positions), moves.owners))[moves.offsets[:-1]]
