"""A level laid out as the engine's record, ready to be dealt."""

import functools

import numpy as np

from levelcast.games.match3.elements import Goal, Kind
from levelcast.games.match3.engine.state import COLOUR_BIT, STATE, TRAITS, cell_at
from levelcast.games.match3.level import Match3Level, Place


def chutes(level: Match3Level) -> list[list[Place]]:
    """The runs of cells that pieces fall through, each from its bottom up."""
    cells = dict(level.cells())
    feeder: dict[Place, Place] = {}
    for (row, column), cell in cells.items():
        above = next((r for r in reversed(range(row)) if (r, column) in cells), None)
        if above is not None and not (cell.spawner and above < row - 1):
            feeder[row, column] = (above, column)
    feeding = set(feeder.values())
    runs = [[place] for place in cells if place not in feeding]
    for run in runs:
        while run[-1] in feeder:
            run.append(feeder[run[-1]])
    return runs


@functools.lru_cache(maxsize=64)
def blank_state(level: Match3Level) -> np.ndarray:
    """A batch of one, not to be written to."""
    states = np.zeros(1, STATE)
    state = states[0]
    state["kind"] = Kind.HOLE
    for index, (place, cell) in enumerate(level.cells()):
        at = state["cells"][index] = cell_at(*place)
        state["kind"][at], state["count"][at] = cell.kind, cell.layers
        state["colour"][at] = COLOUR_BIT[cell.colour]
        state["jelly"][at], state["spawner"][at] = cell.jelly, cell.spawner
        state["cell_count"] += 1
    state["traits"] = TRAITS[state["kind"]]

    start = 0
    for number, run in enumerate(chutes(level)):
        members = [cell_at(*place) for place in run]
        state["chute_cells"][start : start + len(run)] = members
        state["chute_of"][members] = number
        start += len(run)
        state["chute_start"][number + 1] = start
        state["chute_count"] += 1

    for goal, amount in level.goals:
        state["asked"][goal] = state["needed"][goal] = amount
    state["only_score"] = [goal for goal, _ in level.goals] == [Goal.SCORE]
    state["colours"], state["moves_left"] = level.colours, level.move_limit
    state["first_star"] = level.stars[0]
    states.flags.writeable = False
    return states
