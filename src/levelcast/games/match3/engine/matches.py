"""Lines of three: finding and clearing them, the swaps that make them, and shuffling."""

import numpy as np

from levelcast.core.compiled import helper, inlined, never_inline, never_unroll
from levelcast.games.match3.elements import COLOURED, FALLS, SPECIAL, WILD, Kind
from levelcast.games.match3.engine.cells import (
    ANY,
    DOWN,
    FIRST,
    GRID,
    LAST,
    NOWHERE,
    RIGHT,
    having,
)
from levelcast.games.match3.engine.hits import Cause, hit_matched
from levelcast.games.match3.engine.state import (
    RESERVED,
    TRAITS,
    State,
    defer_piece,
    int64,
    line_colours,
    plain_cells,
    random_colour,
    roll,
)

IN_ROW, IN_COLUMN, STARTS_LINE, GATHERED = 1, 2, 4, 8  # the bits of `in_line`
CROSSING = IN_ROW | IN_COLUMN
MAX_SHUFFLES = 200  # permutations tried before a board counts as dead


@helper
def update_matchable(state: State) -> None:
    """Bring `matchable` up to date: each cell's colour, unless something hides it."""
    for cell in range(FIRST, LAST):
        state.matchable[cell] = state.colour[cell] * (state.traits[cell] & COLOURED != 0)


@helper
def mark_lines(state: State) -> bool:
    """Mark every cell that lies in a line of three. Returns whether there is any."""
    update_matchable(state)
    found = np.uint8(0)
    for cell in range(FIRST, LAST):
        marks = _marks(state, cell, RIGHT, IN_ROW) | _marks(state, cell, DOWN, IN_COLUMN)
        state.in_line[cell] = marks
        found = np.uint8(found | marks)
    return bool(found)


@inlined
def _marks(state: State, cell: int, step: int, mark: int) -> np.uint8:
    colour = state.matchable
    before, after = colour[cell] & colour[cell - step], colour[cell] & colour[cell + step]
    inside = before & (colour[cell - 2 * step] | after)
    starts = after & colour[cell + 2 * step]
    return np.uint8(mark if inside else mark | STARTS_LINE if starts else 0)


@helper
def clear_matches(state: State, first: int, second: int) -> None:
    """Clear the marked lines. `first` and `second` are the swapped cells, or NOWHERE."""
    for cell in having(state.in_line, STARTS_LINE):
        if not state.in_line[cell] & GATHERED:
            _clear_group(state, cell, first, second)


@helper
def _clear_group(state: State, start: int, first: int, second: int) -> None:
    never_inline()
    never_unroll()
    size, longest, crossing = _gather(state, start)
    state.chain += 1
    state.score += 10 * (min(size, 5) - 1) * size * state.chain  # 60, 120, 200, 240, ...
    state.match_number = state.match_number % 255 + 1
    for index in range(size):
        state.hit_by_match[state.group[index]] = state.match_number
    for index in range(size):
        hit_matched(state, int64(state.group[index]), Cause.MATCH)
    if size == 3 or state.no_specials:
        return

    site, best = NOWHERE, -1
    for index in range(size):
        cell = int64(state.group[index])
        swapped = cell in (first, second)
        claim = 3 if swapped else 2 if cell == crossing else 1 if index == size // 2 else 0
        if claim > best and state.kind[cell] == Kind.EMPTY and state.vacated[cell] != RESERVED:
            site, best = cell, claim
    if site == NOWHERE:
        return

    kind, colour = Kind.COLOUR_BOMB, 0
    if longest < 5:
        colour = int64(state.matchable[start])
        if crossing != NOWHERE:
            kind = Kind.WRAPPED
        else:
            # In a cascade there is no swap, so the stripes lie across the line as most swaps do.
            sideways = second - first == RIGHT if best == 3 else state.in_line[site] & IN_ROW == 0
            kind = Kind.STRIPED_ROW if sideways else Kind.STRIPED_COLUMN
    defer_piece(state, site, kind.value, colour, int64(0))


@inlined
def _gather(state: State, start: int) -> tuple[int, int, int]:
    """List the match that begins at `start`: its cells, longest length and crossing."""
    step = RIGHT if state.in_line[start] & IN_ROW else DOWN
    cell, size, marks = start, 0, 0
    while state.matchable[cell] == state.matchable[start]:
        state.group[size] = cell
        marks |= state.in_line[cell]
        cell, size = cell + step, size + 1
    return _gather_crossed(state, start) if marks & CROSSING == CROSSING else (size, size, NOWHERE)


@helper
def _gather_crossed(state: State, start: int) -> tuple[int, int, int]:
    never_inline()
    state.group[0] = start
    state.in_line[start] |= GATHERED
    colour, size, done, longest, crossing = state.matchable[start], 1, 0, 0, NOWHERE
    while done < size:
        cell = int64(state.group[done])
        done += 1
        if state.in_line[cell] & CROSSING == CROSSING:
            crossing = cell
        for mark, step in ((IN_ROW, RIGHT), (IN_COLUMN, DOWN)):
            if not state.in_line[cell] & mark:
                continue
            length = 1
            for direction in (-step, step):
                other = cell + direction
                while state.matchable[other] == colour:
                    if not state.in_line[other] & GATHERED:
                        state.in_line[other] |= GATHERED
                        state.group[size] = other
                        size += 1
                    length += 1
                    other += direction
            longest = max(longest, length)
    return size, longest, crossing


