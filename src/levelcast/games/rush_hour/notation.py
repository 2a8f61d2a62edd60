"""The notation in which puzzles are usually published: 36 characters, row by row.

`A` is the red car, `o` or `.` an empty cell and `x` a wall. The fewest moves may stand before
the board, and the number of its states after it.
"""

import re
import textwrap

from levelcast.core.errors import LevelcastError
from levelcast.games.rush_hour.board_text import EMPTY
from levelcast.games.rush_hour.cars import SIDE

RED_LETTER = "A"

_CELLS = SIDE * SIDE
_LINE = re.compile(r"([0-9]{0,9})([A-Zox.]+)[0-9]*")


def read_notation(text: str) -> tuple[str, int | None]:
    """The rows of the board, and the number of moves if the text gives one."""
    words = re.split(r"[\s,;]+", re.sub("#[^\r\n]*", "", text))
    if (boards := sum(len(word) == _CELLS for word in words)) > 1:
        problem = f"is a pack of {boards:,} Rush Hour levels"
        raise LevelcastError(problem, remedy="Save each line as a file of its own")
    found = _LINE.fullmatch("".join(words))
    if not found or RED_LETTER not in found[2]:
        raise LevelcastError(
            "is not a Rush Hour board",
            remedy=f"Write {_CELLS} cells: A for the red car, B to Z for the others, "
            "o for an empty cell and x for a wall",
        )
    if len(found[2]) != _CELLS:
        problem = f"has {len(found[2])} cells"
        raise LevelcastError(problem, place="board", remedy=f"Write {_CELLS}, row by row")
    rows = textwrap.wrap(found[2].replace("o", EMPTY), SIDE)
    return "\n".join(rows), int(found[1]) if found[1] else None
