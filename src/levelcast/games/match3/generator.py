"""Seeded 9×9 levels: a board, some elements, then goals that the level can supply.

Elements are mirrored from left to right, as designers place them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from levelcast.games.match3.elements import ELEMENTS, MIXER_OUTPUTS, ORDERED_AS, Cover, Goal, Kind
from levelcast.games.match3.level import (
    DEFAULT_FUSE,
    Board,
    Cell,
    Match3Level,
    Mixers,
    Place,
    Supply,
    with_top_spawners,
)

SIDE = 9

Goals = dict[Goal, int]


def generate(name: str, random: np.random.Generator) -> Match3Level:
    """A new level, whose move limit the caller will tune."""
    draft = Draft(random, colours=int(random.choice([4, 5, 6], p=[0.24, 0.6, 0.16])))
    if random.random() < 0.85:
        draft.paint(draft.patches(top=0, largest=2), kind=Kind.HOLE)
    draft.board = with_top_spawners(draft.board)
    for decorate, share in DECORATIONS:
        if random.random() < share:
            decorate(draft)
    goals: Goals = {}
    for set_goals in _MODES[random.choice(len(_MODES), p=_MODE_SHARES)]:
        goals |= set_goals(draft)
    star = goals.get(Goal.SCORE, 1000 * goals.get(Goal.JELLY, 2))
    return Match3Level(
        id=name,
        move_limit=30,
        colours=draft.colours,
        goals=tuple(sorted(goals.items())),
        stars=(star, 2 * star, 3 * star),
        board=tuple(map(tuple, draft.board)),
        portals=tuple(sorted(draft.portals.items())),
        conveyors=tuple(draft.conveyors),
        supplies=tuple(sorted(draft.supplies)),
        fuse=draft.fuse,
        mixers=draft.mixers,
    )


@dataclass
class Draft:
    """A level in the making."""

    random: np.random.Generator
    colours: int
    board: Board = field(default_factory=lambda: [[Cell()] * SIDE for _ in range(SIDE)])
    portals: dict[Place, Place] = field(default_factory=dict)
    conveyors: list[tuple[Place, ...]] = field(default_factory=list)
    supplies: list[Supply] = field(default_factory=list)
    fuse: int = DEFAULT_FUSE
    mixers: Mixers = field(default_factory=Mixers)

    def __getitem__(self, place: Place) -> Cell:
        return self.board[place[0]][place[1]]

    def number(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def pick(self, options: Iterable[Any]) -> Any:
        listed = list(options)
        return listed[self.number(0, len(listed) - 1)]

    def patches(self, *, top: int, largest: int) -> list[Place]:
        """A few rectangles and their mirror images, none above row `top`."""
        mask = np.zeros((SIDE, SIDE), bool)
        for _ in range(self.number(1, 3)):
            row, column = self.number(top, SIDE - 1), self.number(0, SIDE // 2)
            mask[row : row + self.number(1, largest), column : column + self.number(1, largest)] = 1
        return [(row, column) for row, column in np.argwhere(mask | mask[:, ::-1]).tolist()]

    def change(self, place: Place, **changes: Any) -> None:
        self.board[place[0]][place[1]] = self[place]._replace(**changes)

    def is_free(self, place: Place) -> bool:
        on_conveyor = any(place in loop for loop in self.conveyors)
        return self[place].kind == Kind.CANDY and not self[place].cover and not on_conveyor

    def paint(self, places: Iterable[Place], **changes: Any) -> None:
        for place in filter(self.is_free, places):
            self.change(place, **changes)

    def scatter(self, kind: Kind, *, top: int = 2, largest: int = 1, **changes: Any) -> None:
        changes = {"layers": ELEMENTS[kind].usual_layers} | changes
        self.paint(self.patches(top=top, largest=largest), kind=kind, **changes)

    def add_cannons(self, kind: Kind, **rates: int) -> None:
        self.supplies.append(Supply(kind, **rates))
        left = self.number(1, SIDE // 2)
        for place in ((row, column) for row in range(SIDE) for column in {left, SIDE - 1 - left}):
            if self[place].spawner:
                self.change(place, cannons=tuple(sorted({*self[place].cannons, kind})))


# Elements.


def _conveyor(draft: Draft) -> None:
    row, way = draft.number(2, SIDE - 1), draft.pick((1, -1))
    first, *rest = [(row, c) for c in range(SIDE) if draft.is_free((row, c))] or [(row, 0)]
    if len(rest) >= 3:
        draft.conveyors.append((first, *rest[::way]))


def _portals(draft: Draft) -> None:
    """Two columns trade their lower parts."""
    row, left = draft.number(2, 5), draft.number(0, 3)
    right = SIDE - 1 - left
    pairs = {(row, left): (row + 1, right), (row, right): (row + 1, left)}
    if all(draft[place].kind != Kind.HOLE for pair in pairs.items() for place in pair):
        draft.portals = pairs


def _cake(draft: Draft) -> None:
    row, column = draft.number(3, SIDE - 2), draft.number(0, 2)
    columns = (column, column + 1, SIDE - 2 - column, SIDE - 1 - column)
    quarters = [(r, c) for r in (row, row + 1) for c in columns]
    if all(map(draft.is_free, quarters)):
        draft.paint(quarters, kind=Kind.CAKE, layers=ELEMENTS[Kind.CAKE].usual_layers)


def _frosting(draft: Draft) -> None:
    for _ in range(draft.number(1, 2)):
        draft.scatter(Kind.FROSTING, top=3, largest=3, layers=draft.number(1, 4))


def _swirls(draft: Draft) -> None:
    draft.scatter(Kind.SWIRL, largest=2)
    if draft.number(0, 1):
        draft.add_cannons(Kind.SWIRL, keep=draft.number(3, 8))


def _marmalade(draft: Draft) -> None:
    held = (Kind.CANDY, Kind.STRIPED_ROW, Kind.STRIPED_COLUMN, Kind.WRAPPED, Kind.COLOUR_BOMB)
    gifts = (Kind.FISH, Kind.COCONUT_WHEEL, Kind.UFO)
    draft.scatter(draft.pick(held + gifts), cover=Cover.MARMALADE)


def _bombs(draft: Draft) -> None:
    draft.fuse = draft.number(8, 20)
    draft.add_cannons(Kind.BOMB, every=draft.number(2, 6))


def _chocolate(draft: Draft) -> None:
    draft.scatter(Kind.CHOCOLATE, top=5, largest=2)
    if draft.number(0, 1):
        draft.scatter(Kind.CHOCOLATE_SPAWNER, top=SIDE - 1)


def _chests(draft: Draft) -> None:
    chest = Cover(draft.number(Cover.CHEST_1, Cover.CHEST_3))
    draft.scatter(draft.pick((Kind.CANDY, Kind.WRAPPED)), top=5, largest=2, cover=chest)
    draft.add_cannons(Kind.KEY, keep=1)


def _mixers(draft: Draft) -> None:
    draft.mixers = Mixers((draft.pick(MIXER_OUTPUTS),), amount=draft.number(1, 3))
    draft.scatter(Kind.MIXER, top=6)


def _gift_cannons(draft: Draft) -> None:
    gifts = (Kind.MYSTERY, Kind.CHAMELEON, Kind.LUCKY, Kind.STRIPED_ROW, Kind.WRAPPED)
    draft.add_cannons(draft.pick(gifts), every=draft.number(2, 5))


DECORATIONS: tuple[tuple[Callable[[Draft], None], float], ...] = (
    (_conveyor, 0.2),
    (_portals, 0.2),
    (_cake, 0.1),
    (_frosting, 0.55),
    (_swirls, 0.25),
    (lambda draft: draft.scatter(Kind.CANDY, largest=2, cover=Cover.LOCK), 0.25),
    (_marmalade, 0.3),
    (_bombs, 0.18),
    (_chocolate, 0.17),
    (lambda draft: draft.scatter(Kind.POPCORN, top=4), 0.12),
    (_chests, 0.08),
    (_mixers, 0.07),
    (lambda draft: draft.scatter(Kind.BOBBER, top=SIDE - 1), 0.04),
    (_gift_cannons, 0.25),
)
"""Each with the share of levels that get it, in the order in which they claim cells."""


# Goals.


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
