"""The stack: one set of bits for each row, from the top down."""

import numpy as np

from levelcast.core.compiled import helper
from levelcast.games.arcade.tetris.pieces import ROTATIONS, ROW_BITS, SIZE

ROWS, COLUMNS = 20, 10
FULL = 2**COLUMNS - 1
MOST_PLACEMENTS = 34

BITS_SET = np.array([bits.bit_count() for bits in range(FULL + 1)])


@helper
def fits(board: np.ndarray, piece: int, rotation: int, row: int, column: int) -> bool:
    tall, wide = SIZE[piece, rotation, 0], SIZE[piece, rotation, 1]
    if row < 0 or column < 0 or row + tall > ROWS or column + wide > COLUMNS:
        return False
    overlap = 0
    for down in range(tall):
        overlap |= board[row + down] & (ROW_BITS[piece, rotation, down] << column)
    return overlap == 0


@helper
def landing_row(board: np.ndarray, piece: int, rotation: int, row: int, column: int) -> int:
    while fits(board, piece, rotation, row + 1, column):
        row += 1
    return row


@helper
def placements(board: np.ndarray, piece: int) -> np.ndarray:
    """The rotation, row and column of each place that the piece can fall straight down to."""
    found = np.empty((MOST_PLACEMENTS, 3), np.int64)
    count, start = 0, max(ROWS - height(board) - 4, 0)
    for rotation in range(ROTATIONS[piece]):
        for column in range(COLUMNS):
            if fits(board, piece, rotation, start, column):
                found[count, 0], found[count, 2] = rotation, column
                found[count, 1] = landing_row(board, piece, rotation, start, column)
                count += 1
    return found[:count]


@helper
def place(board: np.ndarray, piece: int, placement: np.ndarray, result: np.ndarray) -> int:
    """Write the board that a placement leaves to `result`, and count the lines that it clears."""
    rotation, top, column = placement[0], placement[1], placement[2]
    lines = 0
    for row in range(ROWS - 1, -1, -1):
        bits = board[row]
        if top <= row < top + 4:
            bits |= ROW_BITS[piece, rotation, row - top] << column
        result[row + lines] = bits
        lines += bits == FULL
    for row in range(lines):
        result[row] = 0
    return lines


@helper
def height(board: np.ndarray) -> int:
    for row in range(ROWS):
        if board[row]:
            return ROWS - row
    return 0


@helper
def holes(board: np.ndarray) -> int:
    """Empty cells with a filled one somewhere above them."""
    count, covered = 0, 0
    for bits in board:
        count += BITS_SET[covered & ~bits]
        covered |= bits
    return count


@helper
def roughness(board: np.ndarray) -> int:
    """The differences in height between neighbouring columns, summed."""
    total, covered = 0, 0
    for bits in board:
        covered |= bits
        total += BITS_SET[(covered ^ covered >> 1) & FULL >> 1]
    return total
