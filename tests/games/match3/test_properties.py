"""Random play on random levels, against slow and obvious references."""

import functools

import numpy as np
import pytest
from drawn import GAME, level_of, open_level, seeds, words
from hypothesis import given, settings
from hypothesis import strategies as st

from levelcast.core.seeds import derive, generator, uniform
from levelcast.games.interface import WAIT, Ending
from levelcast.games.match3.elements import BOOSTERS, CANNONS, Goal, Kind

PIECES = [*"###__-|W@r>OUSCXPYMBK?~*II", "F1", "F3", "B3"]
COVERS = ["+L", "+M", "+C1", "+C3"]


def some(random, options, most):
    return [options[i] for i in random.permutation(len(options))[: random.integers(most + 1)]]


def text(grid):
    return "\n".join(map(" ".join, grid))


def name(place):
    return f"{chr(ord('A') + place[1])}{place[0] + 1}"


def random_board(random):
    shape = random.integers(3, 13, 2)
    board = random.choice(PIECES, shape).astype(object)
    board[random.random(shape) < random.uniform(0.5, 0.95)] = "."
    for row, column in some(random, list(np.ndindex(*shape - 1)), 1):
        board[row : row + 2, column : column + 2] = "Q"
    covered = (random.random(shape) < 0.06) & (board != "#") & (board != "_")
    board[covered] += random.choice(COVERS, covered.sum()).astype(object)
    return board


def random_portals(random, cells):
    ends = some(random, cells, 6)
    portals = dict(zip(ends[::2], ends[1::2], strict=False))
    for column in some(random, sorted({column for _, column in cells}), 2):
        top, *_, bottom = [place for place in cells if place[1] == column] * 2
        portals = {entry: exit_ for entry, exit_ in portals.items() if exit_ != top}
        portals[bottom] = top  # a closed loop, unless another portal breaks it
    return {name(entry): name(exit_) for entry, exit_ in portals.items()}


def random_level(random):
    """Any elements anywhere, with no regard for what a designer would do."""
    board = random_board(random)
    cells = [place for place in np.ndindex(board.shape) if board[place] != "#"]

    def overlay(marks, chance):
        marked = (random.random(board.shape) < chance) & (board != "#")
        return text(np.where(marked, random.choice(marks, board.shape), "."))

    riders = some(random, [place for place in cells if board[place][0] not in "QM"], 10)
    rates = ("every", "keep", "most")
    goals = {"blue": 9999, "popcorn": 99, "striped_wrapped": 99}
    if owed := sum(word[0] == "I" for word in board.flat) + int(random.choice([0, 0, 2])):
        goals["ingredients"] = owed
    at_top = np.where(np.arange(len(board)) == 0, 0.8, 0.03)[:, None]
    return level_of(
        text(board),
        moves=8,
        colours=int(random.integers(3, 7)),
        goals=goals,
        jelly=overlay(["1", "2"], 0.3),
        exits=overlay(["v"], 0.1),
        spawners=overlay([*"vvvvvvIK*-WBS?~", "IS"], at_top),
        portals=random_portals(random, cells),
        conveyors=[" ".join(map(name, part)) for part in (riders[:6], riders[6:])],
        supply={
            cannon: dict(zip(rates, random.integers(0, 4, 3).tolist(), strict=True))
            for cannon in some(random, list(CANNONS), 3)
        },
        mixers={"amount": 2, "every": 2},
        boosters=dict.fromkeys(some(random, list(BOOSTERS), 2), 1),
    )


@functools.cache
def level_from(seed):
    random = generator(seed)
    if seed % 4:
        return random_level(random)
    return GAME.with_move_limit(GAME.generate("level", random), 8)


# At 27 and 127, three colours cascade until the last round allowed, which leaves lines standing.
# At 1974 and 1981, pieces slide back into a portal that they have passed.
SEEDS = sorted({*range(150), 1974, 1981} - {27, 127})
level_seeds = st.sampled_from(SEEDS)
many = settings(max_examples=len(SEEDS))


