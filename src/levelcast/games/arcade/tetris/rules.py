"""What one tick does: keys, gravity, locking and scoring."""

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.arcade.tetris.board import (
    COLUMNS,
    FULL,
    ROWS,
    fits,
    height,
    holes,
    landing_row,
    place,
    roughness,
)
from levelcast.games.arcade.tetris.pieces import CELLS, CORNER, NAMES, ROW_BITS, SIZE
from levelcast.games.arcade.tetris.ranking import merit, place_greedily
from levelcast.games.arcade.tetris.state import TOP_ROWS, Key, State, Whole

TICKS_PER_SECOND = 60
LINES_PER_LEVEL = 10
TICKS_PER_ROW = np.array([48, 38, 30, 23, 18, 14, 11, 8, 6, 5, 4, 3, 3, 2, 2, 1])  # by level
SOFT_DROP_TICKS = 2
LONGEST_REST = 24
FIRST_REPEAT, LATER_REPEATS = 10, 3

LINE_POINTS = np.array([0, 100, 300, 500, 800])  # times the level
SOFT_DROP_POINTS, HARD_DROP_POINTS = 1, 2  # a row
TICKS_PER_MERIT = 20  # enough that dropping pieces at once, anywhere, counts as slow

KICKS = np.array([0, -1, 1, -2, 2])  # columns; only the long piece tries the last two
_LONG = NAMES.index("I")


@helper
def level(lines: int) -> int:
    return 1 + lines // LINES_PER_LEVEL


@helper
def _fits_moved(game: State, down: Whole, right: Whole) -> bool:
    row, column = game["row"] + down, game["column"] + right
    return fits(game["board"], game["piece"], game["rotation"], row, column)


@helper
def _rotate(game: State, turns: int) -> None:
    piece, old = game["piece"], game["rotation"]
    new = (old + turns) % 4
    row = game["row"] + CORNER[piece, new, 0] - CORNER[piece, old, 0]
    column = game["column"] + CORNER[piece, new, 1] - CORNER[piece, old, 1]
    for kick in KICKS[: 5 if piece == _LONG else 3]:
        if fits(game["board"], piece, new, row, column + kick):
            game["rotation"], game["row"], game["column"] = new, row, column + kick
            return


@helper
def _shift(game: State, keys: int, pressed: int) -> None:
    """An arrow moves the piece when it goes down, and again and again while it is held."""
    arrows = Key.LEFT.value | Key.RIGHT.value
    acting = pressed & arrows or keys & arrows
    if acting != Key.LEFT and acting != Key.RIGHT:
        return
    game["shift_in"] -= 1
    if pressed & arrows or game["shift_in"] <= 0:
        game["shift_in"] = FIRST_REPEAT if pressed & arrows else LATER_REPEATS
        right = 1 if acting == Key.RIGHT else -1
        if _fits_moved(game, np.int64(0), right):
            game["column"] += right


@helper
def _fall(game: State, soft: bool) -> bool:
    """Apply gravity, and say whether the piece has rested long enough to lock."""
    pace = TICKS_PER_ROW[min(level(game["lines"]), len(TICKS_PER_ROW)) - 1]
    if not _fits_moved(game, np.int64(1), np.int64(0)):
        game["rested"] += 1
        return game["rested"] >= min(pace, LONGEST_REST)
    game["hung"] += 1
    if game["hung"] >= (min(pace, SOFT_DROP_TICKS) if soft else pace):
        game["row"] += 1
        game["hung"] = 0
        game["drop_points"] += SOFT_DROP_POINTS * soft
    return False


@helper
def _paint(game: State) -> None:
    """Do to the colours what locking is about to do to the board."""
    colours, piece, rotation = game["colours"], game["piece"], game["rotation"]
    for cell in CELLS[piece, rotation]:
        colours[game["row"] + cell[0], game["column"] + cell[1]] = piece + 1
    for down in range(SIZE[piece, rotation, 0]):
        row = game["row"] + down
        if game["board"][row] | ROW_BITS[piece, rotation, down] << game["column"] == FULL:
            for moved in range(row, -1, -1):
                for column in range(COLUMNS):
                    colours[moved, column] = colours[moved - 1, column] if moved else 0


