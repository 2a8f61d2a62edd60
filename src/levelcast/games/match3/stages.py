"""A move stage by stage, read off the engine's film of it."""

import itertools
from collections import deque
from collections.abc import Callable, Container

import numpy as np

from levelcast.games.capabilities import Effect, Route, Stage
from levelcast.games.interface import Batch
from levelcast.games.match3.elements import FALLS, SPECIAL, Kind
from levelcast.games.match3.engine.cells import BORDER, DOWN, GRID, cell_at
from levelcast.games.match3.engine.film import Moment
from levelcast.games.match3.engine.state import TRAITS, Blast, State
from levelcast.games.match3.engine.turn import Task, advance, move_cells
from levelcast.games.match3.level import Match3Level, Place, feeders

FILM_LENGTH = 1000  # a longer move skips from there to its end

_SEEN = ("kind", "colour", "count", "cover", "jelly", "score")
_ALWAYS_SHOWN = (Moment.SWAP, Moment.CLEAR, Moment.BLAST, Moment.BELT, Moment.SHUFFLE)
_NAMES = {Kind.STRIPED_ROW: "striped", Kind.STRIPED_COLUMN: "striped"}


def stages(
    level: Match3Level, start: np.ndarray, code: int, as_batch: Callable[[np.ndarray], Batch]
) -> list[Stage]:
    """Film a legal move on a copy of `start`, which holds one attempt."""
    film, codes = np.empty(1 + FILM_LENGTH, start.dtype), np.array([code], np.int32)
    film[:1] = start
    film["film_length"][0] = FILM_LENGTH
    advance(film[:1], Task.STEP, codes)
    shots = film[1 : 1 + film["filmed"][0]]
    film["film_length"][: 1 + len(shots)] = 0

    shown: list[Stage] = []
    bonus, blasts = False, 0
    for index, after in enumerate(shots):
        before, moment = shots[index - 1] if index else start[0], Moment(after["moment"])
        bonus |= moment == Moment.BONUS
        stage = Stage(moment.name.lower(), as_batch(shots[index : index + 1]), bonus)
        if moment == Moment.SWAP:
            first, second = map(tuple, move_cells(codes).reshape(2, 2).tolist())
            stage.routes = [Route([first, second]), Route([second, first])]
        elif moment == Moment.BELT:
            stage.routes = [Route(list(link)) for link in level.conveyor_links]
        elif moment == Moment.FALL:
            stage.routes = _falls(level, shots[index - 1 : index])
        elif moment == Moment.CHANGE:
            stage.made = _specials(after, unlike=before)
        elif moment in (Moment.CLEAR, Moment.BLAST):
            stage.fired = _specials(before, unlike=after)

        if moment == Moment.BLAST:
            stage.effects = [_effect(level, before, after, blasts)]
            if blasts:  # those of one round are shown together
                earlier = shown.pop()
                stage.effects[:0], stage.fired[:0] = earlier.effects, earlier.fired
        blasts = blasts + 1 if moment == Moment.BLAST else 0
        changed = any(np.any(before[name] != after[name]) for name in _SEEN)
        if changed or stage.routes or moment in _ALWAYS_SHOWN:
            shown.append(stage)
    if len(shots) == FILM_LENGTH:
        shown.append(Stage("skip", as_batch(film[:1]), bonus))
    return shown


def _place(cell: int | np.integer) -> Place:
    return int(cell) // DOWN - BORDER, int(cell) % DOWN - BORDER


def _specials(state: State, *, unlike: State) -> list[str]:
    """The names of those that lie where the other state has something else."""
    special = TRAITS[0, state["kind"]] & SPECIAL != 0
    kinds = map(Kind, state["kind"][special & (state["kind"] != unlike["kind"])])
    return [_NAMES.get(kind, kind.name.lower()) for kind in kinds]


def _effect(level: Match3Level, before: State, after: State, number: int) -> Effect:
    blast, cell, _ = after["blasts"][number]
    hit = np.any([before[name] != after[name] for name in ("kind", "count", "cover", "jelly")], 0)
    row, column = _place(cell)
    on_board = 0 <= row < level.shape[0] and 0 <= column < level.shape[1]
    cells = [_place(each) for each in np.flatnonzero(hit)]
    return Effect(Blast(blast).name.lower(), (row, column) if on_board else None, cells)


def _falls(level: Match3Level, unsettled: np.ndarray) -> list[Route]:
    """Let a copy fall in which each piece carries the number of its cell.

    Gravity moves `count` without reading it. No new piece has a count as high as a cell's number,
    once bombs have no fuse.
    """
    tagged = unsettled.copy()
    tagged["count"], tagged["fuse"] = np.arange(GRID), 0
    advance(tagged, Task.SETTLE)
    tags, loose = tagged["count"][0], tagged["traits"][0] & FALLS != 0
    passable = set(map(_place, np.flatnonzero(loose | (tagged["kind"][0] == Kind.EMPTY))))
    feeder, spawners = feeders(level), {place for place, cell in level.cells() if cell.emits}
    routes = []
    for cell in np.flatnonzero(loose & (tags != np.arange(GRID))):
        new = bool(tags[cell] < cell_at(0, 0))
        sources = spawners if new else {_place(tags[cell])}
        way = _way(sources, _place(cell), feeder, passable)
        routes.append(Route(_across_holes(way, level), new))
    return routes


def _way(
    sources: Container[Place], end: Place, feeder: dict[Place, Place], passable: set[Place]
) -> list[Place]:
    """From a source to `end`, with as few diagonal slides as can be."""
    ways, seen = deque([[end]]), set()
    while ways:
        way = ways.popleft()
        if way[0] in sources:
            return way
        if way[0] in passable and way[0] not in seen:
            seen.add(way[0])
            row, column = way[0]
            ways.extend([(row - 1, column + side), *way] for side in (-1, 1))
            if way[0] in feeder:
                ways.appendleft([feeder[way[0]], *way])
    raise AssertionError(f"no piece can fall to {end}")


def _across_holes(way: list[Place], level: Match3Level) -> list[Place]:
    """With the holes that it falls across, so that only a portal makes a jump."""
    cells = way[:1]
    for upper, lower in itertools.pairwise(way):
        if (upper, lower) not in level.portals:
            cells += [(row, upper[1]) for row in range(upper[0] + 1, lower[0])]
        cells.append(lower)
    return cells
