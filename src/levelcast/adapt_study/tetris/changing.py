"""Classifying again, tried on games in which one player takes over from another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from levelcast.adapt.skill.model import SkillModel
from levelcast.adapt_study.tetris.classifying import share_of
from levelcast.adapt_study.tetris.helped_game import HelpedGame
from levelcast.adapt_study.tetris.params import TetrisParams
from levelcast.adapt_study.tetris.players import Player, opposite_pairs
from levelcast.calibration.intervals import mean_score
from levelcast.games.arcade.tetris.bot import play

CHANGE_AT = 30  # pieces


def follow_changes(model: SkillModel, params: TetrisParams, seed: int) -> list[dict[str, Any]]:
    changes = opposite_pairs(seed, "changing", params.changing_players)
    findings = []
    for (before, after), pairs in changes.items():
        ways = {"once": None, "again": params.reclassify}
        found = {way: _follow(pairs, params.games, model, cases) for way, cases in ways.items()}
        findings.append({"before": before, "after": after, **found})
    return findings


def share_under(game: HelpedGame, tier: str, start: int) -> float:
    """The share of the pieces from `start` on that were played while the verdict was `tier`."""
    right = np.zeros(game.pieces, bool)
    for placed, named in game.verdicts:
        right[placed:] = named == tier
    return float(right[start:].mean()) if game.pieces > start else 0.0


def _follow(
    pairs: Sequence[tuple[Player, Player]], games: int, model: SkillModel, reclassify: int | None
) -> dict[str, Any]:
    right, scores = np.empty((2, len(pairs), games))
    for pair, number in np.ndindex(right.shape):
        first, second = pairs[pair]
        game = HelpedGame(first.game_seed(number), model, reclassify=reclassify)
        play(game, first.traits, until=CHANGE_AT)
        play(game, second.traits)
        right[pair, number] = share_under(game, second.tier, CHANGE_AT)
        scores[pair, number] = game.score
    return {"right": share_of(right.mean(axis=1)), "score": mean_score(scores.mean(axis=1))}
