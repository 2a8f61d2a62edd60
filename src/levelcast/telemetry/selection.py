"""Picking states out of `Positions`, and joining those of one level."""

import numpy as np

from levelcast.games.interface import Moves, Observation
from levelcast.games.positions import Positions


def select_positions(positions: Positions, states: np.ndarray) -> Positions:
    """`states` are indices in rising order."""
    seen, moves = positions.observation, positions.moves
    kept = np.isin(moves.owners, states)
    return Positions(
        Observation(
            {name: values[states] for name, values in seen.layers.items()},
            {name: values[states] for name, values in seen.counters.items()},
        ),
        Moves(moves.codes[kept], _offsets(moves.counts[states])),
        None if positions.cells is None else positions.cells[kept],
        positions.features[kept],
    )


def join_positions(parts: list[Positions]) -> Positions:
    sizes = [len(part.moves.counts) for part in parts]
    cells = [part.cells for part in parts if part.cells is not None]
    return Positions(
        Observation(
            _join_named([part.observation.layers for part in parts], sizes),
            _join_named([part.observation.counters for part in parts], sizes),
        ),
        Moves(
            np.concatenate([part.moves.codes for part in parts]),
            _offsets(np.concatenate([part.moves.counts for part in parts])),
        ),
        np.concatenate(cells) if cells else None,
        np.concatenate([part.features for part in parts]),
    )


def _offsets(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _join_named(parts: list[dict[str, np.ndarray]], sizes: list[int]) -> dict[str, np.ndarray]:
    """A name that a part lacks stands for zeros."""
    samples = {name: values for part in parts for name, values in part.items()}
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.zeros((size, *like.shape[1:]), like.dtype)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
        for name, like in samples.items()
    }