# The legal moves. A move's code is twice its upper or left cell, plus one if it is vertical.


@helper
def cells_of(code: int) -> tuple[int, int]:
    return code >> 1, (code >> 1) + (DOWN if code & 1 else RIGHT)


@helper
def is_legal(state: State, code: int) -> bool:
    return 0 <= code < 2 * GRID and state.swaps[code >> 1] >> (code & 1) & 1 != 0


@helper
def find_swaps(state: State) -> None:
    """Mark and count the legal moves."""
    update_matchable(state)
    for cell in range(FIRST, LAST):
        sideways, down = _can_swap(state, cell, RIGHT, DOWN), _can_swap(state, cell, DOWN, RIGHT)
        state.swaps[cell] = (1 if sideways else 0) | (2 if down else 0)
    state.legal_count = len(having(state.swaps, 1)) + len(having(state.swaps, 2))


@inlined
def list_swaps(state: State, codes: np.ndarray, start: int) -> None:
    """Write the legal moves from `start` on. The entry after them is spoilt."""
    for cell in having(state.swaps, ANY):
        # Writing always and counting only when legal is faster than a branch that is a coin toss.
        swaps = state.swaps[cell]
        codes[np.uint64(start)] = 2 * cell
        start += swaps & 1
        codes[np.uint64(start)] = 2 * cell + 1
        start += swaps >> 1


@helper
def random_swap(state: State) -> int:
    skipped = roll(state, state.legal_count)
    for cell in having(state.swaps, ANY):
        sideways, down = int64(state.swaps[cell] & 1), int64(state.swaps[cell] >> 1)
        if skipped < sideways + down:
            return 2 * cell + (skipped >= sideways)
        skipped -= sideways + down
    return NOWHERE


@inlined
def _can_swap(state: State, cell: int, along: int, across: int) -> bool:
    other = cell + along
    colour, other_colour = state.matchable[cell], state.matchable[other]
    traits, other_traits = state.traits[cell], state.traits[other]
    line = other_colour & _line_colours_on_arrival(state, cell, -along, across)
    line |= colour & _line_colours_on_arrival(state, other, along, across)
    wild = has(traits, WILD) & (other_colour != 0) | has(other_traits, WILD) & (colour != 0)
    both = np.uint8(traits & other_traits)
    return has(both, FALLS) & (has(np.uint8(line), ANY) | has(both, SPECIAL) | wild)


@inlined
def has(byte: np.uint8, bits: int) -> bool:
    """Tested as a byte, or a vector would hold only an eighth as many cells."""
    return np.uint8(byte & bits) != np.uint8(0)


@inlined
def _line_colours_on_arrival(state: State, cell: int, ahead: int, across: int) -> int:
    """The colours that would complete a line on arriving in the cell, heading `ahead`."""
    colour = state.matchable
    one_side, other_side = colour[cell - across], colour[cell + across]
    return (
        colour[cell + ahead] & colour[cell + 2 * ahead]
        | one_side & (colour[cell - 2 * across] | other_side)
        | other_side & colour[cell + 2 * across]
    )


# Dealing the first board, and shuffling one that has no legal move.


@helper
def deal(state: State) -> None:
    for index in range(state.cell_count):
        cell = int64(state.cells[index])
        if TRAITS[0, state.kind[cell]] & COLOURED and not state.colour[cell]:
            state.colour[cell] = random_colour(state, line_colours(state, cell))
        if state.kind[cell] == Kind.CHAMELEON:
            state.count[cell] = random_colour(state, int64(state.colour[cell]))


@helper
def shuffle(state: State) -> bool:
    """Permute the plain candies until there is a move and no match. Returns whether that worked."""
    size = 0
    for cell in plain_cells(state):
        state.group[size] = cell
        state.held[size] = state.colour[cell]
        size += 1
    for _ in range(MAX_SHUFFLES):
        _redeal(state, size)
        if not mark_lines(state):
            find_swaps(state)
            if state.legal_count:
                return True
    for index in range(size):
        state.colour[state.group[index]] = state.held[index]
    return False


@helper
def _redeal(state: State, size: int) -> None:
    """Pick the candies up, and lay them down in a random order that avoids lines if it can."""
    for index in range(size):
        state.hand[index] = state.held[index]
        state.colour[state.group[index]] = 0
    for left in range(size, 0, -1):
        cell = int64(state.group[left - 1])
        avoided, pick = line_colours(state, cell), roll(state, left)
        for _ in range(left):
            if not state.hand[pick] & avoided:
                break
            pick = (pick + 1) % left
        state.colour[cell] = state.hand[pick]
        state.hand[pick] = state.hand[left - 1]
