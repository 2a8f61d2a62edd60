"""Simulated players. One number, skill, sets how quick, sharp-eyed, accurate and canny each is."""

from dataclasses import dataclass

from levelcast.core.seeds import generator, stable_hash
from levelcast.games.arcade.shooter.autopilot import Ability
from levelcast.games.arcade.shooter.kinds import Weapon

SKILLS = {"newbie": (0.0, 0.2), "average": (0.4, 0.6), "expert": (0.8, 1.0)}
TIERS = tuple(SKILLS)


@dataclass(frozen=True)
class Player:
    seed: int  # of their game and their slips, in every arm of an experiment
    skill: float  # from 0 to 1
    favourite: Weapon
    caution: float  # a matter of style, which is not tied to skill

    @property
    def ability(self) -> Ability:
        return Ability(
            reaction=round(self._between(14, 6)),  # 470 to 200 ms
            blur=self._between(16.0, 3.0),
            aim_error=self._between(30.0, 4.0),
            weapon_sense=self._between(0.0, 0.9),
            favourite=int(self.favourite),
            caution=self.caution,
        )

    def _between(self, worst: float, best: float) -> float:
        return worst + (best - worst) * self.skill


def draw_players(tier: str, count: int, *, seed: int, purpose: str) -> list[Player]:
    players = []
    for number in range(count):
        key = (seed, "shooter", purpose, tier, number)
        random = generator(*key, "traits")
        skill, caution = random.uniform(*SKILLS[tier]), random.uniform(18.0, 30.0)
        players.append(Player(stable_hash(*key), skill, Weapon(number % len(Weapon)), caution))
    return players
