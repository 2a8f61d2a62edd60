"""How far an attempt is from its goals, and how it ends."""

from levelcast.core.compiled import helper
from levelcast.games.interface import Ending
from levelcast.games.match3.elements import Goal
from levelcast.games.match3.engine.mechanics import ingredients
from levelcast.games.match3.engine.state import GOALS, State

LEFTOVER_MOVE_POINTS = 3000


@helper
def goals_left(state: State) -> float:
    """The mean, over the level's goals, of the share still needed. A score attack is never done."""
    if state.score_attack:
        return 1.0
    left, asked = 0.0, 0
    for goal in range(GOALS):
        if state.asked[goal]:
            needed = float(state.needed[goal])
            if goal == Goal.INGREDIENTS and needed:
                needed = max(0.1, needed - ingredients.on_their_way(state))
            left += min(1.0, needed / state.asked[goal])
            asked += 1
    return left / asked


@helper
def judge(state: State) -> Ending:
    """The ending that the settled board has earned. A win has still to pass `score_win`."""
    state.needed[Goal.SCORE.value] = max(0, state.asked[Goal.SCORE.value] - state.score)
    if not (state.only_score and state.moves_left) and _all_met(state):
        return Ending.WON
    return Ending.PLAYING if state.moves_left else Ending.OUT_OF_MOVES


@helper
def _all_met(state: State) -> bool:
    needed = 0
    for goal in range(GOALS):
        needed |= state.needed[goal]
    return not (needed or state.score_attack)


@helper
def score_win(state: State) -> Ending:
    state.score += LEFTOVER_MOVE_POINTS * state.moves_left
    return Ending.WON if state.score >= state.first_star else Ending.LOW_SCORE
