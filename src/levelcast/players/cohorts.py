"""Cohorts: players clustered by their standardised success at each level (Anghileri's 3.2.1)."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from levelcast.core.files import natural_order
from levelcast.core.seeds import generator, stable_hash
from levelcast.players.histories import (
    Histories,
    blocks,
    fill_gaps,
    player_means,
    standardise,
    success_rates,
)
from levelcast.players.params import CohortParams
from levelcast.telemetry.rates import Sums, rate_of

_MOST_CELLS = 5_000_000  # of players × levels tried, beyond which the players are sampled
_TREND_SHARE = 0.2  # of the false alarms allowed: players mostly differ in skill itself

_SAMPLE = 3_000  # players on whom different counts and starts are tried
_MANY_CELLS = 1_000_000  # beyond which more starts cost too much

_LEAST_SPREAD = 0.2  # in z-scores: smaller differences earn no adjective
_RANKS = {2: ("lower", "upper"), 3: ("lower", "middle", "upper")}

LEVEL_GROUPS = 5  # each is left out in turn when the members are found for its rates
NO_COHORT = -1
_BLOCK_LEVELS = 25

_FEWEST_LEVELS = 4
_CURVE_POINTS = 25
_RATES = {"cohort": str, "level": str, "attempts": int, "wins": int}
_RATES |= {"rate": float, "low": float, "high": float, "players": int}


def _no_rows(types: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(types)).astype(types)


@dataclass(frozen=True)
class Cohorts:
    """`summary` is plain data. With a `lack`, it lists no cohorts and the tables are empty."""

    summary: dict[str, Any]
    members: pd.DataFrame = field(default_factory=lambda: _no_rows({"player": str, "cohort": str}))
    rates: pd.DataFrame = field(default_factory=lambda: _no_rows(_RATES))


def find_cohorts(
    histories: Histories, other_levels: Sequence[str], params: CohortParams, seed: int
) -> Cohorts:
    """Forms cohorts on the histories' levels, and rates them on those and on `other_levels`.

    A rate on a level that formed the cohorts comes from memberships found without that level, which
    keeps it free of the luck that put a player in the cohort.
    """
    forming = len(histories.levels)
    needed = max(math.ceil(round(params.played_share * forming, 6)), _FEWEST_LEVELS)
    players = histories.players_with(needed)
    summary: dict[str, Any] = {
        "lack": _too_sparse(histories, needed, 2 * params.fewest_members),
        "cohorts": [],
        "levels": forming,
        "levels_needed": needed,
        "players": len(histories.played),
        "clustered": len(players),
    }
    if summary["lack"]:
        return Cohorts(summary)

    # k-means finds clusters in pure noise too.
    summary["p_value"] = heterogeneity_p_value(histories, needed, seed)
    if summary["p_value"] > params.significance:
        summary["lack"] = (
            f"Clusters of the {len(players):,} players with enough levels (the median is "
            f"{histories.played[players].median():.0f} of {forming:,}) may be luck alone: how a "
            f"player fares at one level does not clearly tell how they fare at another (p = "
            f"{summary['p_value']:.2g}, where {params.significance} is needed). Add more players, "
            "or more levels for each."
        )
        return Cohorts(summary)

    levels = [*histories.levels, *other_levels]
    attempts, passes = histories.totals(players, levels, "attempts", "passes")
    success = standardise(success_rates(passes[:, :forming], attempts[:, :forming]))
    labels, centroids, choice = _cluster(success, params, seed)
    summary |= choice
    if summary["lack"]:
        return Cohorts(summary)

    names = name_cohorts(centroids, float(player_means(success).std()))
    groups = np.arange(forming) % LEVEL_GROUPS
    memberships = [(labels, np.arange(forming, len(levels)))] + [
        (labels_without(groups == each, success, labels, centroids), np.flatnonzero(groups == each))
        for each in np.unique(groups)
    ]
    rates = pd.concat(
        table.assign(cohort=name, rank=label)
        for cohort_of, columns in memberships
        for label, name in enumerate(names)
        for table in rates_of_members(
            np.flatnonzero(cohort_of == label),
            columns,
            attempts=attempts,
            passes=passes,
            levels=levels,
        )
    )
    rates["place"] = pd.Index(levels).get_indexer(pd.Index(rates["level"]))
    rates = rates.sort_values(["rank", "place"], ignore_index=True)
    tried = np.bincount(labels, attempts[:, :forming].sum(axis=1, dtype=np.float64))
    summary["cohorts"] = _describe(names, labels, centroids, tried, rates[rates["place"] < forming])
    members = pd.DataFrame({"player": players, "cohort": np.array(names)[labels]})
    return Cohorts(summary, members, rates[list(_RATES)])


def _too_sparse(histories: Histories, needed: int, fewest_players: int) -> str | None:
    played, levels = histories.played, len(histories.levels)
    if levels < _FEWEST_LEVELS:
        return (
            f"Cohorts need {_FEWEST_LEVELS} levels to be formed on, and there are {levels}. "
            "Add attempts on more levels."
        )
    if played.empty:
        return "No counted attempt names its player. Add a player column to the attempts."
    enough = len(histories.players_with(needed))
    if enough >= fewest_players:
        return None
    can_relax = len(histories.players_with(_FEWEST_LEVELS)) >= fewest_players
    return (
        f"Cohorts need {fewest_players} players who each tried {needed:,} of the {levels:,} "
        f"levels, and {enough:,} of the {len(played):,} players did: {(played == 1).mean():.0%} "
        f"appear on one level only, and nobody on more than {played.max():,}. "
        + ("Lower the played share, or add" if can_relax else "Add")
        + " attempts that follow the same players over more levels."
    )


def _cluster(
    success: np.ndarray, params: CohortParams, seed: int
) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Labels and centroids, weakest first, and how their count came about."""
    points = fill_gaps(success.copy())
    curve = elbow_curve(points, params.most, seed)
    wanted = elbow(curve) if params.count == "elbow" else params.count
    choice: dict[str, Any] = {"elbow": curve, "by_elbow": params.count == "elbow", "note": None}
    for count in range(min(wanted, len(points) // params.fewest_members), 1, -1):
        labels = cluster(points, count, seed)
        sizes = np.bincount(labels, minlength=count)
        if sizes.min() >= params.fewest_members:
            break
    else:
        choice["lack"] = (
            f"The {len(points):,} players do not divide into cohorts of {params.fewest_members} "
            f"or more: even of two, the smaller has {sizes.min()}. Add more players' attempts."
        )
        return labels, np.empty(0), choice

    if count < wanted:
        source = "that the elbow suggests" if choice["by_elbow"] else "asked for"
        choice["note"] = (
            f"There are {count} cohorts, not the {wanted} {source}: with more, one would have "
            f"fewer than {params.fewest_members} players."
        )
    centroids = np.eye(count, dtype=np.float32)[labels].T @ points / sizes[:, None]
    order = np.argsort(centroids.mean(axis=1))
    return np.argsort(order)[labels], centroids[order].astype(np.float32), choice


def _describe(
    names: list[str],
    labels: np.ndarray,
    centroids: np.ndarray,
    attempts: np.ndarray,
    rates: pd.DataFrame,
) -> list[dict[str, Any]]:
    sizes, rises = np.bincount(labels), trends(centroids)
    stretches = np.array_split(centroids, min(_CURVE_POINTS, centroids.shape[1]), axis=1)
    # Levels weigh alike, or a cohort that stops before the hard ones would look strong.
    by_level = rates.pivot(index="level", columns="cohort", values="rate").reindex(columns=names)
    shared = by_level.dropna()
    return [
        {
            "name": name,
            "players": int(sizes[label]),
            "share": float(sizes[label] / sizes.sum()),
            "attempt_share": float(attempts[label] / attempts.sum()),
            "rate": float(shared[name].mean()) if len(shared) else None,
            "success": float(centroids[label].mean()),
            "trend": float(rises[label]),
            "curve": [round(float(stretch[label].mean()), 4) for stretch in stretches],
        }
        for label, name in enumerate(names)
    ]


def heterogeneity_p_value(histories: Histories, fewest_levels: int, seed: int) -> float:
    """Whether players differ in skill at all: a score test for a random effect of the player.

    If all have one skill, a player's residual at a level, wins less attempts × the level's rate, is
    a martingale. The product of their residuals at two levels then has a mean of zero, however they
    retry, skip or leave, and in whatever order they play. Skill makes it positive.

    This is the larger of two p-values: of all players, and of those who tried `fewest_levels`.
    To have tried many levels is partly to have been lucky, so the second is not safe alone. And
    the first alone would pass if only the players who left early were different.
    """
    played = histories.played
    drawn = generator(seed, "heterogeneity").random(len(played)) < _MOST_CELLS / played.sum()
    attempts, passes = histories.sparse_totals(played.index[drawn], "attempts", "passes")
    passes = passes.minimum(attempts)  # a table of sums may hold a win without its attempt
    stayed = np.flatnonzero(played[drawn] >= fewest_levels)
    return max(_p_value(attempts, passes), _p_value(attempts[stayed], passes[stayed]))


def _p_value(attempts: sparse.csr_array, passes: sparse.csr_array) -> float:
    """Of a difference in skill or in its trend over the levels, by weighted Bonferroni."""
    tried = np.maximum(attempts.sum(axis=0), 1)
    residuals = passes - attempts @ sparse.diags_array(passes.sum(axis=0) / tried)
    shares = attempts @ sparse.diags_array(1 / tried)
    slope = sparse.diags_array(np.linspace(-1, 1, len(tried)))
    skill, trend = _test_products(residuals, shares), _test_products(residuals @ slope, shares)
    return min(1.0, skill / (1 - _TREND_SHARE), trend / _TREND_SHARE)


def _test_products(residuals: sparse.csr_array, shares: sparse.csr_array) -> float:
    """A one-sided p-value. Both are (players, levels); `shares` are of each level's attempts."""
    sums = residuals.sum(axis=1)
    products = sums**2 - (residuals * residuals).sum(axis=1)  # over pairs of different levels
    # The sandwich variance: a player also moves the total by moving the levels' estimated rates.
    gradient = 2 * (sums @ shares - (residuals * shares).sum(axis=0))
    influence = products - residuals @ gradient
    influence -= influence.sum() / max(len(influence), 1)
    if (error := np.linalg.norm(influence)) < 1e-9:
        return 1.0
    # Hall's transformation: skewed products would otherwise hide a difference among few players.
    t, skew = products.sum() / error, np.sum((influence / error) ** 3)
    t += skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6
    # As many degrees of freedom as players if these were normal, and fewer for heavy tails.
    return float(stats.t.sf(t, 3 / np.sum((influence / error) ** 4)))


def sample_of(count: int, seed: int) -> np.ndarray:
    """The sorted indices of the players who stand for all `count`."""
    return np.sort(generator(seed, "player sample").permutation(count)[:_SAMPLE])


def cluster(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each point's cluster. The best of several starts on a sample is refined on all."""
    found = _k_means(points[sample_of(len(points), seed)], count, seed, n_init=10)
    if len(points) > _SAMPLE:
        found = _k_means(points, count, seed, init=found.cluster_centers_, n_init=1)
    return found.labels_


def elbow_curve(points: np.ndarray, most: int, seed: int) -> list[float]:
    """A player's mean squared distance from their centroid, with 1 to `most` clusters."""
    sample = points[sample_of(len(points), seed)]
    counts = range(1, min(most, len(sample)) + 1)
    starts = 3 if sample.size > _MANY_CELLS else 10
    fits = (_k_means(sample, count, seed, n_init=starts) for count in counts)
    return [float(fit.inertia_) / len(sample) for fit in fits]


def elbow(curve: list[float]) -> int:
    """The count, from 2, at which the curve lies farthest below the line between its ends."""
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return int(np.argmax(sag[1:])) + 2


def _k_means(points: np.ndarray, count: int, seed: int, **start: object) -> Any:
    # Imported here, since it is slow and the other commands on tables do without it.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    state = stable_hash(seed, "k-means") % 2**32
    # Copying the points, or taking their variance for a tolerance, would double the memory.
    model = KMeans(count, random_state=state, copy_x=False, tol=0, max_iter=100, **start)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # players who are all alike
        return model.fit(points)


def trends(centroids: np.ndarray) -> np.ndarray:
    """How far a straight line through each centroid rises from the first level to the last."""
    return np.polyfit(np.linspace(0, 1, centroids.shape[1]), centroids.T.astype(float), 1)[0]


def name_cohorts(centroids: np.ndarray, spread: float) -> list[str]:
    """Names from the height and slope of `centroids`, (cohorts, levels), the weakest first.

    `spread` is the standard deviation of players' means.
    """
    unit = max(spread, _LEAST_SPREAD)
    heights, rises = centroids.mean(axis=1) / unit, trends(centroids) / unit
    plain = [_adjective(height, rise) for height, rise in zip(heights, rises, strict=True)]
    return [
        _ranked(name, plain[:index].count(name), plain.count(name))
        for index, name in enumerate(plain)
    ]


def _adjective(height: float, rise: float) -> str:
    standing = "struggling" if height < -0.5 else "strong" if height > 0.5 else "average"
    if abs(rise) <= 1:
        return standing
    trend = "improving" if rise > 0 else "declining"
    return trend if standing == "average" else f"{trend}-{standing}"


def _ranked(name: str, rank: int, namesakes: int) -> str:
    if namesakes == 1:
        return name
    return f"{_RANKS[namesakes][rank]}-{name}" if namesakes in _RANKS else f"{name}-{rank + 1}"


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
        offsets = (points - centroid for centroid in centroids)
        distances = np.stack([np.einsum("ij,ij->i", each, each) for each in offsets], axis=1)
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
