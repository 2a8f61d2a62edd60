"""Flood: turn the whole board one colour, starting from the top left corner.

A move picks a colour. The flooded area takes it, and spreads to the neighbours that have it.
A level file has the move limit, then the board: a digit is a colour, and ? is dealt by luck.
"""

import hashlib
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from levelcast import WAIT, Counter, Ending, Layer, LevelcastError, Moves, Observation, Outcome

COLOURS = (1, 2, 3, 4)


@dataclass(frozen=True)
class Level:
    id: str
    move_limit: int
    rows: tuple[str, ...]

    @property
    def version(self) -> str:
        return hashlib.sha256(f"{self.move_limit} {self.rows}".encode()).hexdigest()[:12]


class Attempt:
    def __init__(self, level: Level, seed: int) -> None:
        luck = random.Random(seed)
        self.moves_left = level.move_limit
        self.shape = len(level.rows), len(level.rows[0])
        self.dry = {
            (row, column): luck.choice(COLOURS) if mark == "?" else int(mark)
            for row, marks in enumerate(level.rows)
            for column, mark in enumerate(marks)
        }
        self.shore = {(0, 0)}  # the dry cells that the flood touches
        self.flood(self.dry[0, 0])

    def flood(self, colour: int) -> None:
        self.colour = colour
        while taken := [cell for cell in self.shore if self.dry[cell] == colour]:
            for row, column in taken:
                del self.dry[row, column]
                self.shore |= {(row - 1, column), (row + 1, column)}
                self.shore |= {(row, column - 1), (row, column + 1)}
            self.shore &= self.dry.keys()

    @property
    def ending(self) -> Ending:
        if not self.dry:
            return Ending.WON
        return Ending.PLAYING if self.moves_left else Ending.OUT_OF_MOVES

    @property
    def legal(self) -> list[int]:
        playing = self.ending == Ending.PLAYING
        return [colour for colour in COLOURS if playing and colour != self.colour]


class Flood:
    """Only the essentials. A batch is a list of attempts, and a move's code is its colour."""

    rules_version = 1
    level_suffixes = (".flood",)
    layers = (Layer("colour", len(COLOURS) + 1), Layer("shore", len(COLOURS) + 1))
    counters = (Counter("moves_left"),)

    def load_level(self, path: Path) -> Level:
        limit, *rows = path.read_text(encoding="utf-8-sig").split() or [""]
        if not limit.isdecimal() or int(limit) < 1:
            raise LevelcastError("has no move limit", place="line 1", remedy="Write one there")
        if len(set(map(len, rows))) != 1 or set("".join(rows)) - set("1234?"):
            raise LevelcastError("has no board", remedy="Write equal rows of 1 to 4 and ?")
        return Level(path.stem, int(limit), tuple(rows))

    def reset(self, level: Level, seeds: np.ndarray) -> list[Attempt]:
        return [Attempt(level, seed) for seed in seeds.tolist()]

    def legal_moves(self, batch: list[Attempt]) -> Moves:
        legal = [attempt.legal for attempt in batch]
        codes = np.array([code for each in legal for code in each], np.int32)
        return Moves(codes, np.cumsum([0, *map(len, legal)], dtype=np.int64))

    def step(self, batch: list[Attempt], codes: np.ndarray) -> None:
        pairs = zip(batch, codes.tolist(), strict=True)
        played = [(attempt, code) for attempt, code in pairs if code != WAIT]
        if any(code not in attempt.legal for attempt, code in played):
            raise ValueError("a move is not legal")
        for attempt, code in played:
            attempt.flood(code)
            attempt.moves_left -= 1

    def observe(self, batch: list[Attempt]) -> Observation:
        colour, shore = np.zeros((2, len(batch), *batch[0].shape), np.uint8)
        for index, attempt in enumerate(batch):
            for cell, value in attempt.dry.items():
                colour[index, *cell] = value
                shore[index, *cell] = value * (cell in attempt.shore)
        moves_left = np.array([attempt.moves_left for attempt in batch], np.int32)
        return Observation({"colour": colour, "shore": shore}, {"moves_left": moves_left})

    def outcome(self, batch: list[Attempt]) -> Outcome:
        endings = np.array([attempt.ending for attempt in batch], np.uint8)
        nothing = np.zeros(len(batch), np.int64)
        return Outcome(endings, score=nothing, shuffles=nothing)
