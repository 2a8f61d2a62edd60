"""Simulated players in three tiers, no two alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.tetris.helped_game import HelpedGame
from levelcast.core.seeds import generator, stable_hash
from levelcast.games.arcade.tetris.bot import Traits, play

# A tier is the middle of a third of the scale of ability. Its players scatter around that, and
# each of a player's skills scatters around the player.
_PLAYER_SPREAD, _SKILL_SPREAD = 0.06, 0.08
# Each skill at the two ends of the scale, between which it changes by a constant factor.
_SKILLS = {
    "misjudgement": (3.5, 0.35),
    "foresight": (0.05, 0.9),
    "reaction": (60, 15),
    "key_gap": (18, 6),
    "slips": (0.1, 0.005),
}
# Tastes owe nothing to ability.
_TASTES = {"hole_cost": (3.0, 5.0), "roughness_cost": (0.3, 0.6), "hard_drops": (0.0, 1.0)}


@dataclass(frozen=True)
class Player:
    name: str
    tier: str
    traits: Traits

    def game_seed(self, number: int) -> int:
        return stable_hash(self.name, number) >> 11  # exact in any reader of JSON

    def play(self, number: int, model: SkillModel | None = None, **options: Any) -> HelpedGame:
        """Their game of that number, to its end. The options are those of `HelpedGame`."""
        game = HelpedGame(self.game_seed(number), model, **options)
        play(game, self.traits)
        return game


def draw_players(seed: int, group: str, per_tier: int) -> list[Player]:
    """Players of one group share nothing with those of another, or of another seed."""
    return [
        draw_player(f"{group}-{seed}-{tier}-{number}", tier)
        for tier in TIERS
        for number in range(per_tier)
    ]


def opposite_pairs(
    seed: int, group: str, count: int
) -> dict[tuple[str, str], list[tuple[Player, Player]]]:
    """Newbies paired with experts, and then the same pairs the other way round."""
    everyone = draw_players(seed, group, count)
    newbies, experts = everyone[:count], everyone[-count:]
    return {
        (TIERS[0], TIERS[-1]): list(zip(newbies, experts, strict=True)),
        (TIERS[-1], TIERS[0]): list(zip(experts, newbies, strict=True)),
    }


def draw_player(name: str, tier: str) -> Player:
    luck = generator("tetris player", name)
    ability = luck.normal((TIERS.index(tier) + 0.5) / len(TIERS), _PLAYER_SPREAD)
    skills = {
        skill: worst * (best / worst) ** np.clip(luck.normal(ability, _SKILL_SPREAD), 0, 1)
        for skill, (worst, best) in _SKILLS.items()
    }
    tastes = {taste: luck.uniform(*ends) for taste, ends in _TASTES.items()}
    return Player(name, tier, Traits(**skills, **tastes))
