"""The rules of each special piece, blocker and board element."""

import numpy as np

from levelcast.core.compiled import helper, inlined
from levelcast.games.match3.elements import (
    BRITTLE,
    CANNONS,
    FALLS,
    IMMUNE,
    MYSTERY_OUTCOMES,
    STOPS_BEAM,
    Cover,
    Goal,
    Kind,
)
from levelcast.games.match3.engine.board import (
    count_kind,
    create,
    credit,
    credit_piece,
    disturb,
    exchange,
    is_loose,
    is_plain,
    may_hold,
    pick,
    pick_listed,
    pick_plain,
    promise,
    put,
    queue_blast,
    roll,
    set_cover,
    vacate,
    wide,
)
from levelcast.games.match3.engine.state import (
    ANY,
    COLOUR_BIT,
    DOWN,
    GOALS,
    NOWHERE,
    RIGHT,
    Blast,
    Refill,
    State,
    equal,
    having,
    never_inline,
    never_unroll,
)

# Striped and wrapped candies and colour bombs, going off alone.


@helper
def fire_special(state: State, cell: int, kind: int) -> None:
    """Set off a special that has just been removed from the cell."""
    queue_effect(state, cell, kind)
    if kind == Kind.WRAPPED:
        put(state, cell, Kind.PRIMED, 0, 1)
        state.primed = True


@helper
def queue_effect(state: State, cell: int, kind: int) -> None:
    if kind == Kind.STRIPED_ROW:
        queue_blast(state, Blast.ROW, cell, 0)
    elif kind == Kind.STRIPED_COLUMN:
        queue_blast(state, Blast.COLUMN, cell, 0)
    elif kind == Kind.COLOUR_BOMB:
        queue_blast(state, Blast.COLOUR, cell, 0)
    elif kind == Kind.WRAPPED:
        queue_blast(state, Blast.SQUARE, cell, 1)


@helper
def fire_primed(state: State) -> None:
    """Give each wrapped candy its second blast, where it has landed."""
    state.primed = False
    for cell in equal(state.kind, Kind.PRIMED):
        queue_blast(state, Blast.SQUARE, cell, wide(state.count[cell]))
        vacate(state, cell)
        state.vacated[cell] = False  # so that this blast reaches the jelly under it


# Fish swim to a cell that matters and hit it. A fish candy or a bobber releases them.


FISH_IN_SCHOOL = 3


@helper
def release_fish(state: State, cell: int, count: int, carried: int) -> None:
    """`carried` is the kind of special whose effect each fish brings along."""
    never_unroll()
    for _ in range(count):
        queue_blast(state, Blast.FISH, cell, carried)


@helper
def fish_target(state: State) -> int:
    """A random cell with jelly; failing that, a blocker, or else any piece."""
    never_inline()
    spent = equal(state.kind, Kind.CAKE) & equal(state.count, 0)
    useless = having(state.traits, IMMUNE) | equal(state.kind, Kind.BOBBER) | spent
    jelly = having(state.jelly, ANY) - having(state.vacated, ANY) - useless
    if jelly:
        return pick(state, jelly)
    blockers = having(state.cover, ANY) | having(state.traits, BRITTLE | STOPS_BEAM)
    if blockers - useless:
        return pick(state, blockers - useless)
    return pick(state, having(state.traits, FALLS) - useless)


# A coconut wheel rolls along a line, and turns the candies that it crosses into stripes.


WHEEL_STRIPES = 3


@helper
def launch_wheel(state: State, cell: int, step: int, whole_line: bool) -> None:
    """Roll from the cell, which is the first one crossed."""
    queue_blast(state, Blast.LONG_WHEEL if whole_line else Blast.WHEEL, cell, cell + step)


@helper
def launch_wheel_anywhere(state: State, cell: int) -> None:
    launch_wheel(state, cell, (-DOWN, -RIGHT, RIGHT, DOWN)[roll(state, 4)], False)


@helper
def stripe(state: State, cell: int, step: int) -> bool:
    """Stripe a plain candy across the wheel's path; says whether there was one."""
    if not is_plain(state, cell):
        return False
    kind = Kind.STRIPED_COLUMN if abs(step) == RIGHT else Kind.STRIPED_ROW
    put(state, cell, kind.value, wide(state.colour[cell]), wide(0))
    return True


# A UFO drops three wrapped candies on random cells, where each blasts twice at once.


UFO_DROPS = 3


@helper
def launch_ufo(state: State) -> None:
    for _ in range(UFO_DROPS):
        cell = wide(state.cells[roll(state, state.cell_count)])
        credit(state, Goal.WRAPPED)  # real levels with UFOs order more than matches could make
        queue_blast(state, Blast.SQUARE, cell, 1)
        queue_blast(state, Blast.SQUARE, cell, 1)