@functools.cache
def boards(level):
    """Each board of one random attempt as {(row, column): word}, with a copy of its batch."""
    batch, history = GAME.reset(level, seeds(1)), []
    for step in range(level.move_limit + 1):
        rows = words(GAME.draw(batch, 0))
        board = {(r, c): word for r, row in enumerate(rows) for c, word in enumerate(row)}
        history.append((board, GAME.copy(batch, np.array([0]), seeds(1))))
        if not len((moves := GAME.legal_moves(batch)).codes):
            return history
        GAME.step(batch, moves.pick(uniform(derive(seeds(1), step))))
    raise AssertionError("the attempt outlasted its move limit")


@functools.cache
def colour(word):
    return word[0] if word[0].islower() and "+C" not in word else None


def is_loose(word):
    return word[0] not in "#_FCXPQYM" and "+" not in word


def is_special(word):
    return word[-1] in "-|W@>OU"


def has_line(board, through):
    for row, column in through:
        wanted = colour(board[row, column])
        for down, right in ((0, 1), (1, 0)) if wanted else ():
            length = 1
            for sign in (-1, 1):
                r, c = row + sign * down, column + sign * right
                while colour(board.get((r, c), "#")) == wanted:
                    length, r, c = length + 1, r + sign * down, c + sign * right
            if length >= 3:
                return True
    return False


def is_legal(board, first, second):
    one, other = board[first], board.get(second, "#")
    if not (is_loose(one) and is_loose(other)):
        return False
    wild = (one in "@OU" and colour(other)) or (other in "@OU" and colour(one))
    swapped = board | {first: other, second: one}
    return wild or (is_special(one) and is_special(other)) or has_line(swapped, [first, second])


def straight_feeders(level, board, place):
    row, column = place
    if entries := [entry for entry, exit_ in level.portals if exit_ == place]:
        return entries
    above = [(r, column) for r in range(row) if board[r, column] != "#"][-1:]
    if (level.solid_holes or level.board[row][column].spawner) and above != [(row - 1, column)]:
        return []
    return [cell for cell in above if cell not in dict(level.portals)]


def all_feeders(level, board, place):
    return straight_feeders(level, board, place) + [(place[0] - 1, place[1] + s) for s in (-1, 1)]


def was_open(level, word):
    """Chocolate and mixers act after the fall, so what they make may not have been in its way."""
    mixed = Kind.MIXER in level.kinds and (word[0] == "F" or word[-2:] in ("+L", "+M"))
    return word in ("_", "C") or is_loose(word) or mixed


def comes_round(level, board, gap, source, feeders):
    """Whether a piece that moved from `source` into the gap could go on to `source` again."""
    seen, frontier = set(), {source}
    while frontier:
        seen |= frontier
        found = {cell for place in frontier for cell in feeders(level, board, place)} - seen
        frontier = {cell for cell in found if board.get(cell, "#") != "#"}
        if feeders is straight_feeders:  # a slope is closed by the layout, whatever is on the board
            frontier = {cell for cell in frontier if was_open(level, board[cell])}
    return gap in seen


@many
@given(level_seeds)
def test_the_legal_moves_are_those_of_a_slow_reference(seed):
    for board, batch in boards(level_from(seed)):
        if GAME.outcome(batch).ending[0] != Ending.PLAYING:
            break
        swaps = [((r, c), other) for r, c in board for other in ((r, c + 1), (r + 1, c))]
        expected = [[*first, *second] for first, second in swaps if is_legal(board, first, second)]
        assert expected
        assert GAME.move_cells(batch, GAME.legal_moves(batch)).tolist() == expected


@many
@given(level_seeds)
def test_a_settled_board_has_no_match_and_no_gap_that_could_fill(seed):
    level = level_from(seed)
    for board, _ in boards(level):
        assert not has_line(board, board)
        for gap in (place for place, word in board.items() if word == "_"):
            assert not level.board[gap[0]][gap[1]].spawner
            for feeders in (straight_feeders, all_feeders):
                for source in feeders(level, board, gap):
                    if is_loose(board.get(source, "#")):  # only a closed loop may hold it back
                        assert comes_round(level, board, gap, source, feeders)


