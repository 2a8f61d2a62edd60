"""Who plays: cohorts, traits, and the statistics that set players apart (Anghileri's 4.1)."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from levelcast.core.files import write_json
from levelcast.players.cohorts import elbow, elbow_curve, find_cohorts, sample_of
from levelcast.players.histories import (
    Histories,
    changed_levels,
    per_attempt,
    player_traits,
    read_histories,
    success_rates,
)
from levelcast.players.params import CohortParams
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import write_table

_MEASURES = ("moves_used", "extra_moves", "boosters", "score")
_QUANTILES = {"lowest": 0, "lower quartile": 25, "median": 50, "upper quartile": 75, "highest": 100}
_FEWEST_PLAYERS = 10
_OUTLIER_Z = 10
_MOST_CORRELATION = 0.9
_COMPONENTS = 3


def write_groups(
    attempts: Path,
    split: Split,
    folder: Path,
    params: CohortParams,
    *,
    fewest_levels: int,
    seed: int,
) -> None:
    """Writes cohorts.json, analysis.json and the tables of members, rates and traits.

    Only the cohorts' rates on held-out levels depend on what happened there.

    Args:
        attempts: The path of attempts.parquet.
        fewest_levels: That a player must have tried to have traits.
    """
    changed = changed_levels(attempts, params.most_change)
    histories = read_histories(attempts, [level for level in split.train if level not in changed])
    others = [*(level for level in split.train if level in changed), *split.held_out]
    cohorts = find_cohorts(histories, others, params, seed)
    write_json(folder / "cohorts.json", cohorts.summary | {"changed_levels": changed})
    write_table(cohorts.members, folder / "members.parquet")
    write_table(cohorts.rates, folder / "rates.parquet")
    write_table(player_traits(histories, fewest_levels), folder / "traits.parquet")
    analysis = analyse_players(
        histories, fewest_levels=fewest_levels, most_clusters=params.most, seed=seed
    )
    write_json(folder / "analysis.json", analysis)


def analyse_players(
    histories: Histories, *, fewest_levels: int, most_clusters: int, seed: int
) -> dict[str, Any]:
    """Plain data for the report, from a sample if there are many players."""
    players = histories.players_with(fewest_levels)
    if len(players) < _FEWEST_PLAYERS:
        return {
            "lack": f"The analysis needs {_FEWEST_PLAYERS} players who each tried "
            f"{fewest_levels:,} training levels, and {len(players)} did. Add attempts that name "
            "their players, or lower players.fewest_levels."
        }
    statistics = player_statistics(histories, players[sample_of(len(players), seed)])
    scores, removed = clean(statistics)
    if scores.shape[1] < 2:
        return {
            "lack": f"The {len(players):,} players differ in fewer than two statistics. "
            "Add attempts on more levels, or columns such as moves_used and score."
        }
    explained, importance = principal_components(scores)
    curve = elbow_curve(scores.to_numpy(copy=True), most_clusters, seed)
    return {
        "lack": None,
        "players": len(players),
        "sampled": len(statistics),
        "statistics": statistics.shape[1],
        **removed,
        "explained": explained,
        "components": min(_COMPONENTS, len(explained)),
        "importance": importance,
        "elbow": curve,
        "clusters": elbow(curve),
    }


def player_statistics(histories: Histories, players: pd.Index) -> pd.DataFrame:
    """Seven statistics, over a player's levels, of each thing that is measured at a level."""
    attempts, passes, *totals = histories.totals(
        players, histories.levels, "attempts", "passes", *_MEASURES
    )
    measures = {
        "success": success_rates(passes, attempts),
        "attempts": np.where(attempts > 0, attempts, np.nan),
    }
    for name, total in zip(_MEASURES, totals, strict=True):
        if total.any():  # a column that the table lacks is all zeros
            measures[name.replace("_", " ")] = per_attempt(total, attempts)
    # Of two correlated statistics the earlier is kept, so the plainest come first.
    columns = {f"mean {name}": np.nanmean(each, axis=1) for name, each in measures.items()}
    columns["levels played"] = histories.played[players].to_numpy()
    for name, each in measures.items():
        columns[f"spread of {name}"] = np.nanstd(each, axis=1)
        quantiles = np.nanpercentile(each, list(_QUANTILES.values()), axis=1)
        columns |= {f"{word} {name}": row for word, row in zip(_QUANTILES, quantiles, strict=True)}
    return pd.DataFrame(columns, dtype=float)


def clean(statistics: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """z-scores without outlying players or constant or correlated statistics, and what went."""
    outlying = (_z_scores(statistics).abs() > _OUTLIER_Z).any(axis=1)
    scores = _z_scores(statistics[~outlying])
    correlations = scores.corr().abs()
    kept: list[str] = []
    for name in scores.columns:
        if not (correlations[name][kept] > _MOST_CORRELATION).any():
            kept.append(name)
    return scores[kept], {
        "outliers": int(outlying.sum()),
        "constant": [name for name in statistics.columns if name not in scores],
        "correlated": [name for name in scores.columns if name not in kept],
    }


def principal_components(scores: pd.DataFrame) -> tuple[list[float], dict[str, float]]:
    """Each component's share of the variance, and each statistic's importance, largest first.

    Importance sums the absolute loadings on the leading components, weighted by their shares.
    """
    found = PCA(svd_solver="full").fit(scores.to_numpy())
    shares = found.explained_variance_ratio_
    weights = shares[:_COMPONENTS] @ np.abs(found.components_[:_COMPONENTS])
    order = np.argsort(-weights, kind="stable")
    return shares.tolist(), {scores.columns[index]: float(weights[index]) for index in order}


def _z_scores(statistics: pd.DataFrame) -> pd.DataFrame:
    # The statistics were computed in single precision, so a constant one may wobble a little.
    varied = statistics.loc[:, statistics.std(ddof=0) > 1e-6 * statistics.abs().max().clip(lower=1)]
    return (varied - varied.mean()) / varied.std(ddof=0)
