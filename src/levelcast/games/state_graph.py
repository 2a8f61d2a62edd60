"""A bounded search of the states that a level can reach, through the `Game` interface alone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from levelcast.core.compiled import entry_point
from levelcast.games.capabilities import Searchable
from levelcast.games.interface import LONGEST_ATTEMPT, Batch, Ending, Game, Level, Moves
from levelcast.games.states import (
    OWN_SEED,
    Probe,
    Sight,
    board_changes,
    cell_numbers,
    joined,
    sight_of,
)

Arrays = tuple[np.ndarray, ...]

SEARCH_LIMIT = 100_000  # moves tried at a level, unless the game sets its own `search_limit`
DEAD, UNKNOWN = -1, -2  # distances: there is no win, or the search stopped before it could tell
LONGEST_CHAIN = 5

_SWEEPS, _DISCOUNT = 20, 0.9
_LIMIT_WITH_LUCK = 2000  # attempts soon leave the states that one sample of luck reaches
_USUAL_VALUES = 300  # on a board, over all layers. A larger one gets fewer moves
CODES = 2**14  # larger ones share a slot with these
_ROUND_SHARE = 12  # a round spends at most one part in so many of what is left
_REPLAYED_AT_ONCE = 250  # as many as a simulation plays, since each may be a whole environment
_REPLAYED_FOR_A_MOVE = 10  # steps of a replay that cost about as much as trying one move


class Graph(NamedTuple):
    """State 0 is the start. State s has the edges `first[s]:first[s + 1]`."""

    first: np.ndarray  # (states + 1,)
    codes: np.ndarray  # (edges,): the move
    targets: np.ndarray  # (edges,): the state that it leads to
    changes: np.ndarray  # (edges, 3), as `board_changes` gives them
    openings: np.ndarray  # (edges, 4), as `_openings` gives them
    keys: np.ndarray  # (states,), like the rest
    depths: np.ndarray  # the moves from the start
    choices: np.ndarray  # the legal moves. A state that the search left open has no edges for them
    distances: np.ndarray  # the fewest moves to a win, `DEAD` or `UNKNOWN`
    promise: np.ndarray  # as `_promise` gives it
    endings: np.ndarray  # from here on, as in `Sight`
    scores: np.ndarray
    goals_left: np.ndarray
    amounts: np.ndarray

    @property
    def whole_until(self) -> float:
        """The depth of the first state that the search left open."""
        is_open = self.choices > np.diff(self.first)
        return int(self.depths[is_open.argmax()]) if is_open.any() else np.inf

    @property
    def sources(self) -> np.ndarray:
        """The state that each edge starts from."""
        return np.repeat(np.arange(len(self.keys)), np.diff(self.first))


def search(game: Game, level: Level, probe: Probe) -> Graph:
    """Breadth first. Where that would overrun the limit, a game that tells its progress goes on
    only from the states with the least left to do, so that it may still find a win."""
    frontier = (_Copies if isinstance(game, Searchable) else _Replays)(game, level, probe)
    sight, table = frontier.start, np.zeros((1024, 2), np.uint64)
    _number(table, sight.keys(), 0)
    budget = getattr(game, "search_limit", SEARCH_LIMIT) / max(1, sight.boards.size / _USUAL_VALUES)
    if probe.has_luck:
        budget = _LIMIT_WITH_LUCK * probe.starts_alike
    has_goals = hasattr(game, "goals_left")
    rows, count, boards = np.zeros(1, np.int64), 0, list[np.ndarray]()
    states, edges = list[Arrays](), list[Arrays]()
    while len(rows):
        moves, cells = frontier.keep(rows)
        depths = np.full(len(rows), len(states), np.int32)
        states.append((sight.keys(), depths, moves.counts.astype(np.int32), *sight[2:]))
        boards += [] if has_goals else [sight.boards]
        left = int(budget / frontier.cost)
        allowance = max(left // _ROUND_SHARE, min(left, 1000)) if has_goals else left
        chosen = _affordable(moves, sight.goals_left, allowance)
        if not len(chosen):
            break
        budget -= len(chosen) * frontier.cost
        owners, codes = moves.owners[chosen], moves.codes[chosen]
        sources, count = owners + count, count + len(rows)
        after = frontier.advance(owners, codes)
        while len(table) < 2 * (count + len(codes)):
            table = _enlarged(table)
        targets, rows = _number(table, after.keys(), count)
        changes = board_changes(sight.boards, owners, after.boards, cells[chosen])
        edges.append((sources, codes, targets, changes))
        sight = after.at(rows)
    return _assemble(states, edges, boards)


def replays(game: Game, level: Level, paths: np.ndarray, extra: int = 0) -> Iterator[Batch]:
    """Attempts that have played `paths` (n, moves) on look-ahead's own seed, a few at a time."""
    for start in range(0, len(paths), _REPLAYED_AT_ONCE):
        own = paths[start : start + _REPLAYED_AT_ONCE]
        batch = game.reset(level, OWN_SEED.repeat(len(own)))
        if extra and hasattr(game, "add_moves") and level.move_limit:
            game.add_moves(batch, np.full(len(own), extra, np.int32))
        for codes in np.ascontiguousarray(own.T):
            game.step(batch, codes)
        yield batch


