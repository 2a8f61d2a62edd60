"""Whether there is enough data."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from levelcast.core.files import natural_order
from levelcast.telemetry.quality.params import QualityParams
from levelcast.telemetry.quality.tally import Tally


def check_volume(
    attempts: Mapping[str, int],
    players: int,
    levels: Collection[str],
    moves: Mapping[str, int] | None,
    params: QualityParams,
    tally: Tally,
) -> dict[str, Any]:
    """What is left to learn from, given by level the attempts that count and any usable moves."""
    order = sorted(levels, key=natural_order)
    unplayed = np.array([level not in attempts for level in order])
    tally.add("unplayed_levels", unplayed, lambda _: "no attempt counts", levels=order)
    _count_scarce("attempts", attempts, params.fewest_attempts, tally)
    if moves is not None:
        usable = {level: moves.get(level, 0) for level in attempts}
        _count_scarce("moves", usable, params.fewest_moves, tally)
    return {
        "levels": len(levels),
        "played_levels": len(attempts),
        "players": players or None,
        "attempts": sum(attempts.values()),
        "moves": None if moves is None else sum(moves.values()),
    }


def _count_scarce(what: str, amounts: Mapping[str, int], fewest: int, tally: Tally) -> None:
    levels = sorted(amounts, key=amounts.__getitem__)
    tally.add(
        f"few_{what}",
        np.array([amounts[level] < fewest for level in levels]),
        lambda index: f"{what}: {amounts[levels[index]]:,} of the {fewest:,} wanted",
        levels=levels,
    )
