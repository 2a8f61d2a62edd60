"""What a designer would want to know about a level before simulating it."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from levelcast.games.capabilities import Findings
from levelcast.games.interface import Ending, Outcome
from levelcast.games.match3.elements import COLOURS, ORDERED_AS, Cover, Goal, Kind
from levelcast.games.match3.level import Match3Level, Place
from levelcast.games.match3.notation import spoken, write_place
from levelcast.games.match3.routes import exit_distances, reachable

DEALS = 50


def check(level: Match3Level, dealt: Outcome) -> Findings:
    """`dealt` is how a sample of attempts stand before their first move."""
    findings = Findings()
    findings.errors.extend(_unsupplied_goals(level))
    findings.warnings.extend([*_dry_cells(level), *_idle_elements(level)])
    _check_ingredient_routes(level, findings)
    _check_deals(dealt, findings)
    return findings


def _cells(places: Iterable[Place]) -> str:
    names = [write_place(place) for place in sorted(places)]
    return " ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def _unsupplied_goals(level: Match3Level) -> Iterator[str]:
    for goal, amount in level.goals:
        if amount > (supply := _supply(level, goal)):
            yield (
                f"goals.{goal.name.lower()}: asks for {amount}, and the level can supply "
                f"{supply}. Lower the goal, or add a source of {spoken(goal.name)}."
            )


def _supply(level: Match3Level, goal: Goal) -> float:
    """The most that could ever count towards a goal."""
    cells = [cell for _, cell in level.cells()]
    if goal == Goal.JELLY:
        permanent = (Kind.CHOCOLATE_SPAWNER, Kind.BOBBER)
        return sum(cell.jelly for cell in cells if cell.kind not in permanent)
    if level.colours < goal <= len(COLOURS) and Kind.LUCKY not in level.kinds:
        return sum(cell.colour == goal for cell in cells)
    if goal not in (Goal.FROSTING, Goal.CHOCOLATE, Goal.POPCORN, Goal.SWIRL, Goal.INGREDIENTS):
        return math.inf
    (kind,) = (kind for kind, counted in ORDERED_AS.items() if counted == goal)
    if kind in level.arrivals and any(cell.spawner for cell in cells):
        return math.inf
    return sum(cell.layers if kind == Kind.FROSTING else 1 for cell in cells if cell.kind == kind)


def _dry_cells(level: Match3Level) -> Iterator[str]:
    cells = dict(level.cells())
    fed = reachable(level, (place for place, cell in cells.items() if cell.spawner))
    if dry := reachable(level, cells) - fed:
        yield (
            f"{_cells(dry)}: no spawner feeds these cells, so once empty they never fill. "
            "If that is not meant, add a spawner or a portal."
        )


def _idle_elements(level: Match3Level) -> Iterator[str]:
    cells = dict(level.cells())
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


def _check_deals(dealt: Outcome, findings: Findings) -> None:
    dead = np.mean(dealt.ending == Ending.NO_LEGAL_MOVE)
    if dead:
        (findings.errors if dead == 1 else findings.warnings).append(
            f"board: {dead:.0%} of {len(dealt.ending)} deals start with no move, even after a "
            "shuffle. Open up more cells, or use fewer colours."
        )
