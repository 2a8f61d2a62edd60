"""The Game of 24: join four numbers, two at a time, by +, −, × or ÷, so that the last is 24.

A level file holds the numbers, such as `4 7 8 8`.
"""

from dataclasses import dataclass
from functools import cache
from itertools import permutations
from math import gcd
from pathlib import Path

import numpy as np

from levelcast import WAIT, Ending, Layer, LevelcastError, Moves, Observation, Outcome

CARDS = 4
Number = tuple[int, int]  # a fraction in its lowest terms
Hand = tuple[Number, ...]  # sorted, since the order does not matter


@dataclass(frozen=True)
class Level:
    id: str
    version: str
    hand: Hand
    move_limit = None  # an attempt ends by itself, when one number is left


@cache
def moves_from(hand: Hand) -> dict[int, Hand]:
    """What each legal move leaves, by its code. Of moves that leave the same, one is enough."""
    codes: dict[Hand, int] = {}
    for first, second in permutations(range(len(hand)), 2):
        (a, b), (c, d) = hand[first], hand[second]
        rest = [number for at, number in enumerate(hand) if at not in (first, second)]
        results = (a * d + c * b, b * d), (a * d - c * b, b * d), (a * c, b * d), (a * d, b * c)
        for sign, (above, below) in enumerate(results):
            if above >= 0 and below:  # a negative number is never needed
                common = gcd(above, below)
                left = tuple(sorted([*rest, (above // common, below // common)]))
                codes.setdefault(left, (first * CARDS + second) * 4 + sign)
    return {code: left for left, code in codes.items()}


class TwentyFour:
    """Only the essentials. A batch is a list of hands."""

    rules_version = 1
    level_suffixes = (".24",)
    # A cell holds at most 255, so a numerator takes two layers.
    layers = (Layer("units", 256), Layer("high", 256), Layer("over", 256))
    counters = ()

    def load_level(self, path: Path) -> Level:
        words = path.read_text(encoding="utf-8-sig").replace(",", " ").split()
        if len(words) != CARDS or not all(w.isdecimal() and 1 <= int(w) <= 13 for w in words):
            raise LevelcastError("is not a puzzle", remedy="Write four numbers from 1 to 13")
        numbers = sorted(map(int, words))
        return Level(path.stem, str(numbers), tuple((number, 1) for number in numbers))

    def reset(self, level: Level, seeds: np.ndarray) -> list[Hand]:
        return [level.hand] * len(seeds)  # there is no luck

    def legal_moves(self, batch: list[Hand]) -> Moves:
        legal = list(map(moves_from, batch))
        codes = np.array([code for each in legal for code in each], np.int32)
        return Moves(codes, np.cumsum([0, *map(len, legal)], dtype=np.int64))

    def step(self, batch: list[Hand], codes: np.ndarray) -> None:
        pairs = zip(batch, codes.tolist(), strict=True)
        try:
            batch[:] = [hand if code == WAIT else moves_from(hand)[code] for hand, code in pairs]
        except KeyError:
            raise ValueError("a move is not legal") from None

    def observe(self, batch: list[Hand]) -> Observation:
        cards = np.array([hand + ((0, 0),) * (CARDS - len(hand)) for hand in batch])
        above, below = cards[:, None, :, 0], cards[:, None, :, 1]  # a board of one row
        layers = {"units": above % 256, "high": above // 256, "over": below.clip(max=255)}
        return Observation({name: values.astype(np.uint8) for name, values in layers.items()})

    def outcome(self, batch: list[Hand]) -> Outcome:
        endings = [
            Ending.PLAYING if others else Ending.WON if first == (24, 1) else Ending.NO_LEGAL_MOVE
            for first, *others in batch
        ]
        nothing = np.zeros(len(batch), np.int64)
        return Outcome(np.array(endings, np.uint8), score=nothing, shuffles=nothing)
