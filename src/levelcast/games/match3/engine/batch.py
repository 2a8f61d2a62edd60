"""The engine's entry points: each loops over the attempts of a batch."""

from enum import IntEnum

import numpy as np

from levelcast.core.compiled import entry_point
from levelcast.games.interface import WAIT, Ending
from levelcast.games.match3.engine import goals, turn
from levelcast.games.match3.engine.board import roll, wide
from levelcast.games.match3.engine.hints import prefetch
from levelcast.games.match3.engine.state import BORDER, DOWN
from levelcast.games.match3.engine.swaps import cells_of, find_swaps, is_legal


class Task(IntEnum):
    BEGIN = 0
    STEP = 1
    PLAY_OUT = 2
    REVIVE = 3


@entry_point
def advance(states: np.ndarray, task: int, codes: np.ndarray) -> int:
    """Do a task in every attempt, and return the number of moves played.

    The tasks share an entry point because each entry point compiles the whole engine anew.
    """
    played = 0
    for row in range(len(states)):
        state = states[row]
        if task == Task.BEGIN:
            turn.begin(state)
        elif task == Task.REVIVE:
            if state.ending == Ending.OUT_OF_MOVES and state.moves_left:
                state.ending = Ending.PLAYING if state.legal_count else turn.unstick(state)
        elif task == Task.PLAY_OUT:
            while state.ending == Ending.PLAYING:
                turn.play(state, wide(state.legal[roll(state, state.legal_count)]))
                played += 1
        elif codes[row] != WAIT:
            prefetch(states[min(row + 1, len(states) - 1)])
            turn.play(state, wide(codes[row]))
            played += 1
    return played


@entry_point
def first_illegal(states: np.ndarray, codes: np.ndarray) -> int:
    for row in range(len(states)):
        state, code = states[row], wide(codes[row])
        if code != WAIT and not (state.ending == Ending.PLAYING and is_legal(state, code)):
            return row
    return -1


@entry_point
def refresh_legal_moves(states: np.ndarray) -> None:
    for row in range(len(states)):
        find_swaps(states[row])
        if not states[row].legal_count:
            states[row].ending = Ending.NO_LEGAL_MOVE


@entry_point
def legal_moves(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.zeros(len(states) + 1, np.int64)
    for row in range(len(states)):
        state = states[row]
        offsets[row + 1] = offsets[row] + (state.ending == Ending.PLAYING) * state.legal_count
    codes = np.empty(offsets[-1], np.int32)
    for row in range(len(states)):
        listed, start = states[row].legal, np.uint64(offsets[row])
        for index in range(offsets[row + 1] - offsets[row]):
            codes[start + np.uint64(index)] = listed[index]  # unsigned, so that it is vectorised
    return codes, offsets


@entry_point
def move_cells(codes: np.ndarray) -> np.ndarray:
    cells = np.empty((len(codes), 4), np.uint8)
    for move in range(len(codes)):
        first, second = cells_of(wide(codes[move]))
        cells[move, 0], cells[move, 1] = first // DOWN - BORDER, first % DOWN - BORDER
        cells[move, 2], cells[move, 3] = second // DOWN - BORDER, second % DOWN - BORDER
    return cells


@entry_point
def goals_left(states: np.ndarray) -> np.ndarray:
    left = np.empty(len(states))
    for row in range(len(states)):
        left[row] = goals.goals_left(states[row])
    return left
