"""A program that plays as a person must: it thinks, then presses keys while the piece falls.

It lies beside the rules since its machine code, which is kept on disk, includes theirs.
"""

from typing import NamedTuple

import numpy as np

from levelcast.core.compiled import entry_point, helper
from levelcast.core.seeds import stable_hash
from levelcast.games.arcade.tetris.board import COLUMNS, holes, place, placements, roughness
from levelcast.games.arcade.tetris.game import Tetris
from levelcast.games.arcade.tetris.pieces import ROTATIONS, SIZE
from levelcast.games.arcade.tetris.ranking import depth
from levelcast.games.arcade.tetris.rules import tick
from levelcast.games.arcade.tetris.state import Key, State, Whole

SHORTLIST = 4  # placements that are tried with the next piece
_HOPELESS = -1e6


class Traits(NamedTuple):
    misjudgement: float  # the spread of its error in valuing a placement, in rows of height
    foresight: float  # the chance that it plans for the next piece too
    reaction: float  # ticks before its first key
    key_gap: float  # ticks from one key to the next
    slips: float  # the chance that it aims one column off
    hole_cost: float  # in rows of height
    roughness_cost: float
    hard_drops: float  # the chance that it drops hard, not softly


def play(game: Tetris, traits: Traits, *, until: int | None = None) -> None:
    """Play to the end, or until that many pieces are placed.

    Its luck with a piece depends on the game's seed and the piece's number, and on nothing else.
    """
    luck, numbers = stable_hash(game.seed, "tetris bot"), tuple(map(float, traits))
    while not game.over and (until is None or game.pieces < until):
        _play_piece(game.state, numbers, (luck + game.pieces) % 2**32)
        game.deal()


@helper
def _value(
    board: np.ndarray, piece: int, placement: np.ndarray, traits: Traits, result: np.ndarray
) -> tuple[float, float]:
    """What the placement is worth in itself, and what the board that it leaves is worth."""
    lines = place(board, piece, placement, result)
    left = -traits.hole_cost * holes(result) - traits.roughness_cost * roughness(result)
    return depth(piece, placement) / 2 + lines, left


@helper
def _best_sequel(board: np.ndarray, piece: int, traits: Traits) -> float:
    best, scratch = _HOPELESS, board.copy()
    for option in placements(board, piece):
        own, left = _value(board, piece, option, traits, scratch)
        best = max(best, own + left)
    return best


@helper
def _choose(game: State, traits: Traits, plans_ahead: bool) -> tuple[int, int]:
    """The rotation and column that it believes best."""
    board, piece = game["board"], game["piece"]
    options, after = placements(board, piece), board.copy()
    if not len(options):
        return game["rotation"], game["column"]
    values = np.empty(len(options))
    for index, option in enumerate(options):
        own, left = _value(board, piece, option, traits, after)
        values[index] = own + left + np.random.normal(0.0, traits.misjudgement)
    best, best_value = int(np.argmax(values)), 2 * _HOPELESS
    for _ in range(min(SHORTLIST, len(options)) if plans_ahead else 0):
        index = int(np.argmax(values))
        _, left = _value(board, piece, options[index], traits, after)
        value = values[index] - left + _best_sequel(after, game["next_piece"], traits)
        if value > best_value:
            best, best_value = index, value
        values[index] = _HOPELESS
    return options[best, 0], options[best, 2]


@helper
def _next_key(game: State, rotation: int, column: int, drop: int) -> int:
    turns = (rotation - game["rotation"]) % ROTATIONS[game["piece"]]
    if turns:
        return Key.ROTATE_BACK.value if turns == 3 else Key.ROTATE.value
    if column != game["column"]:
        return Key.LEFT.value if column < game["column"] else Key.RIGHT.value
    return drop


@helper
def _about(ticks: float) -> int:
    """Two at least, so that a key comes up before it goes down again."""
    return max(round(ticks * np.exp(np.random.normal(0.0, 0.25))), 2)


@entry_point
def _play_piece(games: np.ndarray, numbers: tuple, seed: int) -> None:
    np.random.seed(seed)  # Numba's own generator, of which each thread has one
    game = games[0]
    traits = Traits(*numbers)  # a plain tuple passes from Python many times faster
    plans_ahead = np.random.random() < traits.foresight
    drop = Key.HARD_DROP.value if np.random.random() < traits.hard_drops else Key.SOFT_DROP.value
    slip = (np.random.random() < traits.slips) * (1 if np.random.random() < 0.5 else -1)
    wait = _about(traits.reaction)
    rotation, column = _choose(game, traits, plans_ahead)
    column = min(max(column + slip, 0), COLUMNS - SIZE[game["piece"], rotation, 1])
    keys: Whole = np.int64(0)
    while not tick(game, keys):
        wait -= 1
        if keys != Key.SOFT_DROP:  # which stays down
            keys = 0 if wait else _next_key(game, rotation, column, drop)
            wait = wait or _about(traits.key_gap)