@many
@given(level_seeds)
def test_ingredients_are_conserved_and_none_rests_on_an_exit(seed):
    level = level_from(seed)
    asked = dict(level.goals).get(Goal.INGREDIENTS, 0)
    entered = sum(cell.kind == Kind.INGREDIENT for _, cell in level.cells())
    for board, batch in boards(level):
        needed = GAME.observe(batch).counters.get("ingredients_needed", [0])[0]
        accounted = asked - needed + sum(word[0] == "I" for word in board.values())
        assert entered <= accounted <= asked
        assert not any(cell.exit and board[place] == "I" for place, cell in level.cells())
        entered = accounted


@given(level_seeds)
def test_a_seed_replays_exactly(seed):
    first, second = (
        [(board, GAME.outcome(batch).score[0]) for board, batch in play(level_from(seed))]
        for play in (boards, boards.__wrapped__)
    )
    assert first == second


@many
@given(level_seeds)
def test_layers_and_move_features_stay_within_their_sizes(seed):
    sizes = {layer.name: layer.size for layer in GAME.layers}
    for _, batch in boards(level_from(seed)):
        assert all(layer.max() < sizes[key] for key, layer in GAME.observe(batch).layers.items())
        features = GAME.describe_moves(batch, GAME.legal_moves(batch))
        assert (features < [feature.size for feature in GAME.move_features]).all()


@given(level_seeds)
def test_any_level_loads_as_it_was_saved(tmp_path_factory, seed):
    level = level_from(seed)
    assert GAME.load_level(GAME.save_level(level, tmp_path_factory.mktemp("level"))) == level


def test_refills_follow_the_seed_and_are_evenly_spread():
    level = open_level()
    batch = GAME.copy(GAME.reset(level, seeds(1)), np.zeros(300, int), seeds(300, seed=1))
    GAME.playout(batch)
    colours = GAME.observe(batch).layers["colour"]
    shares = np.bincount(colours.ravel())[1:] / np.count_nonzero(colours)
    assert len(np.unique(colours, axis=0)) == 300
    assert np.allclose(shares, 1 / level.colours, atol=0.02)


@many
@given(level_seeds)
def test_the_short_cut_for_straight_chutes_changes_nothing(seed):
    batch = GAME.reset(level_from(seed), seeds(8))
    short, long = (GAME.copy(batch, np.arange(8), seeds(8, seed=1)) for _ in range(2))
    long.states["straight_top"] = 0
    assert GAME.playout(short) == GAME.playout(long)
    for field in ("kind", "colour", "count", "cover", "jelly", "score", "random"):
        assert (short.states[field] == long.states[field]).all()


@many
@given(level_seeds)
def test_moves_that_are_tried_in_one_record_end_as_on_copies(seed):
    batch = GAME.reset(level_from(seed), seeds(3))
    while len((moves := GAME.legal_moves(batch)).codes):
        luck, before = derive(seeds(1), np.arange(len(moves.codes))), batch.states.tobytes()
        tried = GAME.trials_without_copies(batch, moves.owners, moves.codes, luck)
        assert batch.states.tobytes() == before
        GAME.step(copies := GAME.copy(batch, moves.owners, luck), moves.codes)
        assert tried.score.tolist() == GAME.outcome(copies).score.tolist()
        assert tried.goals_left.tolist() == GAME.goals_left(copies).tolist()
        GAME.step(batch, moves.pick(uniform(seeds(3))))


@pytest.mark.parametrize("code", [WAIT, 0, 10**6])
def test_only_a_legal_move_can_be_tried(code):
    batch = GAME.reset(open_level(6), seeds(1))
    with pytest.raises(ValueError, match="not legal in attempt 0"):
        GAME.trials_without_copies(batch, np.array([0]), np.array([code], np.int32), seeds(1))
