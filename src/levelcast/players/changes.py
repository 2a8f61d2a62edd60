"""Levels that became much easier or harder from one version to another."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.dataset as ds

from levelcast.core.files import natural_order

_FEWEST_ATTEMPTS = 100  # on each version
_STANDARD_ERRORS = 3  # or a hard level would "change" by a few lucky wins
_KEYS = ["level", "current", "level_version"]


def changed_levels(attempts: Path, most_change: float) -> list[str]:
    """Those whose rate differs from another version's by more than that share of the latter."""
    table = ds.dataset(attempts, format="parquet")
    if not table.count_rows(filter=~pc.field("current")):
        return []
    # `counted` is off for every other version, so both sides are judged afresh and alike.
    fair = (pc.field("source") == "player") & ~pc.field("assisted") & ~pc.field("censored")
    batches = table.to_batches([*_KEYS, "attempts", "passes"], fair, batch_readahead=1)
    parts = [batch.to_pandas().groupby(_KEYS, as_index=False).sum() for batch in batches]
    if not parts:
        return []
    sums = pd.concat(parts)
    new = _rates(sums[sums["current"]], ["level"])
    old = _rates(sums[~sums["current"]], ["level", "level_version"])
    pairs = old.merge(new, on="level", suffixes=("_old", "_new"))
    change = (pairs["rate_new"] - pairs["rate_old"]).abs()
    noise = np.sqrt(pairs["variance_old"] + pairs["variance_new"])
    drastic = (change > most_change * pairs["rate_old"]) & (change > _STANDARD_ERRORS * noise)
    return sorted(set(pairs.loc[drastic, "level"]), key=natural_order)


def _rates(sums: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    totals = sums.groupby(keys, as_index=False)[["attempts", "passes"]].sum()
    totals = totals[totals["attempts"] >= _FEWEST_ATTEMPTS]
    rate = (totals["passes"] / totals["attempts"]).clip(upper=1)
    return totals.assign(rate=rate, variance=rate * (1 - rate) / totals["attempts"])
