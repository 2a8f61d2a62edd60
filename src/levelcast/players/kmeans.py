"""k-means on many players, and the elbow that suggests k."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from levelcast.core.seeds import generator, stable_hash

_SAMPLE = 3_000  # players on whom different counts and starts are tried
_MANY_CELLS = 1_000_000  # beyond which more starts cost too much


def sample_of(count: int, seed: int) -> np.ndarray:
    """The sorted indices of the players who stand for all `count`."""
    return np.sort(generator(seed, "player sample").permutation(count)[:_SAMPLE])


def cluster(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each point's cluster. The best of several starts on a sample is refined on all."""
    found = _fit(points[sample_of(len(points), seed)], count, seed, n_init=10)
    if len(points) > _SAMPLE:
        found = _fit(points, count, seed, init=found.cluster_centers_, n_init=1)
    return found.labels_


def elbow_curve(points: np.ndarray, most: int, seed: int) -> list[float]:
    """A player's mean squared distance from their centroid, with 1 to `most` clusters."""
    sample = points[sample_of(len(points), seed)]
    counts = range(1, min(most, len(sample)) + 1)
    starts = 3 if sample.size > _MANY_CELLS else 10
    fits = (_fit(sample, count, seed, n_init=starts) for count in counts)
    return [float(fit.inertia_) / len(sample) for fit in fits]


def elbow(curve: list[float]) -> int:
    """The count, from 2, at which the curve lies farthest below the line between its ends."""
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return int(np.argmax(sag[1:])) + 2


def _fit(points: np.ndarray, count: int, seed: int, **start: object) -> KMeans:
    state = stable_hash(seed, "k-means") % 2**32
    # Copying the points, or taking their variance for a tolerance, would double the memory.
    model = KMeans(count, random_state=state, copy_x=False, tol=0, max_iter=100, **start)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # players who are all alike
        return model.fit(points)
