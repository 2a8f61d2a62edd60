"""Who the synthetic players are. No network or forecast ever sees these traits."""

from dataclasses import dataclass, fields

import numpy as np

from levelcast.games.capabilities import MoveFeature


@dataclass(frozen=True)
class Population:
    """One entry per player in each array."""

    talent: np.ndarray  # the logit of a newcomer's skill
    learning: np.ndarray  # what long practice adds to it
    attention: np.ndarray  # how far from the last move, in cells, the eye readily goes
    taste: np.ndarray  # (players, move features): the appeal of each
    low_bias: np.ndarray  # the liking for moves low on the board
    patience: np.ndarray  # for losses, as a multiple of the typical player's
    spending: np.ndarray  # the chance of buying extra moves after a near miss

    def take(self, players: np.ndarray) -> "Population":
        return Population(*(getattr(self, field.name)[players] for field in fields(self)))

    def skill(self, practice: np.ndarray) -> np.ndarray:
        """Between 0 and 1, after `practice` attempts."""
        return 1 / (1 + np.exp(-self.talent - self.learning * practice / (practice + 150)))

    def chance_of_quitting(self, retry: np.ndarray, typical_patience: int) -> np.ndarray:
        """After a loss, when `retry` losses at the same level came before it."""
        return (1 + retry / 20) / typical_patience / self.patience


def draw_population(
    count: int, features: tuple[MoveFeature, ...], random: np.random.Generator
) -> Population:
    appeal = np.array([feature.appeal for feature in features])
    return Population(
        talent=random.normal(-0.5, 1.0, count),
        learning=random.gamma(2.0, 0.5, count),
        attention=random.lognormal(np.log(3.5), 0.4, count),
        taste=appeal * random.lognormal(0.0, 0.4, (count, len(features))),
        low_bias=random.normal(0.12, 0.1, count),
        patience=random.lognormal(0.0, 1.0, count),
        spending=random.beta(0.5, 4.0, count),
    )