# Mystery and lucky candies, which leave something else behind when they are removed.


_MYSTERIES = np.array([(piece.kind, piece.layers) for piece in MYSTERY_OUTCOMES], np.int64)

# For each goal, two pieces that serve it. Zero is a plain candy, of the goal's colour.
_SERVED_BY = {
    Goal.STRIPED: (Kind.STRIPED_ROW, Kind.STRIPED_COLUMN),
    Goal.WRAPPED: (Kind.WRAPPED, Kind.WRAPPED),
    Goal.COLOUR_BOMB: (Kind.COLOUR_BOMB, Kind.COLOUR_BOMB),
    Goal.STRIPED_STRIPED: (Kind.STRIPED_ROW, Kind.STRIPED_COLUMN),
    Goal.STRIPED_WRAPPED: (Kind.STRIPED_ROW, Kind.WRAPPED),
    Goal.STRIPED_COLOUR_BOMB: (Kind.STRIPED_COLUMN, Kind.COLOUR_BOMB),
    Goal.WRAPPED_WRAPPED: (Kind.WRAPPED, Kind.WRAPPED),
    Goal.WRAPPED_COLOUR_BOMB: (Kind.WRAPPED, Kind.COLOUR_BOMB),
    Goal.TWO_COLOUR_BOMBS: (Kind.COLOUR_BOMB, Kind.COLOUR_BOMB),
    Goal.FROSTING: (Kind.FROSTING, Kind.FROSTING),
    Goal.CHOCOLATE: (Kind.CHOCOLATE, Kind.CHOCOLATE),
    Goal.POPCORN: (Kind.POPCORN, Kind.POPCORN),
    Goal.SWIRL: (Kind.SWIRL, Kind.SWIRL),
}
_GIFTS = np.array([_SERVED_BY.get(goal, (0, 0)) for goal in Goal], np.int64)


@helper
def open_mystery(state: State, cell: int, colour: int) -> None:
    outcome = roll(state, len(_MYSTERIES))
    promise(state, cell, _MYSTERIES[outcome, 0], colour, _MYSTERIES[outcome, 1])


@helper
def open_lucky(state: State, cell: int, colour: int) -> None:
    size = 0
    for goal in range(GOALS):
        if state.needed[goal] and (_GIFTS[goal, 0] or Goal.BLUE <= goal <= Goal.YELLOW):
            state.choices[size] = goal
            size += 1
    if size:
        goal = pick_listed(state, size)
        kind = _GIFTS[goal, roll(state, 2)]
        layers = 3 if kind == Kind.POPCORN else 1 if kind == Kind.FROSTING else 0
        promise(state, cell, kind, colour if kind else wide(COLOUR_BIT[goal]), layers)


# A chameleon switches between its two colours after each move.


@helper
def switch_chameleons(state: State) -> bool:
    """Says whether any did."""
    switched = False
    if may_hold(state, Kind.CHAMELEON):
        for cell in equal(state.kind, Kind.CHAMELEON):
            state.colour[cell], state.count[cell] = state.count[cell], state.colour[cell]
            switched = True
    return switched


# Specials that a player brings along, each in place of a random candy.


@helper
def place_boosters(state: State) -> None:
    for kind in range(len(state.boosters)):
        for _ in range(state.boosters[kind]):
            cell = pick_plain(state)
            if cell != NOWHERE:
                turned = kind + roll(state, 2) if kind == Kind.STRIPED_ROW else kind
                create(state, cell, turned, wide(state.colour[cell]), wide(0))


# Jelly lies under a cell, and loses a layer with each removal there.


JELLY_POINTS = 1000


@helper
def wipe_jelly(state: State, cell: int) -> None:
    if state.jelly[cell]:
        state.jelly[cell] -= 1
        state.score += JELLY_POINTS
        credit(state, Goal.JELLY)


# Locks, marmalade, and chests with their keys.


COVER_POINTS = 20


@helper
def remove_cover(state: State, cell: int) -> None:
    """Take the lock or marmalade off a piece, which stays."""
    state.score += COVER_POINTS
    set_cover(state, cell, Cover.NONE)


@helper
def turn_key(state: State) -> None:
    for cell in having(state.cover, ANY):
        if state.cover[cell] >= Cover.CHEST_1:
            state.score += COVER_POINTS
            thinner = wide(state.cover[cell]) - 1
            set_cover(state, cell, thinner if thinner >= Cover.CHEST_1 else Cover.NONE.value)


