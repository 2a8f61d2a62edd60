"""What an arm did for each cohort, and how it differs from another arm."""

from typing import Any

import numpy as np
import pandas as pd

from levelcast.calibration.intervals import mean_score, ratio_terms
from levelcast.synthetic.population import Population

COHORTS = ("struggling", "middling", "strong")

Terms = dict[str, dict[str, np.ndarray]]
"""By measure and group, a number for each player whose mean is the figure, and errs as it does.

So any difference between groups or arms has a paired interval, by subtracting terms.
"""


def cohorts_of(population: Population) -> np.ndarray:
    """Thirds by hidden talent, so that neither the classifier nor an arm's luck has a say."""
    ranks = population.talent.argsort().argsort()
    return ranks * len(COHORTS) // len(ranks)


def terms_of(attempts: pd.DataFrame, cohorts: np.ndarray) -> Terms:
    by_player = attempts.assign(staying=1 - attempts["quitting"]).groupby("player")
    ratios = {
        "pass_rate": (by_player["won"].sum(), by_player.size()),
        "quitting": (1 - by_player["staying"].prod(), pd.Series(np.ones(len(cohorts)))),
        "eased": (by_player["eased_moves"].sum(), by_player["moves"].sum()),
    }
    groups = {name: cohorts == index for index, name in enumerate(COHORTS)} | {"all": cohorts >= 0}
    terms: Terms = {}
    for measure, (counted, among) in ratios.items():
        each = {
            name: ratio_terms(counted.to_numpy() * members, among.to_numpy() * members)
            for name, members in groups.items()
        }
        terms[measure] = each | {"gap": each[COHORTS[-1]] - each[COHORTS[0]]}
    return terms


def estimates(terms: Terms, less: Terms | None = None) -> dict[str, dict[str, Any]]:
    return {
        measure: {
            group: mean_score(each - less[measure][group] if less else each)
            for group, each in groups.items()
        }
        for measure, groups in terms.items()
    }
