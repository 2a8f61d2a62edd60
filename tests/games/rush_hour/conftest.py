import numpy as np
import pytest

from levelcast.games.registry import load_game


@pytest.fixture(scope="session")
def game():
    return load_game("rush_hour")


@pytest.fixture
def load(game, tmp_path):
    """A level from its rows, separated by spaces."""

    def load_board(board, moves=30):
        path = tmp_path / "level.yaml"
        rows = "".join(f"  {row}\n" for row in board.split())
        path.write_text(f"format: 1\ngame: rush_hour\nmoves: {moves}\nboard: |\n{rows}")
        return game.load_level(path)

    return load_board


@pytest.fixture
def start(game, load):
    def start_attempts(board, moves=30, attempts=1):
        return game.reset(load(board, moves), np.arange(attempts, dtype=np.uint64))

    return start_attempts


@pytest.fixture
def slide(game):
    """Play (from row, from column, to row, to column) in a batch of one."""

    def slide_car(batch, *cells):
        moves = game.legal_moves(batch)
        index = game.move_cells(batch, moves).tolist().index(list(cells))
        game.step(batch, moves.codes[[index]])

    return slide_car
