"""Whether clusters of players are real: k-means finds some in pure noise too."""

import numpy as np
from scipy import stats

from levelcast.players.histories import fill_gaps
from levelcast.players.kmeans import cluster, sample_of

_FEWEST_TESTED = 5  # in a cluster


def separation_p_value(success: np.ndarray, count: int, seed: int) -> float:
    """Cluster afresh on every other level, and test whether the clusters differ on the rest.

    The early and the late levels are tested as well as all, since cohorts may differ in trend only.
    """
    sample = success[sample_of(len(success), seed)]
    labels = cluster(fill_gaps(sample[:, ::2].copy()), count, seed)
    unseen = sample[:, 1::2]
    parts = [unseen, *np.array_split(unseen, 2, axis=1)]
    return min(1.0, len(parts) * min(_p_value(part, labels) for part in parts))


def _p_value(success: np.ndarray, labels: np.ndarray) -> float:
    played = (~np.isnan(success)).sum(axis=1)
    # By luck alone this has one variance for every player, which their mean would not.
    scores = np.nansum(success, axis=1, dtype=np.float64) / np.sqrt(np.maximum(played, 1))
    groups = [scores[(labels == label) & (played > 0)] for label in np.unique(labels)]
    groups = [group for group in groups if len(group) >= _FEWEST_TESTED]
    if len(groups) < 2 or np.ptp(np.concatenate(groups)) == 0:
        return 1.0
    return float(stats.kruskal(*groups).pvalue)
