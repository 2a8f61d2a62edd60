"""A fitted calibration: plain JSON that predicts with NumPy alone."""

from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt, model_validator

from levelcast.calibration.prediction import Prediction
from levelcast.calibration.predictors import ELEMENT, LEVEL, PLAY, is_wins
from levelcast.calibration.spread import Audience, Dispersion, beta_shapes, observed_interval
from levelcast.core.documents import Model, Share
from levelcast.core.errors import LevelcastError

NEVER_WON = "no agent ever won it: check that it can be won"
_MOST_LOG_ODDS = 12


class Term(Model):
    """A predictor, which enters as (value − centre) ÷ scale."""

    name: str
    centre: float
    scale: PositiveFloat


class Calibration(Model):
    """A binomial regression of the players' wins, with overdispersion."""

    terms: tuple[Term, ...]
    coefficients: tuple[float, ...]  # the intercept, then one for each term, in log odds
    covariance: tuple[tuple[float, ...], ...]
    dispersion: Dispersion
    inflation: PositiveFloat  # of the variance, since few levels measure the dispersion roughly
    audience: Audience
    coverage: Share
    seen: dict[str, tuple[float, float]]  # each predictor's range on the levels that it learnt from
    levels: PositiveInt

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        sizes = {len(part) for part in (self.coefficients, self.covariance, *self.covariance)}
        if sizes != {len(self.terms) + 1} or any(t.name not in self.seen for t in self.terms):
            raise ValueError("the coefficients do not match the terms. Fit it again")
        return self

    def predict(self, predictors: pd.DataFrame) -> Prediction:
        design = self._design(predictors)
        log_odds = design @ np.array(self.coefficients)
        rates = chance(log_odds)
        doubt = np.einsum("li,ij,lj->l", design, np.array(self.covariance), design)
        shapes = beta_shapes(rates, self.inflation * self.dispersion.correlation(rates, doubt))
        ends = [
            observed_interval(attempts, alpha, beta, self.coverage)
            for attempts, alpha, beta in zip(self.audience.attempts(rates), *shapes, strict=True)
        ]
        low, high = np.reshape(ends, (-1, 2)).T
        # Near 0 and 1 no beta with that mean can hold a great doubt, so it also counts by itself.
        reach = NormalDist().inv_cdf((1 + self.coverage) / 2) * np.sqrt(np.maximum(doubt, 0))
        lowest, highest = chance(log_odds - reach), chance(log_odds + reach)
        return Prediction(rates, np.minimum(low, lowest), np.maximum(high, highest))

    def rates(self, predictors: pd.DataFrame) -> np.ndarray:
        """Quicker than `predict`, for want of intervals."""
        return chance(self._design(predictors) @ np.array(self.coefficients))

    def warnings(self, predictors: pd.Series) -> list[str]:
        """Why the forecast for one level deserves less trust than most."""
        found, novel = [], []
        rates = {name: rate for name, rate in predictors.items() if _is_agent_rate(name)}
        if rates and not any(rates.values()):
            found.append(NEVER_WON)
        for name, value in predictors.items():
            kind, _, subject = name.partition(":")
            low, high = self.seen.get(name, (0, 0))
            if low <= value <= high:
                continue
            if kind == ELEMENT and value:
                novel.append(subject.replace("_", " "))
            elif kind == LEVEL:
                value, low, high = np.sinh([value, low, high])
                found.append(
                    f"{subject.replace('_', ' ')} is {value:g}, outside the range that training "
                    f"saw ({low:g} to {high:g})"
                )
            elif name in rates and any(rates.values()):
                found.append(
                    f"agent {subject.rpartition(':')[0]} won {value:.1%}, outside the range that "
                    f"training saw ({low:.1%} to {high:.1%})"
                )
        return found + ([f"no training level had: {', '.join(novel)}"] if novel else [])

    def _design(self, predictors: pd.DataFrame) -> np.ndarray:
        columns = [np.ones(len(predictors))]
        for term in self.terms:
            if term.name not in predictors and not term.name.startswith(ELEMENT):
                raise LevelcastError(
                    f"the calibration needs {term.name!r}, which this levelcast does not measure",
                    remedy="Rebuild the forecaster",
                )
            values = np.broadcast_to(predictors.get(term.name, 0.0), len(predictors))
            # An agent that wins more means an easier level, but no other trend need go on.
            if not is_wins(term.name):
                low, high = self.seen[term.name]
                slack = (high - low) / 4 if term.name.startswith(PLAY) else 0
                values = np.clip(values, low - slack, high + slack)
            columns.append((values - term.centre) / term.scale)
        return np.column_stack(columns)


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)))


def _is_agent_rate(name: str) -> bool:
    return name.startswith(PLAY) and name.endswith(":rate")
