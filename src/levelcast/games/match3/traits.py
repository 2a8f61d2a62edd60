"""What a level is like, as numbers and names that compare between levels."""

from levelcast.games.match3.elements import Cover, Goal, Kind
from levelcast.games.match3.level import Match3Level

_ON_EVERY_LEVEL = {Kind.CANDY, Kind.EMPTY, Kind.HOLE, Kind.PRIMED}


def features(level: Match3Level) -> dict[str, float]:
    cells = [cell for _, cell in level.cells()]
    return {
        "move_limit": level.move_limit,
        "colours": level.colours,
        "cells": len(cells),
        "jelly": sum(cell.jelly for cell in cells),
        "blocker_layers": sum(cell.layers for cell in cells if cell.kind != Kind.BOMB),
    }


def elements(level: Match3Level) -> frozenset[str]:
    cells = [cell for _, cell in level.cells()]
    kinds = {cell.kind for cell in cells} | {supply.kind for supply in level.supplies}
    names = {_family(kind) for kind in kinds - _ON_EVERY_LEVEL}
    names |= {_family(cell.cover) for cell in cells if cell.cover}
    names |= {
        f"{'colour' if Goal.BLUE <= goal <= Goal.YELLOW else goal.name.lower()} goal"
        for goal, _ in level.goals
    }
    fixtures = {
        "jelly": any(cell.jelly for cell in cells),
        "portal": level.portals,
        "conveyor": level.conveyors,
    }
    return frozenset(names | {name for name, present in fixtures.items() if present})


def _family(element: Kind | Cover) -> str:
    """A stripe's direction and a chest's layers make no new element."""
    name = element.name.lower()
    return name.split("_")[0] if name.startswith(("striped", "chest")) else name
