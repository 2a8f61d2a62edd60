"""What designers ask about a level: its features, its faults, and small edits to it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Edit, Findings
from levelcast.games.interface import Ending, Outcome
from levelcast.games.match3.elements import (
    COLOURS,
    ELEMENTS,
    ORDERED_AS,
    PERMANENT,
    Cover,
    Goal,
    Kind,
)
from levelcast.games.match3.level import Cell, Match3Level, Place, exit_distances, reachable
from levelcast.games.match3.notation import plain_name, read_places, write_place

DEALS = 50
FEWEST_COLOURS = 4  # with three, cascades play the level by themselves
GOAL_STEPS = (0.1, 0.25)
_COLOUR_SIZE = 0.5  # a colour more or fewer changes how the whole level feels
_LAYERED = (Kind.FROSTING, Kind.POPCORN, Kind.MIXER)
_MOST_JELLY = 2
_MOST_POINTS_A_MOVE = 500_000  # twice what the most demanding of 1,300 published levels asks
_ON_EVERY_LEVEL = {Kind.CANDY, Kind.EMPTY, Kind.HOLE, Kind.PRIMED}


def level_features(level: Match3Level) -> dict[str, float]:
    cells = [cell for _, cell in level.cells()]
    return {
        "move_limit": level.move_limit,
        "colours": level.colours,
        "cells": len(cells),
        "jelly": level.jelly,
        "blocker_layers": sum(cell.layers for cell in cells if cell.kind != Kind.BOMB),
    }


def level_elements(level: Match3Level) -> frozenset[str]:
    cells = [cell for _, cell in level.cells()]
    kinds = {cell.kind for cell in cells} | {supply.kind for supply in level.supplies}
    names = {_family(kind) for kind in kinds - _ON_EVERY_LEVEL}
    names |= {_family(cell.cover) for cell in cells if cell.cover}
    names |= {
        f"{'colour' if Goal.BLUE <= goal <= Goal.YELLOW else goal.name.lower()} goal"
        for goal, _ in level.goals
    }
    fixtures = {"jelly": level.jelly, "portal": level.portals, "conveyor": level.conveyors}
    return frozenset(names | {name for name, present in fixtures.items() if present})


def _family(element: Kind | Cover) -> str:
    """A stripe's direction and a chest's layers make no new element."""
    name = element.name.lower()
    return name.split("_")[0] if name.startswith(("striped", "chest")) else name


def check(level: Match3Level, dealt: Outcome) -> Findings:
    """The errors and warnings. `dealt` is how a sample of attempts stand before any move."""
    findings = Findings(list(_unsupplied_goals(level)), list(_idle_elements(level)))
    _check_ingredient_routes(level, findings)
    is_usual = level.colours >= FEWEST_COLOURS  # or else one cascade can score millions
    if is_usual and level.stars[0] > _MOST_POINTS_A_MOVE * level.move_limit:
        findings.warnings.append(
            f"stars: the first star asks for {level.stars[0]:,} points in {level.move_limit} "
            "moves, and an attempt that scores less is lost. Lower it."
        )
    if np.all(dealt.ending == Ending.NO_LEGAL_MOVE):
        findings.errors.append(
            "board: no deal starts with a move. Open up more cells, or use fewer colours."
        )
    return findings


def _cells(places: Iterable[Place]) -> str:
    names = [write_place(place) for place in sorted(places)]
    return " ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def _unsupplied_goals(level: Match3Level) -> Iterator[str]:
    for goal, amount in level.goals:
        if amount > (supply := goal_supply(level, goal)):
            yield (
                f"goals.{goal.name.lower()}: asks for {amount}, and the level can supply "
                f"{supply}. Lower the goal, or add a source of {plain_name(goal.name)}."
            )


def goal_supply(level: Match3Level, goal: Goal) -> float:
    """The most that could ever count towards a goal."""
    cells = [cell for _, cell in level.cells()]
    if goal == Goal.JELLY:
        return sum(cell.jelly for cell in cells if cell.kind not in PERMANENT)
    if level.colours < goal <= len(COLOURS) and Kind.LUCKY not in level.kinds:
        return sum(cell.colour == goal for cell in cells)
    if goal not in (Goal.FROSTING, Goal.CHOCOLATE, Goal.POPCORN, Goal.SWIRL, Goal.INGREDIENTS):
        return math.inf
    (kind,) = (kind for kind, counted in ORDERED_AS.items() if counted == goal)
    live = tuple(supply for supply in level.supplies if level.sources_of(supply.kind))
    arrivals = level.arrivals if live == level.supplies else replace(level, supplies=live).arrivals
    if kind in arrivals and any(cell.emits for cell in cells):
        return math.inf
    return sum(cell.layers if kind == Kind.FROSTING else 1 for cell in cells if cell.kind == kind)


def _idle_elements(level: Match3Level) -> Iterator[str]:
    cells = dict(level.cells())
    fed = reachable(level, (place for place, cell in cells.items() if cell.emits))
    if unfed := reachable(level, cells) - fed:
        yield (
            f"{_cells(unfed)}: no spawner feeds these cells, so once empty they never fill. "
            "If that is not meant, add a spawner or a portal."
        )
    chests = [place for place, cell in cells.items() if cell.cover >= Cover.CHEST_1]
    if chests and Kind.KEY not in level.kinds:
        yield f"{_cells(chests)}: these chests never open. Place keys, or add a `supply` of them."
    supplied = {supply.kind for supply in level.supplies}
    if idle := [place for place, cell in cells.items() if set(cell.cannons) - supplied]:
        yield f"{_cells(idle)}: these cannons never fire. Give their piece a rate under `supply`."


def _check_ingredient_routes(level: Match3Level, findings: Findings) -> None:
    owed = dict(level.goals).get(Goal.INGREDIENTS, 0)
    if not owed:
        return
    placed = [place for place, cell in level.cells() if cell.kind == Kind.INGREDIENT]
    sources = level.sources_of(Kind.INGREDIENT) if owed > len(placed) else []
    stuck = {*placed, *sources} - set(exit_distances(level))
    hopeless = len(set(placed) - stuck) < owed and (set(placed) & stuck or set(sources) <= stuck)
    if stuck:
        (findings.errors if hopeless else findings.warnings).append(
            f"{_cells(stuck)}: an ingredient from here has no route to an exit. "
            "Add an exit or a portal, or move its source."
        )


def unlocked(
    level: Match3Level, cells: Sequence[str], goals: Sequence[str]
) -> tuple[dict[Place, Cell], set[Goal]]:
    """The cells that are not named, and the goals that are."""
    locked = {place for name in cells for place in read_places([name], "locked cells", level.board)}
    free = {place: cell for place, cell in level.cells() if place not in locked}
    known = {goal.name.lower(): goal for goal, _ in level.goals}
    for name in goals:
        if name not in known:
            problem = f"the level has no goal {name!r}"
            raise LevelcastError(problem, place="locked goals", remedy=suggest(name, list(known)))
    return free, {known[name] for name in goals}


def small_edits(level: Match3Level, cells: Sequence[str], goals: Sequence[str]) -> list[Edit]:
    """Easier and harder variants that stay recognisable, and keep the named cells and goals."""
    free, fixed = unlocked(level, cells, goals)
    edits = list(_goal_counts(level, fixed))
    for step in (-1, 1):
        edits += colour_edits(level, step)
        edits += _blockers(level, free, step)
        edits += _jelly(level, free, step) if Goal.JELLY not in fixed else ()
    return edits


def colour_edits(level: Match3Level, step: int) -> Iterator[Edit]:
    if min(FEWEST_COLOURS, level.colours) <= (colours := level.colours + step) <= len(COLOURS):
        edited = replace(level, colours=colours)
        if all(goal_supply(edited, goal) >= goal_supply(level, goal) for goal, _ in level.goals):
            description = f"{colours} colours instead of {level.colours}"
            yield Edit(description, edited, step < 0, _COLOUR_SIZE)


def _goal_counts(level: Match3Level, fixed: set[Goal]) -> Iterator[Edit]:
    for goal, amount in level.goals:
        if goal in fixed or (goal == Goal.JELLY and amount == level.jelly):
            continue
        steps = {max(1, round(amount * share)) for share in GOAL_STEPS}
        for asked in sorted(amount + sign * step for step in steps for sign in (-1, 1)):
            if asked >= 1:
                description = f"{plain_name(goal.name)} goal of {asked} instead of {amount}"
                size = abs(asked - amount) / amount / len(level.goals)
                yield Edit(description, with_goal(level, goal, asked), asked < amount, size)


def _blockers(level: Match3Level, free: dict[Place, Cell], step: int) -> Iterator[Edit]:
    for kind in _LAYERED:
        changes = {
            place: cell._replace(layers=layers, kind=kind if layers else Kind.CANDY)
            for place, cell in free.items()
            if cell.kind == kind and (layers := cell.layers + step) <= ELEMENTS[kind].layers
        }
        if changes:
            yield layer_edit(level, changes, plain_name(kind.name), step)


def _jelly(level: Match3Level, free: dict[Place, Cell], step: int) -> Iterator[Edit]:
    """Between single and double, so that the jelly keeps its shape."""
    changes = {
        place: cell._replace(jelly=cell.jelly + step)
        for place, cell in free.items()
        if cell.jelly and 1 <= cell.jelly + step <= _MOST_JELLY
    }
    if changes and dict(level.goals).get(Goal.JELLY) == level.jelly:
        yield layer_edit(level, changes, "jelly", step)


def layer_edit(level: Match3Level, changes: dict[Place, Cell], name: str, step: int) -> Edit:
    size = len(changes) / len(list(level.cells()))
    edited = with_cells(level, changes)
    if edited.jelly != level.jelly:  # which is edited only where all of it is asked for
        edited = with_goal(edited, Goal.JELLY, edited.jelly)
    return Edit(layer_words(name, step, len(changes)), edited, step < 0, size)


def layer_words(name: str, step: int, cells: int) -> str:
    layers = "a layer" if abs(step) == 1 else f"{abs(step)} layers"
    return f"{layers} {'more' if step > 0 else 'less'} of {name} on {cells} cell{'s' * (cells > 1)}"


def with_cells(level: Match3Level, changes: dict[Place, Cell]) -> Match3Level:
    board = tuple(
        tuple(changes.get((row, column), cell) for column, cell in enumerate(line))
        for row, line in enumerate(level.board)
    )
    return replace(level, board=board)


def with_goal(level: Match3Level, goal: Goal, amount: int) -> Match3Level:
    if goal == Goal.SCORE:  # or the first star would go on asking for the old score
        level = replace(level, stars=(min(level.stars[0], amount), *level.stars[1:]))
    return replace(level, goals=tuple((dict(level.goals) | {goal: amount}).items()))
