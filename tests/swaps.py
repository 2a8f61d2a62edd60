"""Random boards of a swapping game that has no rules, and a player whose taste is known."""

import numpy as np

from levelcast.games.capabilities import MoveFeature
from levelcast.games.interface import Counter, Layer, Moves, Observation, Positions


class Swaps:
    name = "swaps"
    layers = (
        Layer("colour", 7, interchangeable=True),
        Layer("jelly", 3),
        Layer("frosting", 6),
        Layer("special", 5),
    )
    counters = (Counter("moves_left"), Counter("jelly", is_goal=True), Counter("red", is_goal=True))
    move_features = (MoveFeature("matched", 4),)

    def move_cells(self, batch, moves):
        raise AssertionError("tests make their positions themselves")

    describe_moves = move_cells


def random_positions(seed, states=20, shape=(9, 9), moves=(0, 13), density=0.3, lacking=()):
    """Each state has `range(*moves)` different swaps, each given from either of its cells."""
    random = np.random.default_rng(seed)
    size = (states, *shape)
    layers = {
        layer.name: random.integers(1, layer.size, size, np.uint8)
        * (random.random(size) < (0.9 if layer.interchangeable else density))
        for layer in Swaps.layers
        if layer.name not in lacking
    }
    counters = {
        "moves_left": random.integers(1, 40, states, np.int32),
        "jelly": random.integers(0, 3, states, np.int32),
    }
    edges = [(r, c, r, c + 1) for r in range(shape[0]) for c in range(shape[1] - 1)]
    edges += [(r, c, r + 1, c) for r in range(shape[0] - 1) for c in range(shape[1])]
    counts = random.integers(*moves, states)
    codes = np.concatenate([random.choice(len(edges), count, replace=False) for count in counts])
    cells = np.array(edges, np.uint8)[codes]
    cells = np.where(random.random((len(codes), 1)) < 0.5, cells, np.roll(cells, 2, axis=1))
    return Positions(
        Observation(layers, counters),
        Moves(codes.astype(np.int32), np.cumsum([0, *counts])),
        cells,
        random.integers(0, 4, (len(codes), 1), np.uint8),
    )


def jelly_lover(positions):
    """Plays the first of the moves that start on the most jelly."""
    moves, (rows, columns) = positions.moves, positions.cells.T[:2]
    jelly = positions.observation.layers["jelly"][moves.owners, rows, columns]
    return np.array([own.argmax() for own in np.split(jelly, moves.offsets[1:-1])])
