"""Seeded 9×9 levels, symmetric from left to right as most designed levels are."""

import numpy as np

from levelcast.games.match3.elements import Goal, Kind
from levelcast.games.match3.level import Cell, Match3Level
from levelcast.games.match3.level_file import Board, with_top_spawners

SIDE = 9
Random = np.random.Generator
Goals = dict[Goal, int]


def generate(name: str, random: Random) -> Match3Level:
    colours = int(random.choice([4, 5, 6], p=[0.24, 0.6, 0.16]))
    board = [[Cell()] * SIDE for _ in range(SIDE)]
    if random.random() < 0.85:
        _paint(board, _patches(random, top=0, largest=2), kind=Kind.HOLE)
    board = with_top_spawners(board)
    if random.random() < 0.6:
        for _ in range(random.integers(1, 3)):
            layers = int(random.integers(1, 5))
            _paint(board, _patches(random, top=3, largest=3), kind=Kind.FROSTING, layers=layers)
    set_goals = (_jelly_goal, _order_goals, _score_goal)[random.choice(3, p=[0.5, 0.38, 0.12])]
    goals = set_goals(board, colours, random)
    star = goals.get(Goal.SCORE, 1000 * goals.get(Goal.JELLY, 2))
    stars = (star, 2 * star, 3 * star)
    cells = tuple(map(tuple, board))
    return Match3Level(name, 30, colours, tuple(sorted(goals.items())), stars, cells)


def _patches(random: Random, *, top: int, largest: int) -> np.ndarray:
    """A mask of a few rectangles and their mirror images, none above row `top`."""
    mask = np.zeros((SIDE, SIDE), bool)
    for _ in range(random.integers(1, 4)):
        row, column = random.integers(top, SIDE), random.integers(SIDE // 2 + 1)
        height, width = random.integers(1, largest + 1, 2)
        mask[row : row + height, column : column + width] = True
    return mask | mask[:, ::-1]


def _paint(board: Board, mask: np.ndarray, **changes: int) -> None:
    for row, column in np.argwhere(mask):
        if board[row][column].kind != Kind.HOLE:
            board[row][column] = board[row][column]._replace(**changes)  # type: ignore[arg-type]


def _jelly_goal(board: Board, colours: int, random: Random) -> Goals:
    jelly = 0
    while not jelly:
        for layers in range(1, random.integers(2, 4)):
            _paint(board, _patches(random, top=1, largest=5), jelly=layers)
        jelly = sum(cell.jelly for row in board for cell in row)
    return {Goal.JELLY: jelly}


def _order_goals(board: Board, colours: int, random: Random) -> Goals:
    plenty = {4: 3.0, 5: 1.3, 6: 0.7}[colours]  # fewer colours cascade more
    usual = {Goal(colour): 45 * plenty for colour in random.choice(colours, 2, replace=False) + 1}
    usual |= {Goal.STRIPED: 5 * plenty, Goal.WRAPPED: 2.5 * plenty, Goal.COLOUR_BOMB: plenty}
    usual[Goal(random.integers(Goal.STRIPED_STRIPED, Goal.STRIPED_COLOUR_BOMB + 1))] = plenty / 2
    options = {goal: max(1, round(n * random.uniform(0.6, 1.5))) for goal, n in usual.items()}
    chosen = random.choice(list(options), random.integers(1, 3), replace=False)
    goals = {Goal(goal): options[goal] for goal in chosen}
    frosting = sum(cell.layers for row in board for cell in row if cell.kind == Kind.FROSTING)
    if frosting and random.random() < 0.6:
        goals[Goal.FROSTING] = frosting
    return goals


def _score_goal(board: Board, colours: int, random: Random) -> Goals:
    usual = {4: 90, 5: 22, 6: 10}[colours]
    return {Goal.SCORE: 1000 * round(usual * random.uniform(0.6, 1.6))}
