"""Fitting a calibration: which predictors it uses, and how strongly each may count."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.special import logit

from levelcast.forecast.audience import ABILITY
from levelcast.forecast.calibration import (
    Calibration,
    ExpectedAttempts,
    Term,
    expit,
    require_enough,
)
from levelcast.forecast.intervals import TRUSTED_AFTER, cuts_from
from levelcast.forecast.predictors import (
    ELEMENT,
    GROUP,
    PLAY,
    POSITION,
    WINS,
    is_unbounded,
    kind_of,
)
from levelcast.forecast.williams import Regression, fit_dispersion, regress

# A strength is the prior's standard deviation: log odds for one standard deviation of a predictor.
_USUAL, _STRENGTHS = 0.1, (0.0, 0.03, 0.3, 1.0)  # a block starts at one, and tries the others
_USUAL_OF_GROUPS, _GROUP_STRENGTHS = 0.3, (0.0, 0.1, 0.2, 0.45, 0.7, 1.0, 1.5)
_WIDE = 2.0
_INTERCEPT_STRENGTH = 5.0
_CLEAR_GAIN = 0.5  # in log likelihood
_RAW_LEAD = 6.0  # what a fit must gain to count as much as the raw rate: it was the best of many
_RAW_SCALE = 3.0  # the gain beyond that which divides the raw rate's odds by e
_OFFSET_SD = 0.2  # in log odds: the prior on how far the raw rate is off everywhere
_FEWEST_RECENT = 10


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    strengths: dict[str, float]  # by block of predictors; 0 leaves one out
    raw_share: float  # of the forecast, that is the agents' own rate
    loo_errors: np.ndarray  # (levels,), of the rates
    loo_residuals: np.ndarray  # (levels,), as `Calibration.residuals` gives them


def fit_best(predictors: pd.DataFrame, outcomes: pd.DataFrame, coverage: float) -> Fitted:
    """Gives each block of predictors in turn the strength that best predicts left-out levels.

    Args:
        predictors: (levels, predictors), indexed by level.
        outcomes: The players' `wins` and `attempts`, by level. Only its levels are learnt from.
        coverage: Of the prediction intervals.
    """
    problem = _Problem(predictors, outcomes)
    strengths = problem.usual_strengths
    best = problem.regress(strengths)
    for block in list(strengths):
        offered = _GROUP_STRENGTHS if block == GROUP else _STRENGTHS
        trials = {it: problem.regress(strengths | {block: it}, best) for it in offered}
        strength, rival = max(trials.items(), key=lambda trial: trial[1].loo_log_likelihood)
        margin = _CLEAR_GAIN * bool(strength)  # leaving a block out needs none
        if rival.loo_log_likelihood > best.loo_log_likelihood + margin:
            strengths = strengths | {block: strength}
            best = problem.regress(strengths)
    return problem.fitted(strengths, best, coverage)


def loo_log_likelihood(predictors: pd.DataFrame, outcomes: pd.DataFrame) -> float:
    """At the usual strengths, which is enough to compare agents by."""
    problem = _Problem(predictors, outcomes)
    result = problem.regress(problem.usual_strengths)
    averaged, _ = problem.with_raw_rate(problem.terms, result)
    return max(result.loo_log_likelihood, averaged.loo_log_likelihood)


class _Problem:
    """The training levels' predictors in standard units, and their outcomes."""

    def __init__(self, predictors: pd.DataFrame, outcomes: pd.DataFrame) -> None:
        require_enough(len(outcomes))
        columns = predictors.loc[outcomes.index].to_numpy(float).T
        self.known = dict(zip(predictors.columns, columns, strict=True))
        if ABILITY in outcomes:
            ability = outcomes[ABILITY].fillna(outcomes[ABILITY].mean()).to_numpy(float)
            self.known[ABILITY] = _without_trend(ability, self.known.get(POSITION))
        self.attempts = outcomes["attempts"].to_numpy(float)
        self.wins = np.minimum(outcomes["wins"].to_numpy(float), self.attempts)
        self.terms, self.seen, standard = [], {}, [np.ones(len(outcomes))]
        for name, column in self.known.items():
            given = column[~np.isnan(column)]
            is_flag = kind_of(name) in (ELEMENT, GROUP)
            if not len(given) or (is_flag and not given.any()):
                continue  # what only unseen levels have must leave no trace
            self.seen[name] = (given.min(), given.max())
            if np.ptp(given) > 1e-9:
                centre = 0 if kind_of(name) == GROUP else given.mean()
                self.terms.append(Term(name=name, centre=centre, scale=_scale(name, given)))
                standard.append(np.nan_to_num((column - centre) / self.terms[-1].scale))
        self.design = np.column_stack(standard)
        blocks = (block_of(term.name) for term in self.terms if not is_unbounded(term.name))
        self.usual_strengths = {it: _USUAL_OF_GROUPS if it == GROUP else _USUAL for it in blocks}

    def regress(self, strengths: Mapping[str, float], near: Regression | None = None) -> Regression:
        sds = self._prior_sds(strengths)
        return regress(self.design[:, sds > 0], sds[sds > 0], self.wins, self.attempts, near)

    def with_raw_rate(self, terms: list[Term], fit: Regression) -> tuple[Regression, float]:
        """Averages a fit with the agents' own log odds of winning, and gives those their weight.

        On few levels a fit can be worse than none. Choosing one of the two would follow luck.
        """
        names = [it for it in self.known if kind_of(it) == PLAY and it.endswith(f":{WINS}")]
        if not names:
            return fit, 0.0
        raw = np.mean([self.known[name] for name in names], axis=0)
        offset, loo_raw = self._offset(raw)
        likelihood, _ = fit_dispersion(expit(loo_raw), 0 * raw, self.wins, self.attempts)
        # A handful of levels could not overturn the whole lead, even if the agent is far off.
        lead = likelihood + _RAW_LEAD * min(len(raw) / 20, 1) - fit.loo_log_likelihood
        if (share := float(expit(np.array(lead / _RAW_SCALE)))) < 0.01:
            return fit, 0.0
        slopes = (term.scale * (term.name in names) / len(names) for term in terms)
        own = [raw.mean() + offset, *slopes]
        rates = expit(share * loo_raw + (1 - share) * logit(fit.loo_rates))
        variance = (1 - share) * fit.loo_variance
        likelihood, dispersion = fit_dispersion(rates, variance, self.wins, self.attempts)
        coefficients = share * np.array(own) + (1 - share) * fit.coefficients
        covariance = (1 - share) * fit.covariance
        return Regression(coefficients, covariance, dispersion, rates, variance, likelihood), share

    def _offset(self, log_odds: np.ndarray) -> tuple[float, np.ndarray]:
        """A small shift that brings agents' log odds to the players', by one step of Newton's
        method. Also those log odds, each with the shift that the other levels give."""
        rates = expit(log_odds)
        _, dispersion = fit_dispersion(rates, 0 * rates, self.wins, self.attempts)
        size = self.attempts / (1 + (self.attempts - 1) * dispersion.correlation(rates))
        gradients, hessians = size * (self.wins / self.attempts - rates), size * rates * (1 - rates)
        gradient, hessian = gradients.sum(), hessians.sum() + _OFFSET_SD**-2
        return gradient / hessian, log_odds + (gradient - gradients) / (hessian - hessians)

    def for_new_players(
        self, strengths: Mapping[str, float], result: Regression
    ) -> tuple[list[Term], Regression]:
        """Nobody knows who will meet a new level, so it gets average players, and more variance."""
        terms = list(compress(self.terms, self._prior_sds(strengths)[1:]))
        if not strengths.get(ABILITY):
            return terms, result
        (*others, weight), covariance = result.coefficients, result.covariance[:-1, :-1].copy()
        covariance[0, 0] += weight**2
        rates = expit(logit(result.loo_rates) - weight * self.design[:, -1])
        return terms[:-1], replace(
            result,
            coefficients=np.array(others),
            covariance=covariance,
            loo_rates=rates,
            loo_variance=result.loo_variance + weight**2,
        )

    def at_median(self, result: Regression) -> Regression:
        """Errors are skewed, so the mean forecast misses most levels on the same side."""
        log_odds, observed = logit(result.loo_rates), self.wins / self.attempts
        best = minimize_scalar(
            lambda shift: np.abs(expit(log_odds + shift) - observed).sum(), bounds=(-0.5, 0.5)
        )
        shift = best.x * len(observed) / (len(observed) + TRUSTED_AFTER)
        coefficients = np.append(result.coefficients[0] + shift, result.coefficients[1:])
        return replace(result, coefficients=coefficients, loo_rates=expit(log_odds + shift))

    def fitted(self, strengths: dict[str, float], result: Regression, coverage: float) -> Fitted:
        terms, result = self.for_new_players(strengths, result)
        result, raw_share = self.with_raw_rate(terms, self.at_median(result))
        wins, attempts, tail = self.wins, self.attempts, (1 + coverage) / 2
        calibration = Calibration(
            terms=tuple(terms),
            coefficients=result.coefficients.tolist(),
            covariance=result.covariance.tolist(),
            dispersion=result.dispersion,
            inflation=(stats.t.ppf(tail, max(len(wins) - 2, 1)) / stats.norm.ppf(tail)) ** 2,
            audience=_expected_attempts(wins, attempts, self.known.get(POSITION)),
            coverage=coverage,
            seen=self.seen,
            levels=len(wins),
            group_spread=strengths.get(GROUP, 0.0),
        )
        residuals = calibration.residuals_at(result.loo_rates, result.loo_variance, wins / attempts)
        calibration = calibration.model_copy(update={"cuts": cuts_from(residuals, coverage)})
        errors = result.loo_rates - wins / attempts
        return Fitted(calibration, strengths, raw_share, errors, residuals)

    def _prior_sds(self, strengths: Mapping[str, float]) -> np.ndarray:
        names = (term.name for term in self.terms)
        sds = (_WIDE if is_unbounded(name) else strengths[block_of(name)] for name in names)
        return np.array([_INTERCEPT_STRENGTH, *sds])


