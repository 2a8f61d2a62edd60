"""States as a player sees them, for any game: telling them apart, and what a move changes.

A state is the observation, less any counter that only counts moves.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from levelcast.core.compiled import GAMMA, entry_point, splitmix
from levelcast.core.seeds import derive, streams, uniform
from levelcast.games.capabilities import Searchable
from levelcast.games.interface import WAIT, Batch, Ending, Game, Level, Moves

OWN_SEED = streams(0, "look-ahead", "", [0])
"""What look-ahead plays on, so that it knows nothing of any attempt's luck."""

CHANGED, LEAVES, ENTERS = range(3)  # the columns of `board_changes`

_PAIRS, _PROBE_MOVES, _COPIED_MOVES = 16, 12, 4


class Sight(NamedTuple):
    """n states."""

    boards: np.ndarray  # uint8 (n, layers, cells)
    counters: np.ndarray  # int64 (n, counters), with zeros for those that count moves
    endings: np.ndarray  # `PLAYING` where only the move limit has ended the attempt
    scores: np.ndarray
    goals_left: np.ndarray  # zeros for a game without `GoalProgress`
    amounts: np.ndarray  # (n, layers + counters): the log of each one's sum

    def at(self, rows: np.ndarray) -> "Sight":
        return Sight(*(part[rows] for part in self))

    def keys(self) -> np.ndarray:
        """A 64-bit hash of each state."""
        return _hash(self.boards.reshape(len(self.boards), -1), self.counters, self.endings)


def amount_names(game: Game) -> list[str]:
    # A layer that is not logged follows from the level and the others.
    return [*(it.name for it in game.layers if it.logged), *(it.name for it in game.counters)]


def sight_of(game: Game, batch: Batch, clocks: Collection[str] = ()) -> Sight:
    seen, outcome, names = game.observe(batch), game.outcome(batch), amount_names(game)
    count, rows, columns = next(iter(seen.layers.values())).shape
    boards = np.zeros((count, len(names) - len(game.counters), rows * columns), np.uint8)
    for index, name in enumerate(names[: boards.shape[1]]):
        if name in seen.layers:
            boards[:, index] = seen.layers[name].reshape(count, -1)
    counters = np.zeros((count, len(game.counters)), np.int64)
    for index, counter in enumerate(game.counters):
        if counter.name in seen.counters and counter.name not in clocks:
            counters[:, index] = seen.counters[counter.name]
    sums = np.hstack([_sums(boards), counters]).astype(np.float32)
    endings = (outcome.ending * (outcome.ending != Ending.OUT_OF_MOVES)).astype(np.uint8)
    left = game.goals_left(batch) if hasattr(game, "goals_left") else np.zeros(count)
    scores = np.array(outcome.score, np.int64)
    return Sight(boards, counters, endings, scores, left.astype(np.float32), np.log1p(sums))


def joined(parts: list[Sight]) -> Sight:
    if len(parts) == 1:
        return parts[0]
    return Sight(*map(np.concatenate, zip(*parts, strict=True)))


class Probe(NamedTuple):
    """What a few random attempts show of a level."""

    has_luck: bool
    starts_alike: bool
    clocks: list[str]  # the counters that only count moves
    has_fair_copies: bool  # the game makes copies, which keep nothing that a player cannot see
    is_timed: bool = False  # the count of moves matters, so the limit cannot be lifted