class _Copies:
    """The newest states of a search, in a game that can copy attempts."""

    cost = 1.0

    def __init__(self, game: Any, level: Level, probe: Probe) -> None:
        self._game, self._level, self._clocks = game, level, probe.clocks
        self._paths = np.zeros((1, 0), np.int32)
        self._extra = 0 if probe.is_timed else LONGEST_ATTEMPT
        (self._batch,) = replays(game, level, self._paths, self._extra)
        self.start = sight_of(game, self._batch, self._clocks)

    def keep(self, rows: np.ndarray) -> tuple[Moves, np.ndarray]:
        """Drops all other states. Returns the legal moves of these, and those moves' cells."""
        self._batch = self._game.copy(self._batch, rows, OWN_SEED.repeat(len(rows)))
        moves = self._game.legal_moves(self._batch)
        return moves, cell_numbers(self._game, self._batch, moves)

    def advance(self, owners: np.ndarray, codes: np.ndarray) -> Sight:
        """Replaces the states by those that the moves lead to."""
        self._batch = self._game.copy(self._batch, owners, OWN_SEED.repeat(len(codes)))
        self._game.step(self._batch, codes)
        return sight_of(self._game, self._batch, self._clocks)


class _Replays(_Copies):
    """The same in any game: a state is reached again by replaying its moves."""

    def keep(self, rows: np.ndarray) -> tuple[Moves, np.ndarray]:
        self._paths, parts = self._paths[rows], []
        self.cost = 1 + self._paths.shape[1] / _REPLAYED_FOR_A_MOVE
        for batch in replays(self._game, self._level, self._paths, self._extra):
            moves = self._game.legal_moves(batch)
            parts.append((moves.codes, moves.counts, cell_numbers(self._game, batch, moves)))
        codes, counts, cells = map(np.concatenate, zip(*parts, strict=True))
        return Moves(codes, np.append(0, np.cumsum(counts))), cells

    def advance(self, owners: np.ndarray, codes: np.ndarray) -> Sight:
        self._paths = np.column_stack([self._paths[owners], codes])
        batches = replays(self._game, self._level, self._paths, self._extra)
        return joined([sight_of(self._game, batch, self._clocks) for batch in batches])


def _affordable(moves: Moves, goals_left: np.ndarray, allowance: int) -> np.ndarray:
    """The moves to try in a round: all those of as many of the newest states as it can pay for."""
    if len(moves.codes) <= allowance:
        return np.arange(len(moves.codes))
    order = np.argsort(goals_left, kind="stable")
    is_kept = np.zeros(len(order), bool)
    is_kept[order[np.cumsum(moves.counts[order]) <= allowance]] = True
    return np.flatnonzero(is_kept[moves.owners])


def _assemble(
    states: list[Arrays],
    edges: list[Arrays],
    boards: list[np.ndarray],
) -> Graph:
    keys, depths, choices, endings, scores, left, amounts = map(
        np.concatenate, zip(*states, strict=True)
    )
    nothing = *np.zeros((3, 0), np.int32), np.zeros((0, 3), np.uint16)
    sources, codes, targets, changes = map(np.concatenate, zip(nothing, *edges, strict=True))
    first = np.append(0, np.cumsum(np.bincount(sources, minlength=len(keys))))
    won, is_open = endings == Ending.WON, choices > np.diff(first)
    distances = distances_to(won, first, targets)
    if is_open.any():
        distances[(distances == DEAD) & (distances_to(is_open, first, targets) != DEAD)] = UNKNOWN
    if boards:
        left = _unlike_a_win(np.concatenate(boards).reshape(len(keys), -1), won)
    openings, promise = (
        _openings(first, codes, targets, distances, left),
        _promise(first, targets, distances),
    )
    of_states = keys, depths, choices, distances, promise, endings, scores, left, amounts
    return Graph(first, codes, targets, changes, openings, *of_states)


def _unlike_a_win(boards: np.ndarray, won: np.ndarray) -> np.ndarray:
    """Progress for a game that tells none: the share of what all wins have in common that a board
    lacks, among the cells that ever change."""
    if not won.any():
        return np.ones(len(won), np.float32)
    wins = boards[won]
    common = (wins == wins[0]).all(axis=0) & (boards != wins[0]).any(axis=0)
    lacking = (boards[:, common] != wins[0, common]).sum(axis=1)
    return (np.maximum(lacking, ~won) / max(common.sum(), 1)).astype(np.float32)