def block_of(predictor: str) -> str:
    """The predictors of one kind, or of one agent, share a strength. The fewest moves have their
    own, or the forecast could not lean on them as far as the simplest baseline does."""
    if predictor.endswith((":optimal", ":log_optimal")):
        return "optimal"
    return predictor.rpartition(":")[0] if kind_of(predictor) == PLAY else kind_of(predictor)


def _scale(predictor: str, column: np.ndarray) -> float:
    if kind_of(predictor) in (ELEMENT, GROUP):
        return 1.0  # or a rare one would count for more than a common one
    # An agent that fares alike on every level varies by luck, which must not be magnified.
    least = 0.5 if is_unbounded(predictor) else 0.03 if kind_of(predictor) == PLAY else 0
    return max(float(column.std()), least)


def _without_trend(values: np.ndarray, positions: np.ndarray | None) -> np.ndarray:
    """What follows the position is left to the position, which a new level has."""
    if positions is None or not np.ptp(positions):
        return values
    return values - np.polyval(np.polyfit(positions, values, 1), positions)


def _expected_attempts(
    wins: np.ndarray, attempts: np.ndarray, positions: np.ndarray | None
) -> ExpectedAttempts:
    """From the latest third of ordered levels, whose players a new one will inherit."""
    if positions is not None:
        recent = np.argsort(positions)[-max(_FEWEST_RECENT, len(wins) // 3) :]
        wins, attempts = wins[recent], attempts[recent]
    log_rates, log_attempts = np.log((wins + 0.5) / (attempts + 0.5)), np.log(attempts)
    varies = np.ptp(log_rates) > 1e-6
    slope = np.clip(np.polyfit(log_rates, log_attempts, 1)[0], -1, 0) if varies else 0.0
    at_certain_win = np.exp(np.mean(log_attempts - slope * log_rates))
    return ExpectedAttempts(at_certain_win=at_certain_win, slope=slope, most=attempts.max())