# Frosting, swirls and popcorn: pieces that only take hits, a layer at a time.


LAYER_POINTS = 20


@helper
def chip_blocker(state: State, cell: int) -> bool:
    """Take a layer off any blocker; says whether that was its last."""
    if state.kind[cell] != Kind.POPCORN or state.count[cell] == 1:  # orders count whole popcorns
        credit_piece(state, cell)
    state.score += LAYER_POINTS
    if state.count[cell] > 1:
        state.count[cell] -= 1
        return False
    vacate(state, cell)
    return True


@helper
def pop_popcorn(state: State, cell: int) -> None:
    """Leave the colour bomb of a popcorn that has gone."""
    promise(state, cell, wide(Kind.COLOUR_BOMB), wide(0), wide(0))


# Chocolate grows over one candy after each move that removed none.


@helper
def note_chocolate_removal(state: State) -> None:
    state.chocolate_removed = True


@helper
def grow_chocolate(state: State) -> None:
    removed, state.chocolate_removed = state.chocolate_removed, False
    if removed or not may_hold(state, Kind.CHOCOLATE):
        return
    # With none on the board, a spawner lets every other move go by.
    state.chocolate_paused = not (state.chocolate_paused or count_kind(state, wide(Kind.CHOCOLATE)))
    if state.chocolate_paused:
        return
    size = 0
    sources = equal(state.kind, Kind.CHOCOLATE) | equal(state.kind, Kind.CHOCOLATE_SPAWNER)
    for source in sources & equal(state.cover, Cover.NONE):
        for cell in (source - DOWN, source - RIGHT, source + RIGHT, source + DOWN):
            edible = is_loose(state, cell) and state.colour[cell] and not state.on_belt[cell]
            if edible and size < len(state.choices):
                state.choices[size] = cell
                size += 1
    if size:
        put(state, pick_listed(state, size), Kind.CHOCOLATE, 0, 0)


# A cake bomb: four quarters of two slices, which clear the board once all are gone.


SLICE_POINTS = 20


@helper
def hit_cake(state: State, cell: int) -> None:
    if not state.count[cell]:
        return
    state.count[cell] -= 1
    state.score += SLICE_POINTS
    corner = wide(state.cake_corner[cell])
    quarters = (corner, corner + RIGHT, corner + DOWN, corner + DOWN + RIGHT)
    slices = 0
    for quarter in quarters:
        slices += state.count[quarter]
    if not slices:
        for quarter in quarters:
            vacate(state, quarter)
            state.vacated[quarter] = False  # so that the blast reaches the jelly under it
        queue_blast(state, Blast.BOARD, cell, 0)


# A magic mixer turns candies into blockers whenever it is left alone for long enough.


@helper
def tick_mixers(state: State) -> None:
    if may_hold(state, Kind.MIXER):
        for cell in equal(state.kind, Kind.MIXER) & equal(state.cover, Cover.NONE):
            state.mixer_timer[cell] += 1


@helper
def interrupt_mixer(state: State, cell: int, destroyed: bool) -> None:
    state.mixer_timer[cell] = 0
    if destroyed:
        queue_blast(state, Blast.SQUARE, cell, 1)


@helper
def spew_mixers(state: State) -> None:
    if not may_hold(state, Kind.MIXER):
        return
    for mixer in having(state.mixer_timer, ANY):
        if state.mixer_timer[mixer] >= state.mixer_every:
            state.mixer_timer[mixer] = 0
            choice = roll(state, state.mixer_choices)
            kind, layers = wide(state.mixer_makes[choice, 0]), wide(state.mixer_makes[choice, 1])
            for _ in range(state.mixer_amount):
                cell = pick_plain(state)
                if cell != NOWHERE:
                    create(state, cell, kind, wide(state.colour[cell]), layers)
                    set_cover(state, cell, wide(state.mixer_makes[choice, 2]))


# A candy bomb counts down with each move, and ends the attempt at zero.


BOMB_POINTS = 3000


@helper
def tick_bombs(state: State) -> None:
    """Done before the swap, so that a bomb which arrives during a move keeps its whole fuse."""
    if may_hold(state, Kind.BOMB):
        for cell in equal(state.kind, Kind.BOMB) - equal(state.cover, Cover.MARMALADE):
            state.count[cell] -= 1


@helper
def defuse_bomb(state: State) -> None:
    state.score += BOMB_POINTS * state.depth


@helper
def bomb_explodes(state: State) -> bool:
    return may_hold(state, Kind.BOMB) and bool(equal(state.kind, Kind.BOMB) & equal(state.count, 0))


# Ingredients fall until they reach an exit, where they are collected.


INGREDIENT_POINTS = 10_000


