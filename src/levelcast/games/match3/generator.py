"""Seeded 9×9 levels: a board, some elements, then goals that the level can supply."""

import numpy as np

from levelcast.games.match3.decorations import DECORATIONS, SIDE, Draft
from levelcast.games.match3.elements import ORDERED_AS, Goal, Kind
from levelcast.games.match3.level import Match3Level, with_top_spawners

Goals = dict[Goal, int]


def generate(name: str, random: np.random.Generator) -> Match3Level:
    draft = Draft(random, colours=int(random.choice([4, 5, 6], p=[0.24, 0.6, 0.16])))
    if random.random() < 0.85:
        draft.paint(draft.patches(top=0, largest=2), kind=Kind.HOLE)
    draft.board = with_top_spawners(draft.board)
    for decorate, chance in DECORATIONS:
        if random.random() < chance:
            decorate(draft)
    goals: Goals = {}
    for set_goals in _MODES[random.choice(len(_MODES), p=_MODE_SHARES)]:
        goals |= set_goals(draft)
    star = goals.get(Goal.SCORE, 1000 * goals.get(Goal.JELLY, 2))
    return draft.level(name, goals, (star, 2 * star, 3 * star))


def _jelly(draft: Draft) -> Goals:
    jelly = 0
    while not jelly:
        for layers in range(1, draft.number(1, 2) + 1):
            for place in draft.patches(top=1, largest=5):
                if draft[place].kind not in (Kind.HOLE, Kind.CHOCOLATE_SPAWNER, Kind.BOBBER):
                    draft.change(place, jelly=layers)
        jelly = sum(cell.jelly for row in draft.board for cell in row)
    return {Goal.JELLY: jelly}


def _ingredients(draft: Draft) -> Goals:
    for column in range(SIDE):
        rows = [row for row in range(SIDE) if draft[row, column].kind != Kind.HOLE]
        if rows:
            draft.change((rows[-1], column), exit=True)
    draft.add_cannons(Kind.INGREDIENT, every=draft.number(4, 10), keep=draft.number(1, 2))
    return {Goal.INGREDIENTS: draft.number(1, 4)}


def _orders(draft: Draft) -> Goals:
    random, colours = draft.random, draft.colours
    plenty = {4: 3.0, 5: 1.3, 6: 0.7}[colours]  # fewer colours cascade more
    usual = {Goal(colour): 45 * plenty for colour in random.choice(colours, 2, replace=False) + 1}
    usual |= {Goal.STRIPED: 5 * plenty, Goal.WRAPPED: 2.5 * plenty, Goal.COLOUR_BOMB: plenty}
    usual[Goal(draft.number(Goal.STRIPED_STRIPED, Goal.TWO_COLOUR_BOMBS))] = plenty / 2
    options = {goal: max(1, round(n * random.uniform(0.6, 1.5))) for goal, n in usual.items()}
    chosen = random.choice(list(options), draft.number(1, 2), replace=False)
    goals = {Goal(goal): options[goal] for goal in chosen}
    for kind in (Kind.FROSTING, Kind.CHOCOLATE, Kind.POPCORN, Kind.SWIRL):
        cells = [cell for row in draft.board for cell in row if cell.kind == kind]
        placed = sum(cell.layers for cell in cells) if kind == Kind.FROSTING else len(cells)
        if placed and random.random() < 0.6:
            goals[ORDERED_AS[kind]] = placed
    return goals


def _score(draft: Draft) -> Goals:
    usual = {4: 90, 5: 22, 6: 10}[draft.colours]
    return {Goal.SCORE: 1000 * round(usual * draft.random.uniform(0.6, 1.6))}


_MODES = ((_jelly,), (_orders,), (_ingredients,), (_jelly, _ingredients), (_score,))
_MODE_SHARES = (0.4, 0.24, 0.23, 0.08, 0.05)  # near those of Candy Crush Saga
