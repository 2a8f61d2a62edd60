"""Candidate players from a grid of traits, and the few whose strategies differ most."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

TRAITS = ["success", "boosters", "levels"]

_WORDS = {  # for a trait below its median, and above it
    "success": ("less skilled", "skilled"),
    "boosters": ("uses few boosters", "uses many boosters"),
    "levels": ("plays few levels", "plays many levels"),
}


class Choice(NamedTuple):
    """linkage: SciPy's. clusters: each candidate's, from 0. chosen: each cluster's candidate."""

    linkage: np.ndarray
    clusters: np.ndarray
    chosen: list[int]


def standardised(traits: pd.DataFrame, players: pd.DataFrame) -> np.ndarray:
    """z-scores among the `players`. A trait that they all share is zero."""
    known = players[TRAITS].astype(float)
    spread = known.std(ddof=0).where(known.nunique() > 1)
    return ((traits[TRAITS] - known.mean()) / spread).fillna(0).to_numpy(np.float32)


def candidate_grid(players: pd.DataFrame, percentiles: Sequence[float]) -> pd.DataFrame:
    """Every distinct combination of the traits' percentiles, the least skilled first."""
    values = [np.unique(np.percentile(players[trait], percentiles)) for trait in TRAITS]
    return pd.DataFrame(itertools.product(*values), columns=TRAITS)


def describe_candidate(candidate: pd.Series, players: pd.DataFrame) -> str:
    medians = players[TRAITS].median()
    words = [
        _WORDS[trait][int(candidate[trait] > medians[trait])]
        for trait in TRAITS
        if not np.isclose(candidate[trait], medians[trait])
    ]
    return ", ".join(words) or "typical"


def choose_strategies(distances: np.ndarray, count: int) -> Choice:
    """Up to `count` clusters by complete linkage, and from each the last to join any other.

    Of two who join at the same height, it is the one further from the other clusters.
    Candidates that play alike are never parted, and some must differ.
    """
    linkage = hierarchy.linkage(squareform(distances), "complete")
    size, heights = len(distances), linkage[:, 2]
    count = min(count, 1 + int(np.count_nonzero(heights)))
    # Cut by the order of the merges, since a cut by height cannot part those that tie.
    ranked = np.column_stack([linkage[:, :2], np.arange(1, size), linkage[:, 3]])
    clusters, _ = pd.factorize(hierarchy.fcluster(ranked, size - count, "distance"))
    joins_at = np.repeat(heights, 2)[np.argsort(linkage[:, :2], axis=None)][:size]
    chosen = []
    for cluster in range(count):
        members = np.flatnonzero(clusters == cluster)
        apart = distances[members][:, clusters != cluster].mean(axis=1)
        chosen.append(int(members[np.lexsort((-apart, -joins_at[members]))[0]]))
    return Choice(linkage, clusters, chosen)
