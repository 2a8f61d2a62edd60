"""Simulated Tetris players, who think and then press keys, and skill models fitted to games."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from levelcast.adapt.skill import TIERS, SkillModel, fit_shortfall_model
from levelcast.adapt.tetris import JUDGEMENT, Tetris, columns_of, judged
from levelcast.adapt.tetris_rules import (
    COLUMNS,
    FEATURES,
    ROTATIONS,
    SIZE,
    Key,
    State,
    Whole,
    depth,
    holes,
    place,
    placements,
    roughness,
    tick,
)
from levelcast.core.compiled import allocating, entry_point, helper
from levelcast.core.seeds import generator, stable_hash

SHORTLIST = 4  # placements that are tried with the next piece
_HOPELESS = -1e6

OPENING = 60  # the pieces of a game that are fitted to. Later ones fall too fast for the slow

# A tier is the middle of a third of the scale of ability. Its players scatter around that, and
# each of a player's skills scatters around the player.
_PLAYER_SPREAD, _SKILL_SPREAD = 0.06, 0.08
# Each skill at the two ends of the scale, between which it changes by a constant factor.
_SKILLS = {
    "misjudgement": (3.5, 0.35),
    "foresight": (0.05, 0.9),
    "slips": (0.1, 0.005),
}
# Speed has a scale of its own, as widely spread as ability and only loosely tied to it.
_SPEEDS = {"reaction": (60, 15), "key_gap": (18, 6)}
_ABILITY_SPREAD, _SPEED_CORRELATION = 0.28, 0.3
# Tastes owe nothing to ability.
_TASTES = {"hole_cost": (3.0, 5.0), "roughness_cost": (0.3, 0.6), "hard_drops": (0.0, 1.0)}


class Traits(NamedTuple):
    misjudgement: float  # the spread of its error in valuing a placement, in rows of height
    foresight: float  # the chance that it plans for the next piece too
    reaction: float  # ticks before its first key
    key_gap: float  # ticks from one key to the next
    slips: float  # the chance that it aims one column off
    hole_cost: float  # in rows of height
    roughness_cost: float
    hard_drops: float  # the chance that it drops hard, not softly


@dataclass(frozen=True)
class Player:
    name: str
    tier: str
    traits: Traits

    def game_seed(self, number: int) -> int:
        return stable_hash(self.name, number) >> 11  # exact in any reader of JSON

    def play(self, number: int, model: SkillModel | None = None, **options: Any) -> Tetris:
        """Their game of that number, to its end. The options are those of `Tetris`."""
        game = Tetris(self.game_seed(number), model, **options)
        play(game, self.traits)
        return game


def draw_players(seed: int, group: str, per_tier: int) -> list[Player]:
    """Players of one group share nothing with those of another, or of another seed."""
    return [
        draw_player(f"{group}-{seed}-{tier}-{number}", tier)
        for tier in TIERS
        for number in range(per_tier)
    ]


def draw_player(name: str, tier: str) -> Player:
    random = generator("tetris player", name)
    ability = random.normal((TIERS.index(tier) + 0.5) / len(TIERS), _PLAYER_SPREAD)
    unexplained = _ABILITY_SPREAD * np.sqrt(1 - _SPEED_CORRELATION**2)
    speed = random.normal(0.5 + _SPEED_CORRELATION * (ability - 0.5), unexplained)
    skills = {
        skill: worst * (best / worst) ** np.clip(random.normal(centre, _SKILL_SPREAD), 0, 1)
        for centre, scales in ((ability, _SKILLS), (speed, _SPEEDS))
        for skill, (worst, best) in scales.items()
    }
    tastes = {taste: random.uniform(*ends) for taste, ends in _TASTES.items()}
    return Player(name, tier, Traits(**skills, **tastes))


@functools.cache
def default_model() -> SkillModel:
    """For play before any study has been run."""
    players = draw_players(0, "fitting", 60)
    return fit_to_games([judged(player.play(0).trace()) for player in players])


def fit_to_games(games: Sequence[np.ndarray]) -> SkillModel:
    """Of judged traces, whose final scores say which tier is the weakest."""
    openings = [game[:OPENING, columns_of(JUDGEMENT)] for game in games]
    return fit_shortfall_model(
        openings, list(map(final_score, games)), features=JUDGEMENT, decay=0.98
    )


def final_score(trace: np.ndarray) -> int:
    return int(trace[-1, FEATURES.index("score")])


def play(game: Tetris, traits: Traits, *, until: int | None = None) -> None:
    """Play to the end, or until that many pieces are placed.

    Its errors with a piece depend on the game's seed and the piece's number, and on nothing else.
    """
    seed, numbers = stable_hash(game.seed, "tetris bot"), tuple(map(float, traits))
    while not game.over and (until is None or game.pieces < until):
        _play_piece(game.state, numbers, (seed + game.pieces) % 2**32)
        game.deal()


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


@helper
def _value(
    board: np.ndarray, piece: int, placement: np.ndarray, traits: Traits, result: np.ndarray
) -> tuple[float, float]:
    """What the placement is worth in itself, and what the board that it leaves is worth."""
    lines = place(board, piece, placement, result)
    left = -traits.hole_cost * holes(result) - traits.roughness_cost * roughness(result)
    return depth(piece, placement) / 2 + lines, left


@allocating
def _best_sequel(board: np.ndarray, piece: int, traits: Traits) -> float:
    best, scratch = _HOPELESS, board.copy()
    for option in placements(board, piece):
        own, left = _value(board, piece, option, traits, scratch)
        best = max(best, own + left)
    return best


@allocating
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


@allocating
def _about(ticks: float) -> int:
    """Two at least, so that a key comes up before it goes down again."""
    return max(round(ticks * np.exp(np.random.normal(0.0, 0.25))), 2)
