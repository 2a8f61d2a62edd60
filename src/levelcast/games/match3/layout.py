"""A level laid out as the engine's record, ready to be dealt."""

import functools
import itertools

import numpy as np

from levelcast.games.match3.elements import CANNONS, MIXER_OUTPUTS, Goal, Kind
from levelcast.games.match3.engine.state import (
    COLOUR_BIT,
    DOWN,
    STATE,
    TRAITS,
    Refill,
    State,
    cell_at,
)
from levelcast.games.match3.level import Match3Level
from levelcast.games.match3.routes import (
    cake_corners,
    chutes,
    closed_slopes,
    exit_distances,
    feeders,
)
from levelcast.games.match3.score_attack import ScoreAttackLevel


@functools.lru_cache(maxsize=64)
def blank_state(level: Match3Level) -> np.ndarray:
    """A batch of one, not to be written to."""
    states = np.zeros(1, STATE)
    for lay in (_lay_cells, _lay_chutes, _lay_exits, _lay_conveyors, _lay_cannons, _lay_settings):
        lay(states[0], level)
    states.flags.writeable = False
    return states


def _lay_cells(state: State, level: Match3Level) -> None:
    state["kind"] = Kind.HOLE
    for index, (place, cell) in enumerate(level.cells()):
        at = state["cells"][index] = cell_at(*place)
        for field in ("kind", "cover", "jelly", "spawner", "exit"):
            state[field][at] = getattr(cell, field)
        state["count"][at] = cell.layers or (level.fuse if cell.kind == Kind.BOMB else 0)
        state["colour"][at] = COLOUR_BIT[cell.colour]
        state["cell_count"] += 1
    state["traits"] = TRAITS[state["cover"], state["kind"]]
    for quarter, corner in cake_corners(level).items():
        state["cake_corner"][cell_at(*quarter)] = cell_at(*corner)


def _lay_chutes(state: State, level: Match3Level) -> None:
    feeder, start = feeders(level), 0
    for number, run in enumerate(chutes(level)):
        members = [cell_at(*place) for place in run]
        state["chute_cells"][start : start + len(run)] = members
        state["chute_of"][members] = number
        if feeder.get(run[-1]) == run[0]:
            state["loop_bottom"][number] = members[0]
        elif _is_straight(state, members):
            state["straight_bottom"][number] = members[0]
            state["straight_top"][number] = members[-1]
        start += len(run)
        state["chute_start"][number + 1] = start
        state["chute_count"] += 1
    for source, gap in closed_slopes(level):
        state["closed_left" if source[1] < gap[1] else "closed_right"][cell_at(*gap)] = True


def _is_straight(state: State, members: list[int]) -> bool:
    upright = all(lower - upper == DOWN for lower, upper in itertools.pairwise(members))
    return upright and [cell for cell in members if state["spawner"][cell]] == members[-1:]


def _lay_exits(state: State, level: Match3Level) -> None:
    distances = exit_distances(level)
    farthest = max(distances.values(), default=0) + 1
    for place, distance in distances.items():
        state["exit_nearness"][cell_at(*place)] = 200 * (farthest - distance) // farthest


def _lay_conveyors(state: State, level: Match3Level) -> None:
    for loop in level.conveyors:
        members = [cell_at(*place) for place in loop]
        state["on_belt"][members] = True
        for pair in itertools.pairwise(reversed(members)):
            state["belt_swaps"][state["belt_count"]] = pair
            state["belt_count"] += 1


def _lay_cannons(state: State, level: Match3Level) -> None:
    for supply in level.supplies:
        cannon = list(CANNONS.values()).index(supply.kind)
        state["supplies"][cannon] = supply.every, supply.keep, supply.most
        state["armed"] |= 1 << cannon
        for place in level.sources_of(supply.kind):
            state["cannons"][cell_at(*place)] |= 1 << cannon


def _lay_settings(state: State, level: Match3Level) -> None:
    for goal, amount in level.goals:
        state["asked"][goal] = state["needed"][goal] = amount
    state["only_score"] = [goal for goal, _ in level.goals] == [Goal.SCORE]
    state["colours"], state["moves_left"] = level.colours, level.move_limit
    state["first_star"], state["fuse"] = level.stars[0], level.fuse
    state["kinds"] = sum(1 << kind for kind in level.kinds)
    state["boosters"] = [level.boosters.count(kind) for kind in Kind]
    makes = [MIXER_OUTPUTS[name] for name in level.mixers.makes]
    state["mixer_makes"][: len(makes)], state["mixer_choices"] = makes, len(makes)
    state["mixer_amount"], state["mixer_every"] = level.mixers.amount, level.mixers.every
    if isinstance(level, ScoreAttackLevel):
        state["score_attack"], state["no_specials"] = True, not level.specials
        state["refill"] = state["usual_refill"] = Refill.TABLE
