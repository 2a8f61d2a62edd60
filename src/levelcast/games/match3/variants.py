"""Other versions of a level: edits in fine steps, and variations that keep its character."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from levelcast.games.capabilities import Edit
from levelcast.games.match3.design import (
    colour_edits,
    goal_supply,
    layer_edit,
    layer_words,
    unlocked,
    with_cells,
    with_goal,
)
from levelcast.games.match3.elements import ELEMENTS, MAX_FUSE, Goal, Kind
from levelcast.games.match3.level import Cell, Match3Level, Place
from levelcast.games.match3.level_file import MAX_AMOUNT
from levelcast.games.match3.notation import plain_name

_GOAL_STEP, _GOAL_STEPS = 1.015, 110  # as far as a fifth of a goal, or five times it
_PARTIAL_JELLY_SIZE = 0.3  # a level that asks for only some of its jelly is of another kind
_SHORTEST_FUSE = 5
_VARIED = (0.1, 0.3)  # the share of its cells that a variation changes
_BULK = (Kind.CANDY, Kind.FROSTING, Kind.SWIRL, Kind.CHOCOLATE)  # what a patch may hold


def dials(
    level: Match3Level, easier: bool, cells: Sequence[str], goals: Sequence[str]
) -> list[list[Edit]]:
    """Series of ever larger edits, those that a player would notice least first."""
    free, fixed = unlocked(level, cells, goals)
    asked, step = dict(level.goals), -1 if easier else 1
    whole = {Goal.JELLY} if asked.get(Goal.JELLY) == level.jelly else set()
    found = [
        _goal_dial(level, set(asked) - fixed - whole, step),
        _fuse_dial(level, step),
        _layer_dial(level, free, "jelly", step) if whole - fixed else (),
        _layer_dial(level, free, "frosting", step) if Goal.FROSTING not in asked else (),
        colour_edits(level, step),
        _goal_dial(level, set(asked) - fixed, step, _PARTIAL_JELLY_SIZE) if whole - fixed else (),
    ]
    return [edits for dial in found if (edits := list(dial))]


def _goal_dial(level: Match3Level, goals: set[Goal], step: int, size: float = 0) -> Iterator[Edit]:
    old = last = {goal: amount for goal, amount in level.goals if goal in goals}
    most = {goal: max(old[goal], min(goal_supply(level, goal), MAX_AMOUNT)) for goal in old}
    for factor in _GOAL_STEP ** (step * np.arange(1, _GOAL_STEPS)):
        # To three figures, as a designer would write a score.
        new = {
            g: int(min(max(1, round(float(f"{n * factor:.3g}"))), most[g])) for g, n in old.items()
        }
        if new != last:
            edited, last = level, new
            for goal in goals:
                edited = with_goal(edited, goal, new[goal])
            change = np.mean([abs(np.log(new[goal] / old[goal])) for goal in old])
            yield Edit(
                ", ".join(edits_between(level, edited)), edited, step < 0, size + float(change)
            )


def _fuse_dial(level: Match3Level, step: int) -> Iterator[Edit]:
    placed = any(cell.kind == Kind.BOMB and not cell.layers for _, cell in level.cells())
    if placed or Kind.BOMB in level.arrivals:
        longest = min(3 * level.fuse, MAX_FUSE)
        for fuse in range(
            level.fuse - step, longest + 1 if step < 0 else _SHORTEST_FUSE - 1, -step
        ):
            edited = replace(level, fuse=fuse)
            size = abs(float(np.log(fuse / level.fuse))) / 2
            yield Edit(edits_between(level, edited)[0], edited, step < 0, size)


def _layer_dial(
    level: Match3Level, free: dict[Place, Cell], name: str, step: int
) -> Iterator[Edit]:
    """A layer more or less on ever more cells, in mirrored pairs. Each cell keeps at least one."""
    field, most = ("jelly", 2) if name == "jelly" else ("layers", ELEMENTS[Kind.FROSTING].layers)
    cells = {
        place: cell._replace(**{field: layers + step})
        for place, cell in free.items()
        if (layers := getattr(cell, field)) and 1 <= layers + step <= most
        if name == "jelly" or cell.kind == Kind.FROSTING
    }

    def pair(place: Place) -> tuple[int, int]:
        return -place[0], min(place[1], level.shape[1] - 1 - place[1])

    changes: dict[Place, Cell] = {}
    for _, places in itertools.groupby(sorted(cells, key=pair), pair):
        changes |= {place: cells[place] for place in places}
        edit = layer_edit(level, changes, name, step)
        yield replace(edit, size=edit.size / 2)


def edits_between(old: Match3Level, new: Match3Level) -> list[str]:
    words, was = [], dict(old.goals)
    for goal, amount in new.goals:
        is_whole = goal == Goal.JELLY and (was[goal], amount) == (old.jelly, new.jelly)
        if amount != was[goal] and not is_whole:
            words.append(f"{plain_name(goal.name)} goal of {amount:,} instead of {was[goal]:,}")
    words += [f"a fuse of {new.fuse} instead of {old.fuse}"] * (new.fuse != old.fuse)
    words += [f"{new.colours} colours instead of {old.colours}"] * (new.colours != old.colours)
    if new.board != old.board:
        pairs = [(cell, new.board[row][column]) for (row, column), cell in old.cells()]
        steps = Counter(("jelly", after.jelly - cell.jelly) for cell, after in pairs)
        steps.update(("frosting", after.layers - cell.layers) for cell, after in pairs)
        words += [layer_words(*key, count) for key, count in sorted(steps.items()) if key[1]]
    return words


def variation(level: Match3Level, name: str, random: np.random.Generator) -> Match3Level | None:
    """The level with patches of its own blockers and jelly added or taken away, and a few holes.

    Its portals, conveyors, spawners, exits and kinds of goal stay. None if a draw comes to nothing.
    """
    varied, wanted = replace(level, id=name), random.uniform(*_VARIED)
    shapes = [[cell.kind == Kind.HOLE for cell in row] for row in level.board]
    mirrored = all(row == row[::-1] for row in shapes)
    brushes = _brushes(level)
    for _ in range(40):
        if difference(level, varied) >= wanted:
            break
        brush, longest = brushes[random.integers(len(brushes))]
        corner, sides = random.integers(level.shape), random.integers(1, longest + 1, 2)
        patch = set(itertools.product(*map(range, corner, corner + sides)))
        patch |= {(row, level.shape[1] - 1 - column) for row, column in patch if mirrored}
        painted = {place: brush(place, cell) for place, cell in varied.cells() if place in patch}
        varied = with_cells(varied, painted)
    for goal, amount in level.goals:  # each asks for the same share of what there is
        was, now = goal_supply(level, goal), goal_supply(varied, goal)
        if not now:
            return None
        if was != now:
            varied = with_goal(varied, goal, max(1, round(min(amount * now / was, 2 * amount))))
    if dict(level.goals).get(Goal.JELLY) == level.jelly:
        varied = with_goal(varied, Goal.JELLY, varied.jelly)
    keeps_kinds = varied.kinds >= level.kinds - {Kind.HOLE}
    return varied if keeps_kinds and difference(level, varied) >= _VARIED[0] else None


def _brushes(level: Match3Level) -> list[tuple[Callable[[Place, Cell], Cell], int]]:
    """Each with the longest side of its patches."""
    cells = dict(level.cells())
    riding = {place for loop in level.conveyors for place in loop}
    linked = riding | {place for portal in level.portals for place in portal}

    def piece(like: Cell) -> Callable[[Place, Cell], Cell]:
        def brush(place: Place, cell: Cell) -> Cell:
            if cell.kind not in _BULK or cell.emits or place in riding:
                return cell
            return cell._replace(kind=like.kind, layers=like.layers, cover=like.cover, colour=0)

        return brush

    def jelly(layers: int) -> Callable[[Place, Cell], Cell]:
        return lambda _, cell: cell._replace(jelly=layers) if cell.kind in _BULK else cell

    def hole(place: Place, cell: Cell) -> Cell:
        return Cell(Kind.HOLE) if cell._replace(jelly=0) == Cell() and place not in linked else cell

    pieces = {Cell(c.kind, 0, c.layers, c.cover) for c in cells.values() if c.kind in _BULK}
    layers = {cell.jelly for cell in cells.values()} | {0}
    return [
        *((piece(like), 3) for like in sorted(pieces | {Cell()})),
        *((jelly(count), 3) for count in sorted(layers) if level.jelly),
        (hole, 2),
    ]


def difference(one: Match3Level, other: Match3Level) -> float:
    """The share of the cells that differ, of those that either level has."""
    first, second = dict(one.cells()), dict(other.cells())
    places = first.keys() | second.keys()
    return sum(first.get(place) != second.get(place) for place in places) / len(places)
