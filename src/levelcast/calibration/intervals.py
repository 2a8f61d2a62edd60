"""Means and their ratios, with 95% intervals over independent trials."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy import stats


class Estimate(TypedDict):
    value: float
    low: float
    high: float


def mean_score(scores: Sequence[float] | np.ndarray) -> Estimate:
    return _around(float(np.mean(scores)), np.asarray(scores))


def paired_ratio(
    scores: Sequence[float] | np.ndarray, reference: Sequence[float] | np.ndarray
) -> Estimate | None:
    """One mean over another, of the same trials, by the delta method. None if that one is zero."""
    ours, theirs = np.asarray(scores), np.asarray(reference)
    if not theirs.mean():
        return None
    return _around(float(ours.mean() / theirs.mean()), ratio_terms(ours, theirs))


def ratio_terms(scores: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The delta method: a term for each trial, whose mean is the ratio and errs as it does."""
    ratio = scores.mean() / reference.mean()
    return ratio + (scores - ratio * reference) / reference.mean()


def _around(value: float, terms: np.ndarray) -> Estimate:
    """Student's interval, for a value that errs as the mean of `terms` does."""
    margin = float(stats.t.ppf(0.975, len(terms) - 1) * stats.sem(terms))
    return Estimate(value=value, low=value - margin, high=value + margin)
