"""Two games with only the essentials: a tower of balls on pegs, and guessing hidden coins."""

import random
from dataclasses import dataclass

import numpy as np

from levelcast import WAIT, Counter, Ending, Layer, Moves, Observation, Outcome

HEIGHTS = (3, 2, 1)


@dataclass(frozen=True)
class Problem:
    id: str
    start: tuple
    target: tuple
    move_limit: int | None

    @property
    def version(self):
        return f"{self.start} {self.target} {self.move_limit}"


def pegs_of(text):
    return tuple(tuple(map(int, peg)) for peg in text.split("/"))


def problem(start, target, limit=None):
    return Problem(f"{start}_{target}".replace("/", "-"), pegs_of(start), pegs_of(target), limit)


def successors(pegs):
    """By code: the top ball of peg code // 3 goes onto peg code % 3."""
    found = {}
    for source, goal in np.ndindex(3, 3):
        if source != goal and pegs[source] and len(pegs[goal]) < HEIGHTS[goal]:
            after = list(pegs)
            after[source], after[goal] = pegs[source][:-1], pegs[goal] + pegs[source][-1:]
            found[3 * source + goal] = tuple(after)
    return found


def distances_from(pegs):
    found, queue = {pegs: 0}, [pegs]
    for here in queue:
        for there in successors(here).values():
            if there not in found:
                found[there] = found[here] + 1
                queue.append(there)
    return found


class Essentials:
    """A batch is a list of objects with `legal`, `play`, `layers`, `made` and `ending`."""

    rules_version, level_suffixes, counters = 1, (".txt",), (Counter("moves_made"),)

    def legal_moves(self, batch):
        legal = [attempt.legal if attempt.ending == Ending.PLAYING else [] for attempt in batch]
        codes = np.array([code for each in legal for code in each], np.int32)
        return Moves(codes, np.cumsum([0, *map(len, legal)], dtype=np.int64))

    def step(self, batch, codes):
        played = [
            (it, code) for it, code in zip(batch, codes.tolist(), strict=True) if code != WAIT
        ]
        if any(it.ending != Ending.PLAYING or code not in it.legal for it, code in played):
            raise ValueError("illegal move")
        for attempt, code in played:
            attempt.play(code)
            attempt.made += 1

    def observe(self, batch):
        stacked = np.array([attempt.layers for attempt in batch], np.uint8).swapaxes(0, 1)
        made = np.array([attempt.made for attempt in batch], np.int32)
        names = [layer.name for layer in self.layers]
        return Observation(dict(zip(names, stacked, strict=True)), {"moves_made": made})

    def outcome(self, batch):
        nothing = np.zeros(len(batch), np.int64)
        return Outcome(np.array([it.ending for it in batch], np.uint8), nothing, nothing)


@dataclass
class Stack:
    level: Problem
    pegs: tuple
    made: int = 0

    @property
    def legal(self):
        return list(successors(self.pegs))

    def play(self, code):
        self.pegs = successors(self.pegs)[code]

    @property
    def layers(self):
        return [[(*peg, 0, 0, 0)[:3] for peg in each] for each in (self.pegs, self.level.target)]

    @property
    def ending(self):
        if self.pegs == self.level.target:
            return Ending.WON
        return Ending.OUT_OF_MOVES if self.made == self.level.move_limit else Ending.PLAYING


class Tower(Essentials):
    name = "tower"
    layers = (Layer("ball", 4, interchangeable=True), Layer("target", 4, interchangeable=True))

    def load_level(self, path):
        start, target, *limit = path.read_text().split()
        return Problem(
            path.stem, pegs_of(start), pegs_of(target), *map(int, limit) if limit else [None]
        )

    def reset(self, level, seeds):
        return [Stack(level, level.start) for _ in seeds]


class Guess:
    legal = (0, 1)

    def __init__(self, level, seed):
        self.coins = random.Random(seed).choices((0, 1), k=level.move_limit)
        self.made, self.ending = 0, Ending.PLAYING

    def play(self, code):
        if code != self.coins[self.made]:
            self.ending = Ending.HAZARD
        elif self.made + 1 == len(self.coins):
            self.ending = Ending.WON

    @property
    def layers(self):
        return [[[self.made]]]


class Coins(Essentials):
    """The coins are dealt at the start, so a plain copy of an attempt would give them away."""

    name, layers = "coins", (Layer("guessed", 9),)

    def reset(self, level, seeds):
        return [Guess(level, seed) for seed in seeds.tolist()]
