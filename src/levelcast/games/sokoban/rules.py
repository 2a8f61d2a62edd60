"""Sokoban's rules, compiled. A move is one push, with whatever walk comes before it.

Cells are numbered along the floor. The number after the last stands for every wall.
"""

import functools
from typing import NamedTuple

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.games.interface import WAIT
from levelcast.games.sokoban.level import STEPS, Warehouse

CUT_OFF, IN_REACH, BOX, WALL = range(4)  # what a cell holds
DIRECTIONS = len(STEPS)
HOPELESS = 10_000  # the pushes that a box needs from a cell where it can reach no goal

# The columns of an attempt's tally: where the player stands, and `Floor.pushes` over its boxes.
PLAYER, PUSHES = range(2)


class Floor(NamedTuple):
    places: np.ndarray  # (cells, 2): the row and the column
    neighbours: np.ndarray  # (cells + 1, DIRECTIONS)
    pushes: np.ndarray  # (cells + 1,): the fewest that take a lone box from here to a goal
    ends: np.ndarray  # (codes, 4): the row and the column of a push's box, before and after
    start: np.ndarray  # (cells + 1,): what each holds
    tally: np.ndarray  # (2,): at the start


@functools.lru_cache(maxsize=128)
def floor_of(level: Warehouse) -> Floor:
    numbers, wall = {cell: number for number, cell in enumerate(level.floor)}, len(level.floor)
    around = [[numbers.get((r + dr, c + dc), wall) for dr, dc in STEPS] for r, c in level.floor]
    pushes = [0 if cell in level.goals else HOPELESS for cell in level.floor] + [HOPELESS]
    for cell in (queue := [numbers[goal] for goal in level.goals]):  # pulling from the goals
        for direction, before in enumerate(around[cell]):
            if before != wall and around[before][direction] != wall and pushes[before] == HOPELESS:
                pushes[before] = pushes[cell] + 1
                queue.append(before)
    neighbours = np.array([*around, [wall] * DIRECTIONS], np.int32)
    start = np.array([BOX * (cell in level.boxes) for cell in level.floor] + [WALL], np.uint8)
    for cell in (queue := [numbers[level.player]]):
        start[cell] = IN_REACH
        queue += [each for each in around[cell] if start[each] == CUT_OFF and each not in queue]
    tally = [numbers[level.player], sum(pushes[numbers[box]] for box in level.boxes)]
    places = np.array(level.floor, np.uint8)
    ends = np.array(
        [[*at, at[0] + dr, at[1] + dc] for at in level.floor for dr, dc in STEPS], np.uint8
    )
    return Floor(
        places, neighbours, np.array(pushes, np.int32), ends, start, np.array(tally, np.int32)
    )


@entry_point
def legal_pushes(
    floor: Floor, cells: np.ndarray, tallies: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The codes and the offsets of `Moves`. A code is the box's cell × 4 + the direction."""
    neighbours, boxes = floor.neighbours, np.count_nonzero(floor.start == BOX)
    codes = np.empty(len(cells) * boxes * DIRECTIONS, np.int32)
    offsets, count = np.zeros(len(cells) + 1, np.int64), 0
    for row in range(len(cells)):
        for cell in range(cells.shape[1] if 0 < tallies[row, PUSHES] < HOPELESS else 0):
            if cells[row, cell] == BOX:
                for direction in range(DIRECTIONS):
                    codes[count] = cell * DIRECTIONS + direction
                    behind, ahead = neighbours[cell, direction ^ 2], neighbours[cell, direction]
                    count += (cells[row, behind] == IN_REACH) & (cells[row, ahead] < BOX)
        offsets[row + 1] = count
    return codes[:count], offsets


@entry_point
def push(floor: Floor, cells: np.ndarray, tallies: np.ndarray, codes: np.ndarray) -> int:
    """Returns -1, or the first attempt whose push is illegal, in which case nothing is played."""
    neighbours, pushes, wall = floor.neighbours, floor.pushes, cells.shape[1] - 1
    for row, code in enumerate(codes):
        cell, direction = code // DIRECTIONS, code % DIRECTIONS
        if code != WAIT and not (
            0 <= cell < wall
            and 0 < tallies[row, PUSHES] < HOPELESS
            and cells[row, cell] == BOX
            and cells[row, neighbours[cell, direction ^ 2]] == IN_REACH
            and cells[row, neighbours[cell, direction]] < BOX
        ):
            return row
    queue = np.empty(wall + 1, np.int32)
    for row, code in enumerate(codes):
        if code == WAIT:
            continue
        cell, held = code // DIRECTIONS, cells[row]
        ahead = neighbours[cell, code % DIRECTIONS]
        for each in range(wall):
            held[each] &= BOX
        held[cell], held[ahead], queue[0] = IN_REACH, BOX, cell
        tallies[row, PLAYER] = cell
        tallies[row, PUSHES] += pushes[ahead] - pushes[cell]
        if _is_frozen(floor, held, ahead):
            tallies[row, PUSHES] += HOPELESS
        head, tail = 0, 1
        while head < tail:
            for direction in range(DIRECTIONS):
                queue[tail] = beside = neighbours[queue[head], direction]
                if held[beside] == CUT_OFF:
                    held[beside] = IN_REACH
                    tail += 1
            head += 1
    return -1


@helper
def _is_frozen(floor: Floor, held: np.ndarray, box: int) -> bool:
    """Whether the box completes a square of four boxes and walls, with a box off its goal."""
    neighbours, pushes = floor.neighbours, floor.pushes
    for direction in range(DIRECTIONS):
        turned = (direction + 1) % DIRECTIONS
        one, other = neighbours[box, direction], neighbours[box, turned]
        if held[one] >= BOX and held[other] >= BOX:
            across = neighbours[one, turned] if held[one] == BOX else neighbours[other, direction]
            for cell in (box, one, other, across):
                if held[across] >= BOX and held[cell] == BOX and pushes[cell]:
                    return True
    return False


@entry_point
def boards(floor: Floor, cells: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """What each cell holds, as uint8 (2, n, rows, columns): the boxes, and the player's reach."""
    painted = np.zeros((2, len(cells), rows, columns), np.uint8)
    for row in range(len(cells)):
        for cell in range(len(floor.places)):
            down, right = floor.places[cell, 0], floor.places[cell, 1]
            painted[0, row, down, right] = cells[row, cell] == BOX
            painted[1, row, down, right] = cells[row, cell] == IN_REACH
    return painted
