"""Finding the tiers in past games, by k-means over their cases."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from levelcast.adapt.skill.model import TIERS, CaseKind, CaseShape, SkillModel
from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import stable_hash

ELBOW_COUNTS = range(2, 7)
_RESTARTS = 10


class _CaseBase(NamedTuple):
    scaled: np.ndarray  # (cases, numbers in a case)
    games: np.ndarray  # the game that each case comes from
    centre: np.ndarray
    scale: np.ndarray


def fit_skill_model(
    traces: Iterable[ArrayLike],
    merits: Sequence[float] | np.ndarray,
    *,
    features: Sequence[str],
    steps: int = 10,
    stride: int | None = None,
    case: CaseKind = "joined",
    seed: int = 0,
) -> SkillModel:
    """Each game has a trace (steps, features) and a merit, such as its final score.

    Merits only name the clusters. Without a `stride`, cases follow each other and do not overlap.
    """
    traces = list(traces)
    if (scores := _finite(merits)) is None or scores.shape != (len(traces),):
        problem = f"the merits are not {len(traces)} finite numbers"
        raise LevelcastError(problem, remedy="Give one for each trace")
    shape = _shape(features, steps, stride, case)
    base = _case_base(traces, shape, len(TIERS))
    clusters = _cluster(base.scaled, len(TIERS), seed)
    if not np.ptp(scores[base.games]):
        problem = "the merits are all the same, so no cluster can be called the weakest"
        raise LevelcastError(problem, remedy="Give merits that rise with skill, such as scores")
    merit = np.bincount(clusters.labels_, scores[base.games])
    weakest_first = np.argsort(merit / np.bincount(clusters.labels_), kind="stable")
    return SkillModel(
        **shape.model_dump(),
        centre=base.centre.tolist(),
        scale=base.scale.tolist(),
        tiers=TIERS,
        centroids=clusters.cluster_centers_[weakest_first].tolist(),
    )


def elbow_curve(
    traces: Sequence[ArrayLike],
    *,
    features: Sequence[str],
    steps: int = 10,
    stride: int | None = None,
    case: CaseKind = "joined",
    seed: int = 0,
) -> dict[int, float]:
    """For two to six clusters, the mean squared error of a scaled case's numbers."""
    scaled = _case_base(traces, _shape(features, steps, stride, case), ELBOW_COUNTS[-1]).scaled
    return {k: float(_cluster(scaled, k, seed).inertia_ / scaled.size) for k in ELBOW_COUNTS}


def _shape(features: Sequence[str], steps: int, stride: int | None, case: CaseKind) -> CaseShape:
    keys = {"features": features, "steps": steps, "case": case}
    return validate(CaseShape, keys | {"stride": steps if stride is None else stride})


def _case_base(traces: Sequence[ArrayLike], shape: CaseShape, clusters: int) -> _CaseBase:
    width = len(shape.features)
    by_game = [shape.cases(_checked(trace, game, width)) for game, trace in enumerate(traces)]
    cases = np.array([case for cases in by_game for case in cases])
    if (distinct := len(np.unique(cases, axis=0))) < clusters:
        raise LevelcastError(
            f"{distinct} different cases of {shape.steps} steps cannot make {clusters} clusters",
            remedy="Give more games, or longer ones",
        )
    games = np.repeat(np.arange(len(by_game)), [len(cases) for cases in by_game])
    centre, scale = cases.mean(axis=0), np.where(np.ptp(cases, axis=0), cases.std(axis=0), 1.0)
    return _CaseBase((cases - centre) / scale, games, centre, scale)


def _checked(trace: ArrayLike, game: int, width: int) -> list[list[float]]:
    table = _finite(trace)
    if table is None or (table.size and table.shape[1:] != (width,)):
        raise LevelcastError(
            f"a step is not {width} finite numbers",
            place=f"trace {game}",
            remedy="Give a row for each step and a column for each feature",
        )
    return table.reshape(-1, width).tolist()


def _finite(numbers: ArrayLike) -> np.ndarray | None:
    try:
        array = np.asarray(numbers, float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if np.isfinite(array).all() else None


def _cluster(cases: np.ndarray, count: int, seed: int) -> Any:
    from sklearn.cluster import KMeans  # slow to import, and a game in play never needs it

    return KMeans(count, n_init=_RESTARTS, random_state=stable_hash(seed) % 2**32).fit(cases)
