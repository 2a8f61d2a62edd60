"""Calibrating on play by networks that never saw the level.

With few levels a network partly learns each one by heart. Its play there follows the players more
closely than it will on a new level, which would make the intervals too narrow.
"""

from collections.abc import Mapping

import pandas as pd

from levelcast.telemetry.params import MAIN_SPLIT, inner_name
from levelcast.telemetry.splits import Split


def cross_fitted(
    tables: Mapping[str, pd.DataFrame], splits: Mapping[str, Split]
) -> dict[str, pd.DataFrame]:
    """One agent's attempts for each of `splits`. Where `tables` also has the inner splits, a
    training level is played by the network that saw neither it nor the split's held-out levels."""
    if len(tables) == len(splits):
        return dict(tables)
    folds = [name for name in splits if name != MAIN_SPLIT]

    def assemble(split: str) -> pd.DataFrame:
        own = tables[split]
        parts = [own[~own["level"].isin(splits[split].train)]]
        for other in (fold for fold in folds if fold != split):
            table = tables[other if split == MAIN_SPLIT else inner_name(split, other)]
            parts.append(table[table["level"].isin(splits[other].held_out)])
        return pd.concat(parts, ignore_index=True)

    return {split: assemble(split) for split in splits}
