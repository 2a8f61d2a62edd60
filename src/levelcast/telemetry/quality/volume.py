"""Whether there is enough data."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from levelcast.core.files import natural_order
from levelcast.telemetry.quality.params import QualityParams
from levelcast.telemetry.quality.tally import Tally


def check_volume(
    judged: pd.DataFrame,
    players: int,
    levels: Collection[str],
    moves: Mapping[str, int] | None,
    params: QualityParams,
    tally: Tally,
) -> dict[str, Any]:
    """What is left to learn from. `moves` are the usable ones by level, if any were supplied."""
    counted = judged[judged["counted"]]
    order = sorted(levels, key=natural_order)
    attempts = counted.groupby("level")["attempts"].sum().reindex(order, fill_value=0)
    tally.add(
        "unplayed_levels", attempts == 0, lambda _: "no attempt counts", levels=attempts.index
    )
    played = attempts[attempts > 0]
    _count_scarce("attempts", played, params.fewest_attempts, tally)
    if moves is not None:
        usable = pd.Series(moves, dtype=int).reindex(played.index, fill_value=0)
        _count_scarce("moves", usable, params.fewest_moves, tally)
    return {
        "levels": len(levels),
        "played_levels": len(played),
        "players": players or None,
        "attempts": int(played.sum()),
        "moves": None if moves is None else sum(moves.values()),
    }


def _count_scarce(what: str, amounts: pd.Series, fewest: int, tally: Tally) -> None:
    amounts = amounts.sort_values(kind="stable")
    tally.add(
        f"few_{what}",
        amounts < fewest,
        lambda index: f"{what}: {amounts.iloc[index]:,} of the {fewest:,} wanted",
        levels=amounts.index,
    )
