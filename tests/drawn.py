"""Match-3 boards drawn as text, for tests.

In a drawing, `.` is a filler candy. Fillers alternate between purple and yellow, so they never
match, and they are drawn as `.` again. A drawn board has no spawner unless it asks for one, so
what a move removes stays visibly empty.
"""

import numpy as np

from levelcast.core.seeds import streams
from levelcast.games.interface import Ending
from levelcast.games.match3.game import Match3
from levelcast.games.match3.level_file import parse_level
from levelcast.games.match3.notation import OVERLAYS

GAME = Match3()


def words(drawing):
    """A drawing's rows, which a new line or a slash ends."""
    return [line.split() for line in drawing.replace("/", "\n").strip().splitlines()]


def lines(drawing):
    return "\n".join(map(" ".join, words(drawing)))


def level_of(board, **keys):
    defaults = {"moves": 10, "colours": 5, "goals": {"two_colour_bombs": 999}}
    drawings = {key: lines(keys[key]) for key in keys.keys() & OVERLAYS.keys()}
    return parse_level("drawn", defaults | keys | drawings | {"board": lines(board)})


def open_level(side=9, **keys):
    return level_of("\n".join([". " * side] * side), **keys)


def seeds(count, seed=0):
    return streams(seed, "test", "level", range(count))


class Board:
    def __init__(self, drawing, seed=0, **keys):
        rows = [
            ["py"[(r + c) % 2] if word == "." else word for c, word in enumerate(row)]
            for r, row in enumerate(words(drawing))
        ]
        keys.setdefault("spawners", "\n".join(". " * len(row) for row in rows))
        self.level = level_of("\n".join(map(" ".join, rows)), **keys)
        self.batch = GAME.reset(self.level, seeds(1, seed))

    def legal(self):
        moves = GAME.legal_moves(self.batch)
        cells = GAME.move_cells(self.batch, moves).tolist()
        return {
            (tuple(c[:2]), tuple(c[2:])): code for c, code in zip(cells, moves.codes, strict=True)
        }

    def swap(self, first, second):
        GAME.step(self.batch, np.array([self.legal()[first, second]], np.int32))
        return self

    def features(self, first, second):
        values = GAME.describe_moves(self.batch, GAME.legal_moves(self.batch))
        row = values[list(self.legal()).index((first, second))]
        return {f.name: value for f, value in zip(GAME.move_features, row, strict=True) if value}

    @property
    def pieces(self):
        rows = words(GAME.draw(self.batch, 0))
        return [["." if word in ("p", "y") else word for word in row] for row in rows]

    @property
    def shapes(self):
        """The pieces without their colours, for boards where those are left to chance."""
        return [[word.lstrip("bgopry") or "." for word in row] for row in self.pieces]

    def count(self, *wanted):
        return sum(word in wanted for row in self.pieces for word in row)

    def layer(self, name):
        return (
            GAME.observe(self.batch).layers.get(name, np.zeros((1, *self.level.shape)))[0].tolist()
        )

    def needed(self, goal):
        return GAME.observe(self.batch).counters[f"{goal}_needed"][0]

    @property
    def ending(self):
        return Ending(GAME.outcome(self.batch).ending[0])

    @property
    def score(self):
        return GAME.outcome(self.batch).score[0]


class IdleBoard(Board):
    """A board with a hidden column beside it, in which up to three moves can be spent.

    The column holds keys, since nothing that picks a plain candy picks those.
    """

    def __init__(self, drawing, moves=3, **keys):
        self.rows, self.columns = np.shape(words(drawing))
        self.idled = 0
        for overlay in keys.keys() & OVERLAYS.keys():
            keys[overlay] = self._widened(keys[overlay], "." * 12)
        column = [f"{colour}K" for colour in "oogorrbroogo"]
        super().__init__(self._widened(drawing, column), moves=moves, **keys)

    def _widened(self, drawing, column):
        rows = words(drawing) + [["#"] * self.columns] * (len(column) - self.rows)
        return "\n".join(" ".join([*row, "#", end]) for row, end in zip(rows, column, strict=True))

    def idle(self):
        row, column = 4 * self.idled + 2, self.columns + 1
        self.idled += 1
        return self.swap((row, column), (row + 1, column))

    @property
    def pieces(self):
        return [row[: self.columns] for row in super().pieces[: self.rows]]
