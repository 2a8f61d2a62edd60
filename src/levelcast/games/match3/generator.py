"""Seeded 9×9 levels: an outline, some elements, goals that the level can supply, a move limit.

Shares and ranges follow the aggregate statistics of Candy Crush Saga, above all its late levels,
which are cramped and combine many elements. `benchmarks/generated_levels.py` compares the two.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.games.match3.design import level_elements
from levelcast.games.match3.elements import ELEMENTS, MIXER_OUTPUTS, PERMANENT, Cover, Goal, Kind
from levelcast.games.match3.level import Cell, Match3Level, Mixers, Place, Supply, chutes

T = TypeVar("T")
Mask = np.ndarray  # bool (SIDE, SIDE)
Goals = dict[Goal, int]

SIDE = 9
ROW, COLUMN = np.mgrid[:SIDE, :SIDE]
EARLY_SHARE = 0.2  # of levels that are open and lenient, as at the start of a game
SHORTEST, LONGEST = 12, 50  # move limits
FEWEST_CELLS, FEWEST_LEGAL_MOVES = 42, 2
_MOST_DRAFTS = 50
_STAYS_PUT = (Kind.CAKE, Kind.MIXER, Kind.CHOCOLATE, *PERMANENT)  # so never on a conveyor


def generate(name: str, random: np.random.Generator) -> Match3Level:
    """A new level. Its move limit comes from an estimate of the work: nothing is simulated."""
    early = random.random() < EARLY_SHARE
    mode = list(_MODES)[random.choice(len(_MODES), p=list(_MODES.values()))]
    while True:
        draft = Draft(random, early)
        for decorate, share in _DECORATIONS:
            if draft.chance(share * (0.6 if early else 1.2)):
                decorate(draft)
        if level := _finished(draft, name, mode):
            return level


def generate_from(
    elements: frozenset[str], name: str, random: np.random.Generator
) -> Match3Level | None:
    """A new level with up to four of the `ELEMENT_CHOICES` given. None if no draw succeeds."""
    makes = [it for it in MIXER_OUTPUTS if it.rstrip("12345") in elements]
    if "mixer" in elements and not makes:
        remedy = "Add one of bomb, chocolate, frosting, lock, marmalade and swirl"
        raise LevelcastError("a mixer has nothing to make", remedy=remedy)
    chosen = set(random.permutation(sorted(elements))[: random.integers(2, 5)].tolist())
    allowed = elements | {"key"}  # which comes only with chests
    for _ in range(_MOST_DRAFTS):
        draft = Draft(random, random.random() < EARLY_SHARE)
        for element, decorate in _PAINTERS.items():
            if element in chosen:
                decorate(draft)
        if "mixer" in chosen:
            draft.settings["mixers"] = draft.settings["mixers"]._replace(
                makes=(draft.pick(*makes),)
            )
        mode = [goals for element, goals in _GOAL_ELEMENTS.items() if element in chosen]
        if level := _finished(draft, name, mode or draft.pick(*_MODES)):
            used = {it for it in level_elements(level) if not it.endswith(" goal")}
            if used & chosen and used <= allowed:
                return level
    return None


def _finished(
    draft: "Draft", name: str, mode: Sequence[Callable[["Draft"], Goals]]
) -> Match3Level | None:
    """The draft with goals and a limit, unless it is too cramped, too short or too long."""
    _crowd(draft)
    parts = [set_goals(draft) for set_goals in mode]
    if not all(parts) or draft.legal_moves(draft.where(_is_loose)) < FEWEST_LEGAL_MOVES:
        return None
    goals = dict(sorted(item for part in parts for item in part.items()))
    # Real levels allow far fewer moves than a greedy player needs.
    allowed = (0.65 if draft.early else 0.42) * draft.random.lognormal(0, 0.15)
    if not SHORTEST <= (limit := round(allowed * _moves_needed(draft, goals))) <= LONGEST:
        return None
    # The goals' own points earn the first star, so that it seldom decides an attempt.
    star = goals.get(Goal.SCORE, 500 * goals.get(Goal.JELLY, 2))
    stars = (star, 2 * star, 3 * star)
    return replace(draft.level(name), move_limit=limit, goals=tuple(goals.items()), stars=stars)


class Draft:
    """A level in the making. It starts as a bare outline, and `cells` leaves out the holes."""

    def __init__(self, random: np.random.Generator, early: bool) -> None:
        self.random, self.early = random, early
        self.colours = self.pick(4, 5, 5, 5, 6) if early else self.pick(*[4, 5] * 6, 6)
        self.symmetry = self.pick(*["mirror"] * 7, "half turn", "none", "none")
        self.portals: dict[Place, Place] = {}
        self.conveyors: list[tuple[Place, ...]] = []
        self.supplies: dict[Kind, Supply] = {}
        self.settings: dict[str, Any] = {}  # other fields of the level
        self.cells = _outline(self)

    def level(self, name: str = "") -> Match3Level:
        hole, lines = Cell(Kind.HOLE), range(SIDE)
        board = tuple(tuple(self.cells.get((r, c), hole) for c in lines) for r in lines)
        return Match3Level(
            *(name, 1, self.colours, (), (0, 0, 0), board),
            portals=tuple(sorted(self.portals.items())),
            conveyors=tuple(sorted(self.conveyors)),
            supplies=tuple(sorted(self.supplies.values())),
            **self.settings,
        )

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def number(self, least: int, most: int) -> int:
        return least + int(self.random.random() * (most + 1 - least))  # `integers` is far slower

    def pick(self, *options: T) -> T:
        return options[self.number(0, len(options) - 1)]

    def shape(self, *shapes: str) -> Mask:
        """One of the shapes, with its image under the level's symmetry."""
        mask = _SHAPES[self.pick(*shapes)](self)
        images = {"mirror": mask[:, ::-1], "half turn": mask[::-1, ::-1], "none": mask}
        return mask | images[self.symmetry]

    def where(self, test: Callable[[Cell], bool]) -> Mask:
        mask = np.zeros((SIDE, SIDE), bool)
        mask.put([r * SIDE + c for (r, c), cell in self.cells.items() if test(cell)], True)
        return mask

    def legal_moves(self, mask: Mask) -> float:
        """Roughly the legal moves among random candies in these cells."""
        ways: Any = 0
        for cells in (mask, mask.T):
            lines = cells[:, :-2] & cells[:, 1:-1] & cells[:, 2:]
            ways += 2 * np.count_nonzero(lines[:, 1:] & lines[:, :-1])  # a swap along the line
            for beside in (cells[:, :-2], cells[:, 1:-1], cells[:, 2:]):  # or into it
                ways += np.count_nonzero(lines[1:] & beside[:-1])
                ways += np.count_nonzero(lines[:-1] & beside[1:])
        return 0.6 * float(ways) / self.colours**2

    def change(self, places: Sequence[Place], **changes: Any) -> None:
        changed = {cell: cell._replace(**changes) for cell in {self.cells[p] for p in places}}
        self.cells |= {place: changed[self.cells[place]] for place in places}

    def free(self, mask: Mask, kind: Kind) -> list[Place]:
        """The cells of the mask that hold plain candy, and may hold this kind instead."""
        riding = {place for loop in self.conveyors for place in loop} if kind in _STAYS_PUT else ()
        places = [place for place in _places(mask) if place in self.cells and place not in riding]
        return [place for place in places if _is_loose(self.cells[place])]

    def paint(self, kind: Kind, *shapes: str, **changes: Any) -> None:
        tries = (self.free(self.shape(*shapes), kind) for _ in range(4))  # some land on no candy
        changes = {"kind": kind, "layers": ELEMENTS[kind].usual_layers} | changes
        self.change(next(filter(None, tries), []), **changes)

    def add_cannons(self, kind: Kind, at: Sequence[Place] = (), **rates: int) -> None:
        self.supplies[kind] = Supply(kind, **rates)
        spawners = self.where(lambda cell: cell.spawner)
        for place in at or _places(spawners & self.shape("pillar", "pillar", "most")):
            self.change([place], cannons=tuple(sorted({*self.cells[place].cannons, kind})))