@helper
def resting_place(state: State, index: int, landing: int) -> int:
    """Where in its chute an ingredient stops on falling from `index` towards `landing`."""
    while index > landing and not state.exit[state.chute_cells[index]]:
        index -= 1
    return index


@helper
def collect_ingredients(state: State) -> bool:
    """Says whether there was any to collect."""
    collected = False
    if may_hold(state, Kind.INGREDIENT):
        for cell in equal(state.kind, Kind.INGREDIENT) & having(state.exit, ANY):
            if is_loose(state, cell):
                credit_piece(state, cell)
                vacate(state, cell)
                state.score += INGREDIENT_POINTS
                collected = True
    return collected


@helper
def ingredients_progress(state: State) -> float:
    """Partial credit for those on the board: under one each, and more the nearer an exit."""
    nearness = 0
    for cell in equal(state.kind, Kind.INGREDIENT):
        nearness += state.exit_nearness[cell]
    return nearness / 256


# Cannons: spawners that emit another piece in place of a candy whenever one is due.


_CANNON_KINDS = np.array(list(CANNONS.values()), np.int64)
EVERY, KEEP, MOST = range(3)


@helper
def tick_cannons(state: State) -> None:
    if state.armed:
        for cannon in range(len(_CANNON_KINDS)):
            every = state.supplies[cannon, EVERY]
            if every and state.moves_made % every == 0:
                state.cannon_loaded[cannon] = True


@helper
def take_stock(state: State) -> None:
    """Work out how many of each kind are due, before pieces fall."""
    state.cannons_ready = 0
    for cannon in range(len(_CANNON_KINDS)):
        if not state.armed >> cannon & 1:
            continue
        kind = _CANNON_KINDS[cannon]
        present = count_kind(state, kind)
        if kind == Kind.STRIPED_ROW:
            present += count_kind(state, kind + 1)
        due = max(state.supplies[cannon, KEEP] - present, wide(state.cannon_loaded[cannon]))
        if state.supplies[cannon, MOST]:
            due = min(due, state.supplies[cannon, MOST] - present)
        if kind == Kind.INGREDIENT:
            due = min(due, state.needed[Goal.INGREDIENTS.value] - present)
        state.cannon_due[cannon] = min(max(0, due), state.cell_count)
        state.cannons_ready |= wide(due > 0) << cannon


@inlined
def cannon_is_ready(state: State, spawner: int) -> bool:
    """Whether the spawner may have more than candy to emit in this fall."""
    return state.cannons_ready != 0 and state.cannons[spawner] & state.cannons_ready != 0


@helper
def next_from_cannon(state: State, spawner: int) -> int:
    """What this spawner emits now."""
    if cannon_is_ready(state, spawner) and state.refill != Refill.CALM:
        for cannon in range(len(_CANNON_KINDS)):
            if state.cannons[spawner] >> cannon & 1 and state.cannon_due[cannon]:
                state.cannon_due[cannon] -= 1
                state.cannon_loaded[cannon] = False
                kind = _CANNON_KINDS[cannon]
                return kind + roll(state, 2) if kind == Kind.STRIPED_ROW else kind
    return Kind.CANDY.value


# A conveyor is a closed loop of cells, whose pieces shift one cell after each move.


@helper
def shift_conveyors(state: State) -> bool:
    """Says whether the level has any. A loop's rotation is stored as a run of exchanges."""
    for index in range(state.belt_count):
        cell, other = wide(state.belt_swaps[index, 0]), wide(state.belt_swaps[index, 1])
        exchange(state, cell, other)
        state.cover[cell], state.cover[other] = state.cover[other], state.cover[cell]
        disturb(state, cell)
        disturb(state, other)
    return state.belt_count > 0


# Portals join chutes when a level is laid out. Only those in a closed loop need a rule here.


@helper
def cut_portal_loop(state: State, chute: int) -> None:
    """Turn a looped chute so that it starts where pieces come to rest.

    That is on a fixed piece if there is one. Otherwise they would fall forever, and the loop is
    cut at a set place.
    """
    never_inline()
    never_unroll()
    start = wide(state.chute_start[chute])
    size, turn = state.chute_start[chute + 1] - start, 0
    for index in range(size):
        cell = wide(state.chute_cells[start + index])
        if state.kind[cell] != Kind.EMPTY and not is_loose(state, cell):
            turn = index
            break
        if cell == state.loop_bottom[chute]:
            turn = index
    if turn:
        for index in range(size):
            state.choices[index] = state.chute_cells[start + (index + turn) % size]
        for index in range(size):
            state.chute_cells[start + index] = state.choices[index]
