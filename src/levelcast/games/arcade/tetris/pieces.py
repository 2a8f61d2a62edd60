"""The seven pieces, as tables that compiled code can read.

A piece turns inside a square box. Its place is the top left corner of its own cells, and a row of
cells is a set of bits, the leftmost column being the lowest.
"""

import numpy as np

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
