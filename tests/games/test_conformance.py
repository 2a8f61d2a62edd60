"""What every game must do, and what it must do with each capability that it claims."""

import numpy as np
import pytest
from countdown import Countdown
from drawn import seeds

from levelcast.agents.simple import RandomAgent
from levelcast.core.seeds import derive, generator
from levelcast.games import capabilities as can
from levelcast.games.interface import WAIT, Ending, Observation
from levelcast.games.registry import GAMES, load_game

COUNT = 12
RUSH_HOUR = """
format: 1
game: rush_hour
moves: 8
board: |
  . . . . . .
  . . A . . .
  R R A B . .
  . . . B . .
  . C C . . .
  . . . . . .
"""


@pytest.fixture(params=["countdown", *GAMES])
def case(request, tmp_path):
    game = Countdown() if request.param == "countdown" else load_game(request.param)
    if isinstance(game, can.Generative):
        path = game.save_level(game.generate("sample", generator(3)), tmp_path)
    else:
        path = tmp_path / f"sample{game.level_suffixes[0]}"
        path.write_text({"countdown": "10 5", "rush_hour": RUSH_HOUR}[game.name])
    return game, game.load_level(path)


def walk(game, batch, whims):
    """Yield the legal moves before each step of random play."""
    step = 0
    while len((moves := game.legal_moves(batch)).codes):
        yield moves
        game.step(batch, RandomAgent().choose(batch, moves, derive(whims, step)))
        step += 1


def view(game, batch, row):
    """All that can be seen of one attempt."""
    seen, moves = game.observe(batch), game.legal_moves(batch)
    arrays = seen.layers | seen.counters
    legal = moves.codes[moves.offsets[row] : moves.offsets[row + 1]]
    shown = {name: array[row].tolist() for name, array in arrays.items() if array[row].any()}
    return shown, legal.tolist(), game.outcome(batch).ending[row]


def needs(game, capability):
    if not isinstance(game, capability):
        pytest.skip(f"{game.name} does not claim {capability.__name__}")


def test_attempts_have_moves_until_they_end_within_the_limit(case):
    game, level = case
    batch, steps = game.reset(level, seeds(COUNT)), 0
    for moves in walk(game, batch, seeds(COUNT)):
        assert ((moves.counts > 0) == (game.outcome(batch).ending == Ending.PLAYING)).all()
        assert (moves.codes.dtype, moves.offsets.dtype) == (np.int32, np.int64)
        assert len(set(zip(moves.owners, moves.codes, strict=True))) == len(moves.codes)
        steps += 1
    assert level.id == "sample"
    assert 0 < steps <= level.move_limit
    assert (game.outcome(batch).ending != Ending.PLAYING).all()


def test_observations_are_as_declared_and_do_not_alias_the_batch(case):
    game, level = case
    batch = game.reset(level, seeds(COUNT))
    sizes = {layer.name: layer.size for layer in game.layers}
    for _ in walk(game, batch, seeds(COUNT)):
        seen, before = game.observe(batch), view(game, batch, 0)
        assert set(seen.counters) <= {counter.name for counter in game.counters}
        assert all((counter >= 0).all() for counter in seen.counters.values())
        for name, layer in seen.layers.items():
            assert (layer.dtype, layer.ndim, len(layer)) == (np.uint8, 3, COUNT)
            assert layer.max() < sizes[name]
        for array in (*seen.layers.values(), *seen.counters.values()):
            array += 1
        assert view(game, batch, 0) == before


def test_an_attempt_depends_on_its_seed_and_not_on_its_batch(case):
    game, level = case

    def history(luck, row):
        batch = game.reset(level, luck)
        views = [view(game, batch, row) for moves in walk(game, batch, luck) if moves.counts[row]]
        return [*views, view(game, batch, row)]

    assert history(seeds(COUNT), 7) == history(seeds(COUNT)[7:8], 0)
    assert history(seeds(COUNT), 7) != history(seeds(COUNT), 8)


def test_waiting_and_illegal_moves_change_nothing(case):
    game, level = case
    batch = game.reset(level, seeds(2))
    before, moves = [view(game, batch, row) for row in range(2)], game.legal_moves(batch)
    game.step(batch, np.array([WAIT, WAIT], np.int32))
    for illegal in (next(code for code in range(99) if code not in before[1][1]), 10**6, -7):
        with pytest.raises(ValueError, match="legal"):
            game.step(batch, np.array([moves.codes[0], illegal], np.int32))
    assert [view(game, batch, row) for row in range(2)] == before


def test_copies_start_equal_and_play_out_alone(case):
    game, level = case
    needs(game, can.Searchable)
    batch = game.reset(level, seeds(3))
    before = view(game, batch, 2)
    copies = game.copy(batch, np.array([2, 2]), seeds(2, seed=1))
    assert view(game, copies, 1) == before
    assert 2 <= game.playout(copies) <= 2 * level.move_limit
    assert (game.outcome(copies).ending != Ending.PLAYING).all()
    assert view(game, batch, 2) == before


def test_extra_moves_revive_only_those_who_ran_out(case):
    game, level = case
    needs(game, can.ExtraMoves)
    batch = game.reset(level, seeds(COUNT))
    list(walk(game, batch, seeds(COUNT)))
    extra = 2 * (np.arange(COUNT) % 2)
    revived = (game.outcome(batch).ending == Ending.OUT_OF_MOVES) & (extra > 0)
    game.add_moves(batch, extra)
    assert revived.any()
    assert ((game.outcome(batch).ending == Ending.PLAYING) == revived).all()
    assert len(list(walk(game, batch, seeds(COUNT)))) <= 2


def test_moves_and_progress_are_described_within_their_ranges(case):
    game, level = case
    for capability in (can.MoveCells, can.MoveFeatures, can.GoalProgress):
        needs(game, capability)
    batch = game.reset(level, seeds(COUNT))
    shape = next(iter(game.observe(batch).layers.values())).shape[1:]
    for moves in walk(game, batch, seeds(COUNT)):
        assert (game.move_cells(batch, moves) < shape * 2).all()
        assert (game.describe_moves(batch, moves) < [f.size for f in game.move_features]).all()
        assert ((game.goals_left(batch) >= 0) & (game.goals_left(batch) <= 1)).all()
    assert not game.goals_left(batch)[game.outcome(batch).ending == Ending.WON].any()


def test_a_stored_state_restores_to_what_the_player_saw(case):
    game, level = case
    needs(game, can.Restorable)
    batch = game.reset(level, seeds(1))
    logged = {layer.name for layer in game.layers if layer.logged}
    for moves in walk(game, batch, seeds(1)):
        seen = game.observe(batch)
        layers = {name: layer for name, layer in seen.layers.items() if name in logged}
        restored = game.restore(level, Observation(layers, seen.counters))
        assert view(game, restored, 0) == view(game, batch, 0)
        assert (game.describe_moves(restored, moves) == game.describe_moves(batch, moves)).all()
