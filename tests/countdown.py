"""A tiny game in pure Python with only the required methods: take counters to leave exactly none.

Move k takes k + 1 counters. After each move the pile may grow by one, so luck plays a part.
"""

import random
from dataclasses import dataclass

import numpy as np

from levelcast.games.interface import WAIT, Counter, Ending, Layer, Moves, Observation, Outcome

LARGEST_PILE = 12


@dataclass(frozen=True)
class Pile:
    id: str
    counters: int
    move_limit: int

    @property
    def version(self):
        return f"{self.counters}-{self.move_limit}"


@dataclass
class Attempt:
    counters: int
    moves_left: int
    luck: random.Random

    @property
    def ending(self):
        if self.counters == 0:
            return Ending.WON
        return Ending.PLAYING if self.moves_left else Ending.OUT_OF_MOVES

    @property
    def legal(self):
        return range(min(3, self.counters) if self.ending == Ending.PLAYING else 0)


class Countdown:
    name = "countdown"
    rules_version = 1
    level_suffixes = (".txt",)
    layers = (Layer("counter", 2),)
    counters = (Counter("moves_left"),)

    def load_level(self, path):
        return Pile(path.stem, *map(int, path.read_text().split()))

    def reset(self, level, seeds):
        return [Attempt(level.counters, level.move_limit, random.Random(int(s))) for s in seeds]

    def legal_moves(self, batch):
        codes = [code for attempt in batch for code in attempt.legal]
        offsets = np.cumsum([0] + [len(attempt.legal) for attempt in batch])
        return Moves(np.array(codes, np.int32), offsets)

    def step(self, batch, codes):
        played = [(a, int(code)) for a, code in zip(batch, codes, strict=True) if code != WAIT]
        if any(code not in attempt.legal for attempt, code in played):
            raise ValueError("illegal move")
        for attempt, code in played:
            attempt.counters -= code + 1
            attempt.moves_left -= 1
            if attempt.counters and attempt.luck.random() < 0.3:
                attempt.counters += 1

    def observe(self, batch):
        piles = [[np.arange(LARGEST_PILE) < attempt.counters] for attempt in batch]
        moves_left = np.array([attempt.moves_left for attempt in batch], np.int32)
        return Observation({"counter": np.array(piles, np.uint8)}, {"moves_left": moves_left})

    def outcome(self, batch):
        nothing = np.zeros(len(batch), np.int64)
        return Outcome(np.array([a.ending for a in batch], np.uint8), nothing, nothing)
