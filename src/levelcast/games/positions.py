"""All that a network may know about a batch, in play and in training alike."""

from dataclasses import dataclass

import numpy as np

from levelcast.games.interface import Batch, Game, Moves, Observation


@dataclass(frozen=True)
class Positions:
    """n states of one level with their m legal moves.

    cells: uint8 (m, 4), or None for a game without `MoveCells`.
    features: uint8 (m, features), with no columns for a game without `MoveFeatures`.
    """

    observation: Observation
    moves: Moves
    cells: np.ndarray | None
    features: np.ndarray


def positions_of(game: Game, batch: Batch, moves: Moves) -> Positions:
    # As `isinstance` would find the capabilities, but that takes longer than a small batch's step.
    cells = game.move_cells(batch, moves) if hasattr(game, "move_cells") else None
    if hasattr(game, "move_features") and hasattr(game, "describe_moves"):
        features = game.describe_moves(batch, moves)
    else:
        features = np.zeros((len(moves.codes), 0), np.uint8)
    return Positions(game.observe(batch), moves, cells, features)
