import numpy as np
import pytest
from countdown import Countdown, Pile
from swaps import Swaps, random_positions

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import positions_of
from levelcast.training.dataset import Dataset, dataset_of, gather

STATES = 50


def levels(count):
    """Each example's traits are its level and its number there."""
    for level in range(count):
        shape, lacking = (4 + level % 3, 5), ["jelly"] * (level % 2)
        positions = random_positions(level, STATES, shape, moves=(1, 6), lacking=lacking)
        traits = np.column_stack([np.full(STATES, level), np.arange(STATES)])
        yield dataset_of(Swaps(), (positions, positions.moves.counts - 1, traits))


def rows(data):
    """Each example as plain lists."""
    states = data.states
    for index in range(len(data)):
        board = states.boards[slice(*states.board_offsets[index : index + 2])]
        moves = slice(*states.move_offsets[index : index + 2])
        of_moves = [each[moves] for each in (states.codes, states.cells, states.features)]
        own = [each[index] for each in (states.shapes, states.has_layer, states.counters)]
        traits = [] if data.traits is None else [data.traits[index]]
        yield [each.tolist() for each in (*traits, board, *of_moves, *own, data.chosen[index])]


def shuffle(seed):
    return np.random.default_rng(seed).permutation


def test_what_fits_stays_in_memory_and_in_order(tmp_path):
    data = gather(levels(3), 1e6, tmp_path / "spool", seed=0)
    assert isinstance(data, Dataset)
    assert list(rows(data)) == [row for level in levels(3) for row in rows(level)]
    assert not (tmp_path / "spool").exists()


@pytest.mark.parametrize(("buffer", "batch"), [(1, 7), (1, 1000), (20_000, 1), (20_000, 64)])
def test_an_epoch_has_every_example_once_in_whole_batches(tmp_path, buffer, batch):
    spool = gather(levels(9), buffer, tmp_path, seed=0)
    windows = list(spool.windows(batch, shuffle(0)))
    assert len(spool) == 9 * STATES
    assert all(len(window) % batch == 0 for window in windows[:-1])
    streamed = sorted(row for window in windows for row in rows(window))
    assert streamed == [row for level in levels(9) for row in rows(level)]


def test_a_window_is_about_a_buffer_and_mixes_levels_anew_in_each_epoch(tmp_path):
    buffer = sum(level.nbytes() for level in levels(5))
    spool = gather(levels(40), buffer, tmp_path, seed=0)
    first, again, other = (next(spool.windows(10, shuffle(seed))) for seed in (0, 0, 1))
    assert first.nbytes() < 1.5 * buffer
    assert len(set(first.traits[:, 0])) > 30
    assert first.traits.tolist() == again.traits.tolist() != other.traits.tolist()


def test_a_game_without_cells_features_or_traits_streams(tmp_path):
    game = Countdown()
    batches = [game.reset(Pile("pile", pile, 9), range(3)) for pile in (1, 5, 11)]
    seen = [positions_of(game, batch, game.legal_moves(batch)) for batch in batches]
    parts = [dataset_of(game, (positions, np.zeros(3, int))) for positions in seen]
    (window,) = gather(parts, 1, tmp_path, seed=0).windows(4, shuffle(0))
    assert sorted(rows(window)) == sorted(row for part in parts for row in rows(part))


def test_the_digest_follows_every_level(tmp_path):
    def digest(name, parts):
        return gather(parts, 1, tmp_path / name, seed=0).digest()

    first, second, third = levels(3)
    assert (
        digest("a", [first, third]) == digest("b", [first, third]) != digest("c", [second, third])
    )


def test_a_folder_that_cannot_be_written_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LevelcastError, match="cannot be written"):
        gather(levels(2), 1, tmp_path / "file", seed=0)
