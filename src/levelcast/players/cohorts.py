"""Cohorts: players clustered by their standardised success at each level (the thesis's 3.2.1)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from levelcast.players.cohort_rates import LEVEL_GROUPS, labels_without, rates_of_members
from levelcast.players.heterogeneity import heterogeneity_p_value
from levelcast.players.histories import (
    Histories,
    fill_gaps,
    player_means,
    standardise,
    success_rates,
)
from levelcast.players.kmeans import cluster, elbow, elbow_curve
from levelcast.players.naming import name_cohorts, trends
from levelcast.players.params import CohortParams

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
    """Cohorts formed on the histories' levels, with their rates on those and on `other_levels`."""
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