def probe(game: Game, level: Level) -> Probe:
    """Plays the same moves in pairs of attempts that have different seeds."""
    seeds = derive(OWN_SEED, np.arange(2 * _PAIRS))
    batch = game.reset(level, seeds)
    seen, alike, is_fair = game.observe(batch), [], isinstance(game, Searchable)
    ticks: dict[str, set[int]] = {name: set() for name in seen.counters}
    for step in range(_PROBE_MOVES):
        moves, keys = game.legal_moves(batch), sight_of(game, batch).keys()
        codes = moves.pick(uniform(derive(seeds[::2], step)).repeat(2)).astype(np.int32)
        twins = (keys[::2] == keys[1::2]) & (codes[::2] == codes[1::2])
        alike.append(twins.all())
        if not len(moves.codes):
            break
        if is_fair and twins.any() and step < _COPIED_MOVES:
            is_fair = _copies_agree(game, batch, np.flatnonzero(twins.repeat(2)), codes)
        game.step(batch, codes)
        before, seen = seen.counters, game.observe(batch)
        for name, found in ticks.items():
            tick = np.zeros(len(codes), int) + seen.counters.get(name, 0) - before.get(name, 0)
            found.update(tick[codes != WAIT].tolist())
    clocks = [name for name, found in ticks.items() if found in ({1}, {-1})]
    return Probe(not all(alike), bool(alike[0]), clocks, is_fair)


def _copies_agree(game: Any, batch: Batch, rows: np.ndarray, codes: np.ndarray) -> bool:
    """Whether pairs that look the same still do, once copied on one seed and given one move."""
    copies = game.copy(batch, rows, OWN_SEED.repeat(len(rows)))
    game.step(copies, codes[rows])
    keys = sight_of(game, copies).keys()
    return bool((keys[::2] == keys[1::2]).all())


def cell_numbers(game: Game, batch: Batch, moves: Moves) -> np.ndarray:
    """The cell that each move starts from and the one that it goes to, (m, 2), or else (m, 0)."""
    if not hasattr(game, "move_cells"):
        return np.zeros((len(moves.codes), 0), np.uint16)
    if not len(moves.codes):
        return np.zeros((0, 2), np.uint16)
    return np.ascontiguousarray(game.move_cells(batch, moves), np.uint8).view(np.uint16)


@entry_point
def board_changes(
    before: np.ndarray, owners: np.ndarray, after: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """For each move, uint16 (m, 3): how many values it changes, the cell that it takes a piece
    from, and the cell that it puts it in. Without `cells`, the changes say which those are."""
    changes = np.zeros((len(after), 3), np.uint16)
    olds, news = before.reshape(len(before), -1), after.reshape(len(after), -1)
    for move in range(len(after)):
        old, new, changed = olds[owners[move]], news[move], 0
        for place in range(len(new)):
            changed += old[place] != new[place]
        changes[move, CHANGED] = changed
        if cells.shape[1]:
            changes[move, LEAVES], changes[move, ENTERS] = cells[move, 0], cells[move, 1]
            continue
        for place in range(len(new) - 1, -1, -1):
            if old[place] != new[place]:
                changes[move, ENTERS if new[place] > old[place] else LEAVES] = (
                    place % after.shape[2]
                )
    return changes


@entry_point
def _sums(boards: np.ndarray) -> np.ndarray:
    sums = np.zeros(boards.shape[:2], np.int64)
    for row in range(len(boards)):
        for layer in range(boards.shape[1]):
            total = 0
            for cell in range(boards.shape[2]):
                total += boards[row, layer, cell]
            sums[row, layer] = total
    return sums


@entry_point
def _hash(boards: np.ndarray, counters: np.ndarray, endings: np.ndarray) -> np.ndarray:
    """The sum of each value times a random odd number of its own, which vectorises."""
    factors = np.empty(boards.shape[1] + counters.shape[1] + 1, np.uint64)
    for place in range(len(factors)):
        factors[place] = splitmix(np.uint64(place + 1) * GAMMA) | np.uint64(1)
    keys = np.empty(len(boards), np.uint64)
    for row in range(len(boards)):
        key = factors[-1] * np.uint64(endings[row])
        for place in range(boards.shape[1]):
            key += factors[place] * np.uint64(boards[row, place])
        for place in range(counters.shape[1]):
            key += factors[boards.shape[1] + place] * np.uint64(counters[row, place])
        keys[row] = key
    return keys
