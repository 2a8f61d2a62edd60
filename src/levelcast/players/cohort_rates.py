"""Each cohort's pass rates, kept free of the luck that put a player in the cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from levelcast.core.files import natural_order
from levelcast.players.histories import blocks, fill_gaps
from levelcast.telemetry.rates import Sums, rate_of

LEVEL_GROUPS = 5
NO_COHORT = -1
_BLOCK_LEVELS = 25


def labels_without(
    left_out: np.ndarray, success: np.ndarray, labels: np.ndarray, centroids: np.ndarray
) -> np.ndarray:
    """Each player's nearest centroid, had they never played the levels of the mask `left_out`."""
    sizes, centroids = np.bincount(labels), centroids[:, ~left_out]
    # A player's own share of a centroid would pull them back to where those levels put them.
    without_self = (sizes / np.maximum(sizes - 1, 1)) ** 2
    nearest = np.empty_like(labels)
    for block in blocks(len(success)):
        points, own = success[block].compress(~left_out, axis=1), labels[block]
        unknown = np.isnan(points).all(axis=1)
        fill_gaps(points)
        distances = np.stack([_squared(points - centroid) for centroid in centroids], axis=1)
        distances[np.arange(len(own)), own] *= without_self[own]
        nearest[block] = np.where(unknown, NO_COHORT, distances.argmin(axis=1))
    return nearest


def rates_of_members(
    members: np.ndarray,
    columns: np.ndarray,
    *,
    attempts: np.ndarray,
    passes: np.ndarray,
    levels: Sequence[str],
) -> list[pd.DataFrame]:
    """Pass rates from some of the matrices' rows and columns, a few levels a table."""
    tables = []
    for block in blocks(len(columns), _BLOCK_LEVELS):
        cells = np.ix_(members, columns[block])
        tried, passed = attempts[cells].T, passes[cells].T
        if not tried.any():
            continue
        tried, passed = tried.astype(float), passed.astype(float)
        named = passed * (tried > 0)
        terms = (tried, passed, tried > 0, tried, tried**2, tried * named, named**2)
        sums = np.column_stack([term.sum(axis=1) for term in terms]).astype(np.int64).tolist()
        rates = [
            rate_of(levels[at], Sums(*own))
            for at, own in zip(columns[block], sums, strict=True)
            if own[0]
        ]
        tables.append(pd.DataFrame(sorted(rates, key=lambda rate: natural_order(rate.level))))
    return tables


def _squared(offsets: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", offsets, offsets)
