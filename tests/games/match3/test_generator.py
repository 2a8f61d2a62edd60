import numpy as np
import pytest
from drawn import GAME

from levelcast.agents.baselines import GreedyAgent
from levelcast.agents.simulation import simulate
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.match3.elements import CANNONS, Cover, Goal, Kind
from levelcast.games.match3.level import reachable


@pytest.fixture(scope="module")
def levels():
    return [GAME.generate(f"level{seed}", generator(seed)) for seed in range(600)]


def test_a_seed_gives_the_same_level(levels):
    assert GAME.generate("level7", generator(7)) == levels[7]
    assert len({level.version for level in levels}) == len(levels)


def test_levels_are_nine_by_nine_and_survive_their_file(levels):
    for level in levels[:200]:
        assert level.shape == (9, 9)
        assert GAME.parse_level(level.id, GAME.level_text(level)) == level


def test_no_level_has_an_error(levels):
    assert [error for level in levels[:200] for error in GAME.check(level).errors] == []


def test_every_element_and_goal_appears(levels):
    cells = [cell for level in levels for row in level.board for cell in row]
    assert {cell.kind for cell in cells} == set(Kind) - {Kind.PRIMED}
    assert {cell.cover for cell in cells} == set(Cover)
    assert {kind for cell in cells for kind in cell.cannons} == set(CANNONS.values())
    assert {goal for level in levels for goal, _ in level.goals} == set(Goal)


def is_lopsided(level):
    holes = np.array([[cell.kind == Kind.HOLE for cell in row] for row in level.board])
    return (holes != holes[:, ::-1]).any()


def has_two_spawners_in_a_column(level):
    columns = [column for (_, column), cell in level.cells() if cell.spawner]
    return len(columns) > len(set(columns))


def has_unfed_cells(level):
    spawners = [place for place, cell in level.cells() if cell.spawner]
    return reachable(level, dict(level.cells())) > reachable(level, spawners)


@pytest.mark.parametrize("trait", [is_lopsided, has_two_spawners_in_a_column, has_unfed_cells])
def test_some_boards_are_awkward(levels, trait):
    assert 0.03 < np.mean([trait(level) for level in levels[:200]]) < 0.6


def test_move_limits_and_difficulty_are_spread(levels):
    short, long = np.quantile([level.move_limit for level in levels], [0.1, 0.9])
    assert 12 <= short < 18 < 30 < long <= 50
    agent = GreedyAgent(GAME)
    tables = [simulate(GAME, level, agent, attempts=6, seed=0) for level in levels[:80]]
    rates = np.array([table["won"].mean() for table in tables])
    assert 0.05 < rates.mean() < 0.35
    assert (rates == 0).mean() > 0.3
    assert (rates > 0.5).any()


def test_seeds_keep_their_levels():
    versions = [GAME.generate("g", generator("same", seed)).version for seed in range(100)]
    assert stable_hash(*versions) == 16198483086219356571


@pytest.mark.parametrize("element", GAME.element_choices)
def test_an_order_has_its_elements_and_no_others(element):
    chosen = frozenset({element, "lock"} if element == "mixer" else {element})
    drawn = [GAME.generate_from(chosen, "new", generator(seed)) for seed in range(4)]
    used = [GAME.level_elements(level) for level in drawn if level]
    pieces = {name for names in used for name in names if not name.endswith(" goal")}
    assert pieces - {"key"} == chosen
    assert len(used) >= 3


def test_variations_and_edits_keep_what_makes_a_level_and_survive_their_file(levels):
    varied = [(old, GAME.variation(old, "new", generator(1))) for old in levels[:40]]
    assert sum(new is not None for _, new in varied) > 30
    for old, new in varied:
        if new:
            assert GAME.parse_level("new", GAME.level_text(new)) == new
            assert 0.1 <= GAME.difference(old, new) < 0.5
            assert (new.portals, new.conveyors) == (old.portals, old.conveyors)
            assert dict(new.goals).keys() == dict(old.goals).keys()
        for dial in GAME.dials(old, True, (), ()) + GAME.dials(old, False, (), ()):
            edited = dial[-1].level
            assert GAME.parse_level(old.id, GAME.level_text(edited)) == edited
            assert GAME.edits_between(old, edited)
            assert GAME.check(edited).errors == []


def test_cannons_without_candy_supply_no_ingredient():
    text = (
        "moves: 9\ncolours: 4\ngoals: {ingredients: 1}\nsupply: {swirl: {keep: 2}}\n"
        + "board: |\n" + "  . . . .\n" * 4
        + "spawners: |\n  S! S! S! S!\n" + "  . . . .\n" * 3
        + "exits: |\n" + "  . . . .\n" * 3 + "  v v v v\n"
    )  # fmt: skip
    (error,) = GAME.check(GAME.parse_level("dry", text)).errors
    assert "can supply 0" in error
    assert GAME.check(GAME.parse_level("fed", text.replace("S!", "S", 1))).errors == []
