"""The same players on the same seeds, under each kind of help."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from levelcast.adapt.skill.help import RATES
from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.tetris.helped_game import HelpedGame
from levelcast.adapt_study.tetris.players import Player
from levelcast.calibration.intervals import mean_score, paired_ratio, ratio_terms

_RATE_OF = dict(zip(TIERS, RATES, strict=True))
_OUTCOME = np.dtype([(name, float) for name in ("score", "pieces", "offered", "chosen", "rate")])


@dataclass(frozen=True)
class Arm:
    tiers: np.ndarray  # (players,) their true ones, of which each has as many
    outcomes: np.ndarray  # (players, games)

    @classmethod
    def of(cls, players: Sequence[Player], outcomes: Sequence[Sequence[tuple]]) -> Self:
        return cls(np.array([player.tier for player in players]), np.array(outcomes, _OUTCOME))

    def means(self, tier: str, measure: str = "score") -> np.ndarray:
        """One for each player of the tier."""
        return self.outcomes[measure][self.tiers == tier].mean(axis=1)

    def share_chosen(self, tier: str | None = None) -> float:
        """Of the pieces dealt after a verdict."""
        games = self.outcomes if tier is None else self.outcomes[self.tiers == tier]
        return float(games["chosen"].sum() / max(games["offered"].sum(), 1))

    def gaps(self) -> dict[str, np.ndarray]:
        """For each measure of the gap, values whose mean is that gap and errs as it does.

        Experts and newbies are independent, so any may be paired with any. The ratio is
        linearised, which lets two arms' ratios be subtracted player by player.
        """
        newbies, experts = self.means(TIERS[0]), self.means(TIERS[-1])
        return {"ratio": ratio_terms(experts, newbies), "difference": experts - newbies}


def outcome_of(game: HelpedGame) -> tuple[float, ...]:
    if not game.verdicts:
        return game.score, game.pieces, 0, 0, 0
    classified_at, tier = game.verdicts[0]
    return game.score, game.pieces, game.pieces - classified_at, len(game.chosen), _RATE_OF[tier]


def play_helped_arms(
    players: Sequence[Player], games: int, ours: SkillModel, papers: SkillModel, reclassify: int
) -> dict[str, Arm]:
    def arm(model: SkillModel, **options: Any) -> Arm:
        played = [
            [outcome_of(player.play(number, model, **options)) for number in range(games)]
            for player in players
        ]
        return Arm.of(players, played)

    def blind(rate: float) -> Arm:
        """It starts at the verdict, as skill-based help does, and ignores what the verdict is."""
        return arm(ours, rates=[rate] * len(TIERS))

    skill = arm(ours)
    return {
        "blind": blind(skill.share_chosen()),
        "blind_by_game": blind(float(skill.outcomes["rate"].mean())),
        "skill": skill,
        "reclassify": arm(ours, reclassify=reclassify),
        "current_board": arm(ours, look_ahead=False),
        "paper": arm(papers, look_ahead=False),
    }


def compare_arms(arms: Mapping[str, Arm]) -> dict[str, Any]:
    """Each arm beside `none`, and its gap less that of each blind arm."""
    gaps = {name: arm.gaps() for name, arm in arms.items()}
    return {
        name: {
            "chosen": arm.share_chosen(),
            "tiers": {tier: _effect(arm, arms["none"], tier) for tier in TIERS},
            "gap": {measure: mean_score(values) for measure, values in gaps[name].items()},
            "less": {
                blind: {
                    measure: mean_score(values - gaps[blind][measure])
                    for measure, values in gaps[name].items()
                }
                for blind in ("blind", "blind_by_game")
            },
        }
        for name, arm in arms.items()
    }


def _effect(arm: Arm, unhelped: Arm, tier: str) -> dict[str, Any]:
    return {
        "score": mean_score(arm.means(tier)),
        "times_unhelped": paired_ratio(arm.means(tier), unhelped.means(tier)),
        "pieces": mean_score(arm.means(tier, "pieces")),
        "chosen": arm.share_chosen(tier),
    }
