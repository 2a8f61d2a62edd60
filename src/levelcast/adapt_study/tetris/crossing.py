"""What a classifier makes of players whose speed belies their skill."""

from dataclasses import replace
from typing import Any

import numpy as np

from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.tetris.classifying import first_verdict
from levelcast.adapt_study.tetris.params import TetrisParams
from levelcast.adapt_study.tetris.players import Player, opposite_pairs


def judge_crossed(model: SkillModel, params: TetrisParams, seed: int) -> list[dict[str, Any]]:
    """Newbies and experts swap speeds, and each plays one game."""
    crosses = opposite_pairs(seed, "crossed", params.changing_players)
    findings = []
    for (skill, speed), pairs in crosses.items():
        games = [at_speed_of(player, other).play(0) for player, other in pairs]
        verdicts = [first_verdict(model, game.trace())[0] for game in games]
        findings.append(
            {
                "skill": skill,
                "speed": speed,
                "score": float(np.mean([game.score for game in games])),
                "named": {tier: verdicts.count(tier) / len(games) for tier in TIERS},
            }
        )
    return findings


def at_speed_of(player: Player, other: Player) -> Player:
    traits = player.traits._replace(reaction=other.traits.reaction, key_gap=other.traits.key_gap)
    return replace(player, traits=traits)
