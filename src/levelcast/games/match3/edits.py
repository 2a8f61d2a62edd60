"""Small changes that make a level easier or harder and leave it recognisable."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import Edit
from levelcast.games.match3.elements import COLOURS, ELEMENTS, Goal, Kind
from levelcast.games.match3.level import Cell, Match3Level, Place
from levelcast.games.match3.level_file import read_places
from levelcast.games.match3.notation import spoken

FEWEST_COLOURS = 4  # with three, cascades play the level by themselves
GOAL_STEPS = (0.1, 0.25)
_COLOUR_SIZE = 0.5  # a colour more or fewer changes how the whole level feels
_LAYERED = (Kind.FROSTING, Kind.POPCORN, Kind.MIXER)
_MOST_JELLY = 2


def small_edits(level: Match3Level, cells: Sequence[str], goals: Sequence[str]) -> list[Edit]:
    board = [list(row) for row in level.board]
    locked = {place for name in cells for place in read_places([name], "locked cells", board)}
    free = {place: cell for place, cell in level.cells() if place not in locked}
    fixed = _named_goals(level, goals)
    found = list(_goal_counts(level, fixed))
    for step in (-1, 1):
        found += [*_colours(level, step), *_blockers(level, free, step)]
        found += _jelly(level, free, step) if Goal.JELLY not in fixed else ()
    return found


def _named_goals(level: Match3Level, names: Sequence[str]) -> set[Goal]:
    known = {goal.name.lower(): goal for goal, _ in level.goals}
    for name in names:
        if name not in known:
            problem = f"the level has no goal {name!r}"
            raise LevelcastError(problem, place="locked goals", remedy=suggest(name, list(known)))
    return {known[name] for name in names}


def _colours(level: Match3Level, step: int) -> Iterator[Edit]:
    colours = level.colours + step
    if min(FEWEST_COLOURS, level.colours) <= colours <= len(COLOURS):
        description = f"{colours} colours instead of {level.colours}"
        yield Edit(description, replace(level, colours=colours), step < 0, _COLOUR_SIZE)


def _goal_counts(level: Match3Level, fixed: set[Goal]) -> Iterator[Edit]:
    for goal, amount in level.goals:
        if goal in fixed or (goal == Goal.JELLY and amount == _all_jelly(level)):
            continue
        steps = {max(1, round(amount * share)) for share in GOAL_STEPS}
        for asked in sorted(amount + sign * step for step in steps for sign in (-1, 1)):
            if asked >= 1:
                description = f"{spoken(goal.name)} goal of {asked} instead of {amount}"
                size = abs(asked - amount) / amount / len(level.goals)
                yield Edit(description, _with_goal(level, goal, asked), asked < amount, size)


def _blockers(level: Match3Level, free: dict[Place, Cell], step: int) -> Iterator[Edit]:
    for kind in _LAYERED:
        changes = {
            place: cell._replace(layers=layers, kind=kind if layers else Kind.CANDY)
            for place, cell in free.items()
            if cell.kind == kind and (layers := cell.layers + step) <= ELEMENTS[kind].layers
        }
        if changes:
            yield _layer_edit(level, changes, spoken(kind.name), step)


def _jelly(level: Match3Level, free: dict[Place, Cell], step: int) -> Iterator[Edit]:
    """Between single and double, so that the jelly keeps its shape."""
    changes = {
        place: cell._replace(jelly=cell.jelly + step)
        for place, cell in free.items()
        if cell.jelly and 1 <= cell.jelly + step <= _MOST_JELLY
    }
    if changes and dict(level.goals).get(Goal.JELLY) == _all_jelly(level):
        edit = _layer_edit(level, changes, "jelly", step)
        asked = _all_jelly(level) + step * len(changes)
        yield replace(edit, level=_with_goal(_with_cells(level, changes), Goal.JELLY, asked))


def _layer_edit(level: Match3Level, changes: dict[Place, Cell], name: str, step: int) -> Edit:
    cells = f"{len(changes)} cell{'s' * (len(changes) > 1)}"
    description = f"a layer {'more' if step > 0 else 'less'} of {name} on {cells}"
    size = len(changes) / len(list(level.cells()))
    return Edit(description, _with_cells(level, changes), step < 0, size)


def _with_cells(level: Match3Level, changes: dict[Place, Cell]) -> Match3Level:
    board = tuple(
        tuple(changes.get((row, column), cell) for column, cell in enumerate(line))
        for row, line in enumerate(level.board)
    )
    return replace(level, board=board)


def _with_goal(level: Match3Level, goal: Goal, amount: int) -> Match3Level:
    if goal == Goal.SCORE:  # or the first star would go on asking for the old score
        level = replace(level, stars=(min(level.stars[0], amount), *level.stars[1:]))
    return replace(level, goals=tuple((dict(level.goals) | {goal: amount}).items()))


def _all_jelly(level: Match3Level) -> int:
    return sum(cell.jelly for _, cell in level.cells())
