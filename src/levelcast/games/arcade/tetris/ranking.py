"""Lora's heuristic, which judges a board by its empty rows less its holes."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.arcade.tetris.board import ROWS, height, holes, place, placements
from levelcast.games.arcade.tetris.pieces import PIECES, SIZE

NO_ROOM = -1000
"""The merit of a piece that fits nowhere: below that of any board."""


@helper
def merit(board: np.ndarray) -> int:
    return ROWS - height(board) - holes(board)


@helper
def depth(piece: int, placement: np.ndarray) -> int:
    """How far down the middle of a placed piece is, in half rows."""
    return 2 * placement[1] + SIZE[piece, placement[0], 0]


@helper
def place_greedily(board: np.ndarray, piece: int, result: np.ndarray) -> tuple[int, int, int, int]:
    """Take the placement of most merit, and of those the lowest.

    Gives its merit, lines, rotation and row.
    """
    options = placements(board, piece)
    if not len(options):
        for row in range(ROWS):
            result[row] = board[row]
        return NO_ROOM, 0, 0, 0
    best, best_rank = 0, (NO_ROOM, 0)
    for index, option in enumerate(options):
        place(board, piece, option, result)
        rank = (merit(result), depth(piece, option))
        if rank > best_rank:
            best, best_rank = index, rank
    lines = place(board, piece, options[best], result)
    return best_rank[0], lines, options[best, 0], options[best, 1]


@entry_point
def piece_merits(board: np.ndarray, falling: int, look_ahead: bool) -> np.ndarray:
    """The merit of each type of piece, at its best placement.

    The piece being chosen lands only after the one that is falling. With `look_ahead`, that one
    is placed greedily first.
    """
    judged, scratch = board.copy(), board.copy()
    if look_ahead:
        place_greedily(board, falling, judged)
    merits = np.empty(PIECES, np.int64)
    for piece in range(PIECES):
        merits[piece] = place_greedily(judged, piece, scratch)[0]
    return merits