@helper
def _lock(game: State) -> None:
    """Add the piece to the stack, score it, and describe it in `step`."""
    _paint(game)
    board, before, step = game["board"], game["board"].copy(), game["step"]
    best_merit, best_lines, best_rotation, best_row = place_greedily(before, game["piece"], board)
    placement = np.array([game["rotation"], game["row"], game["column"]])
    lines = place(before, game["piece"], placement, board)

    step["level"] = level(game["lines"])
    step["points"] = LINE_POINTS[lines] * step["level"] + game["drop_points"]
    best_drop = max(best_row - CORNER[game["piece"], best_rotation, 0], 0)
    step["best_points"] = LINE_POINTS[best_lines] * step["level"] + HARD_DROP_POINTS * best_drop
    game["score"] += step["points"]
    game["lines"] += lines

    step["piece"], step["next_piece"] = game["piece"], game["next_piece"]
    step["rotation"], step["row"], step["column"] = game["rotation"], game["row"], game["column"]
    step["score"], step["lines"], step["height"] = game["score"], game["lines"], height(board)
    step["ticks"], step["presses"] = game["ticks"], game["presses"]
    step["first_key"], step["last_key"] = game["first_key"], game["last_key"]
    step["merit_lost"] = max(best_merit - merit(board), 0)
    step["net_first_key"] = game["first_key"] + TICKS_PER_MERIT * step["merit_lost"]
    step["net_last_key"] = game["last_key"] + TICKS_PER_MERIT * step["merit_lost"]
    step["holes_made"] = holes(board) - holes(before)
    step["roughness_made"] = roughness(board) - roughness(before)
    step["rows_too_high"] = best_row - game["row"]
    top = min(ROWS - height(before), ROWS - TOP_ROWS)
    for row in range(TOP_ROWS):
        for column in range(COLUMNS):
            step["top"][row, column] = before[top + row] >> column & 1


@helper
def _spawn(game: State, piece: int) -> None:
    game["piece"], game["rotation"] = piece, 0
    game["row"], game["column"] = CORNER[piece, 0, 0], (COLUMNS - SIZE[piece, 0, 1]) // 2
    game["ticks"] = game["presses"] = game["drop_points"] = game["hung"] = game["rested"] = 0
    game["over"] = not _fits_moved(game, np.int64(0), np.int64(0))


@helper
def _keep_time(game: State, pressed: bool) -> None:
    game["ticks"] += 1
    if not game["presses"]:
        game["first_key"] = game["ticks"]
    if pressed or not game["presses"]:
        game["last_key"] = game["ticks"]
    game["presses"] += pressed


@helper
def ghost_row(game: State) -> int:
    return landing_row(game["board"], game["piece"], game["rotation"], game["row"], game["column"])


@helper
def tick(game: State, keys: Whole) -> bool:
    """True if the piece locked. The next is then falling, and the caller deals the one after it."""
    pressed = keys & ~game["keys"]
    game["keys"] = keys
    _keep_time(game, pressed != 0)
    if pressed & (Key.ROTATE.value | Key.ROTATE_BACK.value):
        _rotate(game, 1 if pressed & Key.ROTATE.value else 3)
    _shift(game, keys, pressed)
    if pressed & Key.HARD_DROP.value:
        row = ghost_row(game)
        game["drop_points"] += HARD_DROP_POINTS * (row - game["row"])
        game["row"] = row
    elif not _fall(game, keys & Key.SOFT_DROP.value != 0):
        return False
    _lock(game)
    _spawn(game, game["next_piece"])
    return True


@entry_point
def start(games: np.ndarray, piece: int) -> None:
    _spawn(games[0], piece)


@entry_point
def press(games: np.ndarray, keys: int) -> bool:
    return tick(games[0], keys)


@entry_point
def outlook(games: np.ndarray) -> tuple[int, int]:
    """The level, and the row where the falling piece would land."""
    return level(games[0]["lines"]), ghost_row(games[0])