@entry_point
def _openings(
    first: np.ndarray,
    codes: np.ndarray,
    targets: np.ndarray,
    distances: np.ndarray,
    goals_left: np.ndarray,
) -> np.ndarray:
    """For each move, uint8 (edges, 4): how many moves it makes legal; how many it rules out;
    whether one that it makes legal comes closer to a win; and its chain.

    People reason back from the goal. A move's chain is 1 if it makes progress, 2 if it makes such a
    move legal, and so on up to `LONGEST_CHAIN`. Otherwise it is 0.
    """
    openings, legal_in = np.zeros((len(codes), 4), np.uint8), np.full(CODES, -1)
    for state in range(len(distances)):
        for edge in range(first[state], first[state + 1]):
            openings[edge, 3] = goals_left[targets[edge]] < goals_left[state]
    for chain in range(1, LONGEST_CHAIN):
        for state in range(len(distances)):
            for edge in range(first[state], first[state + 1]):
                legal_in[codes[edge] % CODES] = state
            for edge in range(first[state], first[state + 1]):
                target, opens, kept = targets[edge], 0, 1
                may_join = not openings[edge, 3] and goals_left[target] <= goals_left[state]
                if chain > 1 and not may_join:
                    continue
                for onward in range(first[target], first[target + 1]):
                    if legal_in[codes[onward] % CODES] == state:
                        kept += 1
                    elif targets[onward] != state:
                        opens += 1
                        openings[edge, 2] |= 0 <= distances[targets[onward]] < distances[target]
                        if may_join and openings[onward, 3] == chain:
                            openings[edge, 3] = chain + 1
                closes = first[state + 1] - first[state] - kept
                openings[edge, 0], openings[edge, 1] = min(opens, 255), min(max(closes, 0), 255)
    return openings


@entry_point
def _promise(first: np.ndarray, targets: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Roughly the log chance that random moves from each state soon win. It is high where there
    are many ways on, and a win is easy to find."""
    chances = (distances == 0) * 1.0
    nearest_first = np.argsort(distances, kind="mergesort")[np.sum(distances <= 0) :]
    for _ in range(_SWEEPS):
        for state in nearest_first:
            total = 0.0
            for edge in range(first[state], first[state + 1]):
                total += chances[targets[edge]]
            chances[state] = _DISCOUNT * total / (first[state + 1] - first[state])
    return np.log(chances + 1e-300).astype(np.float32)


@entry_point
def distances_to(goals: np.ndarray, first: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The fewest moves from each state to one where `goals` is true, or `DEAD`."""
    starts = np.zeros(len(goals) + 2, np.int64)
    for target in targets:
        starts[target + 2] += 1
    starts = np.cumsum(starts)
    sources = np.empty(len(targets), np.int32)
    for state in range(len(goals)):
        for edge in range(first[state], first[state + 1]):
            sources[starts[targets[edge] + 1]] = state
            starts[targets[edge] + 1] += 1
    distances = np.full(len(goals), DEAD, np.int32)
    queue, head, tail = np.empty(len(goals), np.int32), 0, 0
    for state in range(len(goals)):
        if goals[state]:
            distances[state], queue[tail] = 0, state
            tail += 1
    while head < tail:
        state = queue[head]
        head += 1
        for edge in range(starts[state], starts[state + 1]):
            if distances[sources[edge]] == DEAD:
                distances[sources[edge]], queue[tail] = distances[state] + 1, sources[edge]
                tail += 1
    return distances


@entry_point
def _number(table: np.ndarray, keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each key's number, where new ones go on from `count`, and the rows that brought those.

    table: an open-addressed hash table of (key, number + 1), several times quicker than a dict.
    """
    numbers, rows, new = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), 0
    for row, key in enumerate(keys):
        slot = np.int64(key >> np.uint64(32)) & len(table) - 1
        while table[slot, 1] and table[slot, 0] != key:
            slot = slot + 1 & len(table) - 1
        if not table[slot, 1]:
            table[slot, 0], table[slot, 1], rows[new] = key, count + new + 1, row
            new += 1
        numbers[row] = table[slot, 1] - np.uint64(1)
    return numbers, rows[:new]


def _enlarged(table: np.ndarray) -> np.ndarray:
    used = table[table[:, 1] > 0]
    keys = np.empty(len(used), np.uint64)
    keys[used[:, 1] - 1] = used[:, 0]
    _number(larger := np.zeros((4 * len(table), 2), np.uint64), keys, 0)
    return larger
