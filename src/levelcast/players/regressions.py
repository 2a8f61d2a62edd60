"""From agents' rates to the players': Anghileri's regression (3.4), and his GLM (5.6.1).

Each learns from the levels of `players` and forecasts all that the agents played. Where there are
too few levels to learn from, the forecast is NaN.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS
from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

SIGNIFICANCE = 0.05
_CONSTANT = ""  # no agent has this name


@dataclass(frozen=True)
class Tally:
    """wins: a row for each level and a column for each agent, out of so many attempts."""

    wins: pd.DataFrame
    attempts: int

    @property
    def agents(self) -> list[str]:
        return list(self.wins)

    @property
    def all_won(self) -> pd.Series:
        return (self.wins > 0).all(axis=1)

    def of(self, *agents: str) -> "Tally":
        return Tally(self.wins[list(agents)], self.attempts)

    def log_rates(self) -> pd.DataFrame:
        return np.log(self.wins.clip(lower=0.5) / self.attempts)


def log_rate(players: pd.DataFrame) -> pd.Series:
    """A level that nobody won counts half a win.

    The thesis first divides the rates by their range. That adds one number to every logarithm,
    observed or forecast, and so changes no error.
    """
    return np.log(players["wins"].clip(lower=0.5) / players["attempts"])


def log_regression(tally: Tally, players: pd.DataFrame) -> pd.Series:
    """A line through the levels that every agent won, and the mean of the others for the rest."""
    observed, won = log_rate(players), tally.all_won
    on_line = won[observed.index]
    if on_line.sum() < len(tally.agents) + 2:
        return pd.Series(np.nan, won.index)
    design = _design(tally.log_rates(), observed.index[on_line])
    line = OLS(observed[on_line], design.loc[observed.index[on_line]]).fit()
    forecast = design @ line.params
    if not on_line.all():  # otherwise there is no such mean, and the line reads half a win
        forecast[~won] = observed[~on_line].mean()
    return np.exp(forecast.clip(upper=0))


def binomial_glm(tally: Tally, players: pd.DataFrame) -> pd.Series:
    """Log odds on log odds. As in the errors, a level counts once however much it was played."""
    if len(players) < len(tally.agents) + 2:
        return pd.Series(np.nan, tally.wins.index)
    design = _design(logit((tally.wins + 0.5) / (tally.attempts + 1)), players.index)
    rates = (players["wins"] / players["attempts"]).clip(1e-6, 1 - 1e-6)
    with warnings.catch_warnings():
        # The rates lie strictly between 0 and 1, so this means only that the fit is exact.
        warnings.simplefilter("ignore", PerfectSeparationWarning)
        model = GLM(rates, design.loc[players.index], family=Binomial()).fit()
    return expit(design @ model.params)


def prune(tally: Tally, players: pd.DataFrame) -> Tally:
    """Drops the agent with the highest p-value until all are significant, or one is left (5.1)."""
    while len(tally.agents) > 1:
        levels = players.index[tally.all_won[players.index]]
        if len(levels) < len(tally.agents) + 2:
            break
        design = _design(tally.log_rates(), levels).loc[levels]
        line = OLS(log_rate(players)[levels], design).fit()
        p_values = line.pvalues.reindex(tally.agents).fillna(1)
        if p_values.max() < SIGNIFICANCE:
            break
        tally = tally.of(*p_values.index.drop(p_values.idxmax()))
    return tally


def _design(predictors: pd.DataFrame, levels: pd.Index) -> pd.DataFrame:
    """A constant, and each predictor that the earlier ones do not determine on these levels."""
    design = pd.DataFrame({_CONSTANT: 1.0}, predictors.index)
    for name, values in predictors.items():
        wider = design.assign(**{str(name): values})
        if np.linalg.matrix_rank(wider.loc[levels]) == wider.shape[1]:
            design = wider
    return design
