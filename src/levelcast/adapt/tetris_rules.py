"""The rules of Tetris, compiled."""

from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from levelcast.core.compiled import allocating, entry_point, helper

# The seven pieces, as tables that compiled code can read.
#
# A piece turns inside a square box. Its place is the top left corner of its own cells, and a row of
# cells is a set of bits, the leftmost column being the lowest.


_BOXES = {
    "I": (".... #### .... ....", 2),
    "O": ("## ##", 1),
    "T": (".#. ### ...", 4),
    "S": (".## ##. ...", 2),
    "Z": ("##. .## ...", 2),
    "J": ("#.. ### ...", 4),
    "L": ("..# ### ...", 4),
}

NAMES = "".join(_BOXES)
PIECES = len(NAMES)
ROTATIONS = np.array([distinct for _, distinct in _BOXES.values()])
"""How many different shapes each piece has."""


def _cells(drawing: str, clockwise_turns: int) -> np.ndarray:
    box = np.array([[cell == "#" for cell in row] for row in drawing.split()])
    return np.argwhere(np.rot90(box, -clockwise_turns))


_IN_BOX = np.array([[_cells(box, turns) for turns in range(4)] for box, _ in _BOXES.values()])

# Each is indexed by piece and rotation. A pair is a row and a column.
CORNER = _IN_BOX.min(axis=2)  # of the cells, inside the box
CELLS = _IN_BOX - CORNER[:, :, None]
SIZE = CELLS.max(axis=2) + 1
ROW_BITS = np.stack(
    [((CELLS[..., 0] == row) << CELLS[..., 1]).sum(axis=2) for row in range(4)], axis=2
)


# The stack: one set of bits for each row, from the top down.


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


@allocating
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


# Lora's heuristic, which judges a board by its empty rows less its holes.


NO_ROOM = -1000
"""The merit of a piece that fits nowhere: below that of any board."""


@helper
def merit(board: np.ndarray) -> int:
    return ROWS - height(board) - holes(board)


@helper
def depth(piece: int, placement: np.ndarray) -> int:
    """How far down the middle of a placed piece is, in half rows."""
    return 2 * placement[1] + SIZE[piece, placement[0], 0]


@allocating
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


# The strong placer by which moves are judged. Its terms follow four of Dellacherie's six.


@helper
def _strong_value(board: np.ndarray, piece: int, placement: np.ndarray, after: np.ndarray) -> tuple:
    """What the placement is worth in itself, and what the board that it leaves is worth."""
    lines, transitions = place(board, piece, placement, after), 0
    for bits in after:  # between filled and empty cells along a row, the walls being filled
        transitions += BITS_SET[bits ^ (bits >> 1 | 1 << COLUMNS - 1)] + (~bits & 1)
    return depth(piece, placement) / 2 + lines, -4 * holes(after) - transitions / 2


@entry_point
def judge(board: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Plays rows of a trace on `board`, as far as they fit. Gives each one's stake and shortfall.

    A player may or may not plan for the next piece, so the lesser of the two shortfalls counts.
    """
    found, after, scratch = np.zeros((len(steps), 2)), board.copy(), board.copy()
    for number, step in enumerate(steps):
        piece, next_piece, row, column, rotation = step[0], step[1], step[2], step[3], step[4]
        if not fits(board, piece, rotation, row, column):
            return found[:number]
        options, chosen = placements(board, piece), np.array([rotation, row, column])
        own, left = _strong_value(board, piece, chosen, after)
        value = best = total = own + left
        for option in options:
            own, left = _strong_value(board, piece, option, after)
            best, total = max(best, own + left), total + own + left
        ahead = np.full(len(options) + 1, float(NO_ROOM))  # the last is the chosen placement's
        for index in range(len(ahead) if best > value else 0):
            option = options[index] if index < len(options) else chosen
            first = _strong_value(board, piece, option, after)[0]
            for sequel in placements(after, next_piece):
                own, left = _strong_value(after, next_piece, sequel, scratch)
                ahead[index] = max(ahead[index], first + own + left)
        found[number, 0] = best - total / len(ahead)
        found[number, 1] = min(best - value, ahead.max() - ahead[-1])
        place(board.copy(), piece, chosen, board)
    return found


# A game in progress, and what its trace keeps of each piece.


State: TypeAlias = Any
Whole: TypeAlias = Any  # a constant goes as np.int64, or Numba compiles the callee for each value

TOP_ROWS = 4


class Key(IntEnum):
    """A tick's input is the sum of the keys that are down."""

    LEFT = 1
    RIGHT = 2
    ROTATE = 4  # clockwise
    ROTATE_BACK = 8
    SOFT_DROP = 16
    HARD_DROP = 32


PAPER_NUMBERS = (
    "piece",
    "next_piece",
    "row",
    "column",
    "rotation",
    "points",
    "best_points",  # what the greedy placement would have scored, dropped from the top
    "score",
    "lines",
    "level",
    "height",
)
PLACING_NUMBERS = (
    "merit_lost",  # against the greedy placement
    "holes_made",
    "roughness_made",
    "rows_too_high",  # above the greedy placement
)
TIMING_NUMBERS = (
    "ticks",
    "presses",
    "first_key",  # the tick on which it went down; with no key, the piece's last tick
    "last_key",
    "net_first_key",  # with ticks added for merit lost, as a typist's speed is net of errors
    "net_last_key",
)
NUMBERS = PAPER_NUMBERS + PLACING_NUMBERS + TIMING_NUMBERS
TOP_CELLS = tuple(f"top_{row}_{column}" for row in range(TOP_ROWS) for column in range(COLUMNS))
FEATURES = NUMBERS + TOP_CELLS
"""The columns of a trace. Totals and the height follow the piece; the top cells precede it."""

STEP = np.dtype(
    [(name, np.int64) for name in NUMBERS] + [("top", np.int64, (TOP_ROWS, COLUMNS))],
    align=True,
)

_COUNTERS = (
    *("piece", "next_piece", "rotation", "row", "column"),
    *("score", "lines", "over"),
    "keys",  # those that were down on the last tick
    "shift_in",  # ticks until a held arrow repeats
    *("ticks", "presses", "first_key", "last_key", "drop_points"),  # of this piece
    "hung",  # ticks since it last fell
    "rested",  # ticks that it has lain on something
)
STATE = np.dtype(
    [(name, np.int64) for name in _COUNTERS]
    + [
        ("step", STEP),  # of the last piece that locked
        ("board", np.int64, (ROWS,)),
        ("colours", np.uint8, (ROWS, COLUMNS)),  # a piece's number plus one, only to be drawn
    ],
    align=True,
)


# What one tick does: keys, gravity, locking and scoring.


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


@allocating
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