def _is_loose(cell: Cell) -> bool:
    return not (cell.kind or cell.cover)  # plain candy, uncovered


def _places(mask: Mask) -> list[Place]:
    return [divmod(index, SIDE) for index in np.flatnonzero(mask).tolist()]


# Shapes, for holes, elements and jelly alike.


def _block(draft: Draft, least: int = 2, most: int = 4) -> Mask:
    height, width = draft.number(least, most), draft.number(least, most)
    top = max(draft.number(0, SIDE - height), draft.number(0, SIDE - height))  # more often low
    left = draft.number(0, SIDE - width)
    return (top <= ROW) & (top + height > ROW) & (left <= COLUMN) & (left + width > COLUMN)


def _ring(draft: Draft) -> Mask:
    down, across = abs(ROW - draft.number(4, 5)), abs(COLUMN - SIDE // 2)
    return draft.pick(np.maximum(down, across), down + across) == draft.number(1, 4)


def _wall(draft: Draft) -> Mask:
    """Splits the board in two, or leaves a neck between the parts."""
    across, along = draft.pick((ROW, COLUMN), (COLUMN, ROW))
    neck = abs(along - draft.pick(1, 4, 4, 7)) < draft.pick(0, 0, 1, 2)
    return (across == draft.pick(2, 3, 4, 4, 4, 5, 6)) & ~neck


def _moat(draft: Draft) -> Mask:
    """Cuts off one cell or a short strip, which only blasts can reach."""
    row, column = draft.number(1, SIDE - 1), draft.pick(0, 0, 1, 4)
    return np.maximum(abs(ROW - row) - draft.pick(0, 0, 1), 0) + abs(COLUMN - column) == 1


def _nooks(draft: Draft) -> Mask:
    """The cells that lie in no line of three."""
    board = draft.where(lambda _: True)
    nooks = board.copy()
    for cells, left in ((board, nooks), (board.T, nooks.T)):
        for offset in range(3):
            left[:, offset : SIDE - 2 + offset] &= ~(cells[:, :-2] & cells[:, 1:-1] & cells[:, 2:])
    return nooks


_SHAPES: dict[str, Callable[[Draft], Mask]] = {
    **{"block": _block, "ring": _ring, "wall": _wall, "moat": _moat, "nooks": _nooks},
    "dot": lambda d: _block(d, 1, 1),
    "dash": lambda d: _block(d, 1, 3),
    "square": lambda d: _block(d, 2, 2),
    "chequer": lambda d: _block(d, 3, 6) & (d.number(0, 1) == (ROW + COLUMN) % 2),
    "band": lambda d: (ROW - d.number(3, SIDE - 1)) // d.pick(1, 1, 2, 3) == 0,
    "floor": lambda d: d.number(5, 7) <= ROW,
    "flank": lambda d: (d.number(1, 2) > COLUMN) & (d.pick(0, 1, 3) <= ROW),
    "pillar": lambda d: (d.number(0, SIDE - 1) == COLUMN) & (d.pick(0, 0, 0, 2, 4) <= ROW),
    "corner": lambda d: d.pick(ROW, ROW[::-1], ROW[::-1]) + COLUMN < d.number(2, 4),
    "diagonal": lambda d: d.pick(ROW, ROW[::-1]) + COLUMN == d.number(2, 6),
    "margin": lambda d: d.pick(COLUMN, COLUMN, ROW, ROW[::-1]) == 0,
    "most": lambda d: d.pick(0, 0, 0, 1, 3, 4) <= ROW,
}
_CUTS = ("dot", "dash", "dash", "corner", "corner", "margin")
_LATE_CUTS = (*_CUTS, "wall", "wall", "wall", "moat", "moat", "diagonal", "ring")
_MASSES = ("block", "band", "floor", "flank", "corner")  # these leave the other cells together
_AREAS = (*_MASSES, "block", "dash", "pillar", "diagonal", "ring", "chequer")
_SPOTS = ("dot", "dash", "nooks")


# The board, and how pieces move on it.


def _outline(draft: Draft) -> dict[Place, Cell]:
    board = ROW < 0
    while board.sum() < FEWEST_CELLS or draft.legal_moves(board) < 3 * FEWEST_LEGAL_MOVES:
        board = ROW >= 0
        for _ in range(draft.number(0, 3) if draft.early else draft.number(2, 5)):
            board &= ~draft.shape(*(_CUTS if draft.early else _LATE_CUTS))
    spawners = board & (board.cumsum(axis=0) == 1)
    if draft.chance(0.55):
        spawners[1:] |= board[1:] & ~board[:-1]
    else:  # pieces slide round the holes, or fall past them
        draft.settings["solid_holes"] = draft.chance(0.4)
    if draft.chance(0.12):  # such columns fill from the side, if at all
        spawners &= ~draft.shape("pillar")
    cells = dict.fromkeys(_places(board), Cell())
    return cells | dict.fromkeys(_places(spawners), Cell(spawner=True))


def _portals(draft: Draft) -> None:
    """Some chutes go on at the top of others, or pairs of them trade their lower parts."""
    runs = sorted((run for run in chutes(draft.level()) if len(run) > 1), key=lambda r: r[0][::-1])
    if draft.symmetry == "mirror":  # from the sides to the middle, or back
        count = min(draft.number(1, 3), len(runs) // 4)
        pairs = [(side[n], side[count + n]) for side in (runs, runs[::-1]) for n in range(count)]
    else:
        count = min(draft.number(2, 5), len(runs) // 2)
        pairs = [(runs[n], runs[n - count]) for n in range(count)]
    trade, way = draft.chance(0.25), draft.pick(1, -1)
    for first, second in (pair[::way] for pair in pairs):
        one, other = len(first) // 2, len(second) // 2
        crossing = {first[one]: second[other - 1], second[other]: first[one - 1]}
        draft.portals |= crossing if trade else {first[0]: second[-1]}
    draft.change(list(draft.portals.values()), spawner=False)


def _conveyors(draft: Draft) -> None:
    """Rows or columns that wrap round, or the edge of a rectangle."""
    style = draft.number(0, 2)
    for _ in range(draft.number(1, 2)):
        top, left = draft.number(0, 5), draft.number(0, 3)
        bottom, right = draft.number(top + 2, SIDE - 1), draft.pick(3, SIDE - 1 - left)
        edge = [(top, c) for c in range(left, right)] + [(r, right) for r in range(top, bottom)]
        edge += [(top + bottom - r, left + right - c) for r, c in edge]
        paths = [(bottom, c) for c in range(SIDE)], [(r, left) for r in range(SIDE)], edge
        path = paths[style][:: draft.pick(1, -1)]
        for places in (path, [(r, SIDE - 1 - c) for r, c in path if draft.symmetry != "none"]):
            loop = [place for place in places if place in draft.cells]
            if len(set(loop).difference(*draft.conveyors)) == len(loop) >= 4:
                start = loop.index(min(loop))  # as a level file has it
                draft.conveyors.append(tuple(loop[start:] + loop[:start]))


# Elements.


def _cake(draft: Draft) -> None:
    quarters = draft.shape("square")
    if len(places := draft.free(quarters, Kind.CAKE)) == quarters.sum() and len(places) % 4 == 0:
        draft.change(places, kind=Kind.CAKE, layers=ELEMENTS[Kind.CAKE].usual_layers)


def _frosting(draft: Draft) -> None:
    for _ in range(draft.pick(1, 1, 2, 2, 3)):
        draft.paint(Kind.FROSTING, *_AREAS, layers=draft.pick(1, 1, 1, 2, 2, 2, 3, 3, 4, 5))


def _dam(draft: Draft) -> None:
    """A band of frosting over cells that stay empty until it breaks."""
    band = np.equal(ROW, row := draft.number(4, 6))
    draft.change(draft.free(band, Kind.FROSTING), kind=Kind.FROSTING, layers=draft.pick(1, 2))
    draft.change(draft.free(row < ROW, Kind.EMPTY), kind=Kind.EMPTY)


def _swirls(draft: Draft) -> None:
    if placed := draft.chance(0.8):
        draft.paint(Kind.SWIRL, *_AREAS)
    if not placed or draft.chance(0.5):
        draft.add_cannons(Kind.SWIRL, every=draft.pick(0, 0, 0, 1), keep=draft.number(3, 15))


def _bombs(draft: Draft) -> None:
    draft.settings["fuse"] = draft.number(7, 16) + 5 * draft.early
    if placed := draft.chance(0.3):
        draft.paint(Kind.BOMB, *_SPOTS, "corner", cover=draft.pick(*_COVERS[:3]))
    if not placed or draft.chance(0.7):
        draft.add_cannons(Kind.BOMB, every=draft.pick(0, 0, 1, 3), keep=draft.pick(1, 2, 3, 5, 8))


def _chests(draft: Draft) -> None:
    for kind, shapes in [(Kind.CANDY, _AREAS), (draft.pick(*_GIFTS), _SPOTS)][: draft.number(1, 2)]:
        draft.paint(kind, *shapes, cover=Cover(draft.number(Cover.CHEST_1, Cover.CHEST_5)))
    if draft.chance(0.5):
        draft.paint(Kind.KEY, *_SPOTS)
    draft.add_cannons(Kind.KEY, every=draft.pick(0, 0, 1), keep=draft.pick(1, 1, 2, 3))


def _mixers(draft: Draft) -> None:
    makes = draft.pick(*MIXER_OUTPUTS, *["marmalade", "swirl", "chocolate", "frosting1"] * 2)
    draft.settings["mixers"] = Mixers((makes,), amount=draft.number(1, 4))
    draft.paint(Kind.MIXER, "dot")


def _crowd(draft: Draft) -> None:
    """More of the blockers already there, until few moves are left."""
    most = draft.number(6, 16 if draft.early else 11)
    bulk = (Kind.FROSTING, Kind.SWIRL, Kind.CHOCOLATE, Kind.CANDY)
    blockers = [cell for cell in draft.cells.values() if cell.kind in bulk and not _is_loose(cell)]
    for like in (draft.pick(*blockers) for _ in blockers[:4]):
        if draft.legal_moves(draft.where(_is_loose)) <= most:
            break
        draft.paint(like.kind, *_MASSES, layers=like.layers, cover=like.cover)


_COVERS = (Cover.NONE, Cover.NONE, Cover.LOCK, Cover.MARMALADE)
_GIFTS = (
    *(Kind.STRIPED_ROW, Kind.STRIPED_COLUMN, Kind.WRAPPED, Kind.COLOUR_BOMB, Kind.FISH),
    *(Kind.COCONUT_WHEEL, Kind.UFO, Kind.UFO, Kind.MYSTERY, Kind.CHAMELEON, Kind.LUCKY),
)
_DECORATIONS: tuple[tuple[Callable[[Draft], None], float], ...] = (
    (_portals, 0.32),
    (_conveyors, 0.5),
    (_cake, 0.35),  # most do not fit
    (_mixers, 0.15),
    (lambda d: d.paint(Kind.CHOCOLATE_SPAWNER, "dot"), 0.14),
    (lambda d: d.paint(Kind.BOBBER, "dot"), 0.07),
    (lambda d: d.paint(d.pick(*_GIFTS), *_SPOTS, cover=d.pick(*_COVERS[1:])), 0.26),
    (lambda d: d.paint(Kind.POPCORN, *_SPOTS, "diagonal"), 0.18),
    (_chests, 0.16),
    (_bombs, 0.16),
    (_frosting, 0.48),
    (lambda d: d.paint(Kind.CHOCOLATE, *_AREAS, cover=d.pick(*_COVERS[1:3])), 0.17),
    (_swirls, 0.45),
    (lambda d: d.paint(Kind.CANDY, *_AREAS, cover=Cover.LOCK), 0.2),
    (lambda d: d.paint(Kind.CANDY, *_AREAS, cover=Cover.MARMALADE), 0.13),
    (_dam, 0.1),
    (lambda d: d.add_cannons(Kind.STRIPED_ROW, every=d.pick(0, 1, 3), keep=1), 0.12),
    (lambda d: d.add_cannons(Kind.WRAPPED, every=d.number(2, 4)), 0.06),
    (lambda d: d.add_cannons(Kind.MYSTERY, keep=d.number(1, 6)), 0.1),
    (lambda d: d.add_cannons(Kind.CHAMELEON, keep=d.number(5, 9)), 0.02),
)
"""Each with about the share of drafts that get it, in the order in which they claim cells."""


def _spots(kind: Kind, draft: Draft) -> None:
    draft.paint(kind, *_SPOTS)


_PAINTERS: dict[str, Callable[[Draft], None]] = {  # the same, for a designer's choice of elements
    **{"portal": _portals, "conveyor": _conveyors, "cake": _cake, "mixer": _mixers},
    "chocolate_spawner": lambda d: d.paint(Kind.CHOCOLATE_SPAWNER, "dot"),
    "bobber": lambda d: d.paint(Kind.BOBBER, "dot"),
    **{it.name.lower().removesuffix("_row"): partial(_spots, it) for it in _GIFTS[:1] + _GIFTS[2:]},
    **{"popcorn": partial(_spots, Kind.POPCORN), "chest": _chests, "bomb": _bombs},
    **{"frosting": _frosting, "swirl": _swirls},
    "chocolate": lambda d: d.paint(Kind.CHOCOLATE, *_AREAS),
    "lock": lambda d: d.paint(Kind.CANDY, *_AREAS, cover=Cover.LOCK),
    "marmalade": lambda d: d.paint(Kind.CANDY, *_AREAS, cover=Cover.MARMALADE),
}


# Goals. Each function gives none if the draft cannot supply them, and then it is drawn again.


def _jelly(draft: Draft) -> Goals:
    blocked = ~draft.where(_is_loose)
    area = draft.shape("most", "most", "block", "band") | draft.shape(*_AREAS)
    area |= blocked & draft.chance(0.7)
    area &= draft.where(lambda cell: cell.kind not in PERMANENT)
    area &= ~_nooks(draft) | draft.chance(0.5)
    double = area & draft.pick(area, area, area, blocked, draft.shape(*_AREAS))
    draft.change(_places(area & ~double), jelly=1)
    draft.change(_places(double), jelly=2)
    return {Goal.JELLY: int(area.sum() + double.sum())} if area.any() else {}


def _ingredients(draft: Draft) -> Goals:
    """Ingredients enter at the top of a few chutes, each with an exit at or beside its foot."""
    cells, columns = draft.cells, COLUMN[draft.shape("pillar", "block")]
    runs = [
        run for run in chutes(draft.level()) if all(cells[p].kind not in PERMANENT for p in run)
    ]
    used = [
        run for run in runs if len(run) > 4 and cells[run[-1]].spawner and run[-1][1] in columns
    ]
    if not (tops := [run[-1] for run in used]):
        return {}
    exits = [run[0] for run in draft.pick(used, used, runs)]
    if draft.chance(0.35):  # then they must be steered
        others = {run[0] for run in runs} - set(exits)
        exits = [min(others & {(r, c - 1), (r, c + 1)}, default=(r, c)) for r, c in exits]
    draft.change(exits, exit=True)
    if draft.chance(0.4):
        plugs = [place for place in exits if _is_loose(cells[place])]
        draft.change(plugs, kind=Kind.FROSTING, layers=draft.number(1, 5))
    draft.add_cannons(Kind.INGREDIENT, tops, keep=draft.pick(1, 1, 2), most=draft.pick(0, 2, 3))
    placed = [top for top in tops if _is_loose(cells[top])][: draft.pick(0, 2, 2, 4)]
    draft.change(placed, kind=Kind.INGREDIENT, cover=draft.pick(Cover.NONE, *_COVERS))
    return {Goal.INGREDIENTS: len(placed) + draft.pick(0, 0, 1, 2) or draft.number(1, 5)}


def _orders(family: str, draft: Draft) -> Goals:
    cells, options = draft.cells.values(), {}
    grows = (Kind.CHOCOLATE_SPAWNER, *[Kind.CHOCOLATE] * draft.chance(0.5))
    grown = {Kind.CHOCOLATE for c in cells if c.kind in grows}
    for kind in (Kind.FROSTING, Kind.CHOCOLATE, Kind.POPCORN, Kind.SWIRL):
        placed = sum(c.layers if kind == Kind.FROSTING else 1 for c in cells if c.kind == kind)
        if amount := placed + draft.number(10, 28) * (kind in grown or kind in draft.supplies):
            options[Goal[kind.name]] = amount
    if family == "lucky":  # yellow is dealt last, so on most levels only lucky candies give it
        draft.paint(Kind.LUCKY, *_AREAS, cover=draft.pick(*_COVERS))
        draft.add_cannons(Kind.LUCKY, keep=draft.number(2, 12))
        options[Goal.YELLOW] = draft.number(8, 24)
    elif family == "colours":
        options = {Goal(n + 1): _amount(draft, 80) for n in range(draft.colours)}
    elif family == "specials":
        options = {Goal.STRIPED: 12, Goal.WRAPPED: 6, Goal.COLOUR_BOMB: 3}
        options = {goal: _amount(draft, usual) for goal, usual in options.items()}
        options |= {goal: _amount(draft, 40 / _COSTS[goal]) for goal in _COMBINATIONS}
    chosen = [draft.pick(*options) for _ in range(draft.number(1, 3)) if options]
    return {goal: options[goal] for goal in chosen + [Goal.YELLOW] * (family == "lucky")}


def _score(draft: Draft) -> Goals:
    if draft.chance(0.6):
        _bombs(draft)
    return {Goal.SCORE: 1000 * _amount(draft, 110 if Kind.BOMB in draft.supplies else 35)}


def _amount(draft: Draft, usual: float) -> int:
    plenty = {4: 1.8, 5: 1.0, 6: 0.55}[draft.colours]  # with fewer colours, a move sets off more
    return max(1, round(usual * plenty * draft.random.lognormal(0, 0.35)))


def _moves_needed(draft: Draft, goals: Goals) -> float:
    """The greedy agent's moves to win, to within a factor of two: a log-linear fit to its play."""
    room = draft.legal_moves(draft.where(lambda cell: cell.kind not in PERMANENT))
    layers = sum(cell.layers + (not _is_loose(cell)) for cell in draft.cells.values())
    drag = (13 / room) ** 1.25 * ((20 + layers) / 55) ** 0.5
    drag *= (1.3 if Kind.SWIRL in draft.supplies else 1) * (0.8 if draft.conveyors else 1.1)
    powers = {Goal.SCORE: 0, Goal.JELLY: 0.4}
    return drag * max(
        _COSTS.get(g, 1) * amount ** powers.get(g, 0.7) for g, amount in goals.items()
    )


_COMBINATIONS = tuple(map(Goal, range(Goal.STRIPED_STRIPED, Goal.TWO_COLOUR_BOMBS + 1)))
_COSTS: dict[Goal, float] = {  # the moves for one of each, on a typical board; a colour costs 1
    **{Goal.SCORE: 45, Goal.JELLY: 7.5, Goal.INGREDIENTS: 13, Goal.YELLOW: 2.5},
    **{Goal.FROSTING: 2, Goal.CHOCOLATE: 4, Goal.POPCORN: 25, Goal.SWIRL: 2},
    **{Goal.STRIPED: 7, Goal.WRAPPED: 13, Goal.COLOUR_BOMB: 20},
    **dict(zip(_COMBINATIONS, (20, 30, 40, 50, 50, 55), strict=True)),
}
_MODES: dict[tuple[Callable[[Draft], Goals], ...], float] = {  # each with its share of levels
    **{(_jelly,): 0.35, (_ingredients,): 0.18, (_jelly, _ingredients): 0.13, (_score,): 0.07},
    **{(partial(_orders, "blockers"),): 0.13, (partial(_orders, "specials"),): 0.06},
    **{(partial(_orders, "lucky"),): 0.05, (partial(_orders, "colours"),): 0.03},
}
_GOAL_ELEMENTS = {"jelly": _jelly, "ingredient": _ingredients}
ELEMENT_CHOICES = tuple(sorted([*_PAINTERS, *_GOAL_ELEMENTS]))
