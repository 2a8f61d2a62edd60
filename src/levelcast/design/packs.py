"""A run of levels at a glance: how each one plays, where it is lost, and which stand out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from levelcast.agents.simulation import Series
from levelcast.core.files import write_csv
from levelcast.forecast.causes import loss_shares
from levelcast.forecast.first_players import FirstPlayers
from levelcast.forecast.forecaster import Forecast, Forecaster
from levelcast.games.capabilities import CellsLeft, GoalProgress
from levelcast.games.interface import Ending, Level

NEAR_MISS = 0.1  # the share of the goals that such a loss leaves, at most
NEIGHBOURS = 2  # on each side
STEEP_DROP = 0.5
LONGEST_WALL = 10


@dataclass(frozen=True)
class Profile(Forecast):
    """A forecast, with what the leading agent's attempts tell of how the level feels."""

    attempts_per_win: float | None  # of the players, if any win
    near_misses: float | None  # a share of the losses, if there are any and the game can tell
    shuffles: float  # in an attempt
    losses: dict[str, float]  # the share of them for each cause


@dataclass(frozen=True)
class RankedProfile(Profile):
    """From the forecaster of a study without players, with the figures of its `Standing`."""

    difficulty: float
    ease: float


def profile(
    forecaster: Forecaster,
    level: Level,
    *,
    seed: int = 0,
    attempts: int | None = None,
    first_players: FirstPlayers | None = None,
) -> Profile:
    game = forecaster.game
    tables = forecaster.play_enough(level, seed=seed, attempts=attempts)
    forecast = forecaster.conclude(level, tables)
    if first_players:
        forecast = forecaster.update(forecast, first_players)
    played = tables[forecaster.manifest.agents[0].name]
    left = played.loc[~played["won"], "goals_left"]
    can_tell = isinstance(game, GoalProgress) and len(left) > 0
    found = Profile(
        **vars(forecast),
        attempts_per_win=1 / forecast.rate if forecast.rate else None,
        # Rounded, since a game may count in single precision.
        near_misses=float((left.astype(float).round(6) <= NEAR_MISS).mean()) if can_tell else None,
        shuffles=float(played["shuffles"].mean()),
        losses=loss_shares(game, played),
    )
    if forecaster.manifest.ranking is None:
        return found
    standing = forecaster.standing(level, tables)
    return RankedProfile(**vars(found), difficulty=standing.difficulty, ease=standing.ease)


def spikes(intervals: Sequence[tuple[float, float]], drop: float = 1.0) -> list[bool]:
    """Which of a run's levels have their whole interval below those of most of their neighbours.

    A majority keeps one easy neighbour from making a spike, and one hard one from hiding it.
    `drop` first scales the neighbours' intervals down.
    """
    lows = [drop * low for low, _ in intervals]
    found = []
    for at, (_, high) in enumerate(intervals):
        around = lows[max(at - NEIGHBOURS, 0) : at] + lows[at + 1 : at + 1 + NEIGHBOURS]
        easier = sum(high < low for low in around)
        found.append(easier > max(len(around) / 2, 1))
    return found


def walls(intervals: Sequence[tuple[float, float]]) -> list[bool]:
    """Which levels lie in a run of hard ones, whose members would hide each other as spikes.

    All of the run's intervals lie below half of those of most of the nearest levels outside it.
    """
    lows, found = [STEEP_DROP * low for low, _ in intervals], [False] * len(intervals)
    for start, (_, highest) in enumerate(intervals):
        for end in range(start + 2, min(start + LONGEST_WALL, len(intervals)) + 1):
            highest = max(highest, intervals[end - 1][1])
            # At either end of the pack, the other side makes up the number.
            before = min(start, max(NEIGHBOURS, 2 * NEIGHBOURS - len(lows) + end))
            around = lows[start - before : start] + lows[end : end + 2 * NEIGHBOURS - before]
            if sum(highest < low for low in around) > max(len(around) / 2, 1):
                found[start:end] = [True] * (end - start)
    return found


def flags(forecasts: Sequence[Mapping[str, Any]]) -> list[dict[str, bool]]:
    """Whether each of a run of forecasts is a `spike`, and whether it lies in a `wall` of them."""
    intervals = [(each["low"], each["high"]) for each in forecasts]
    # A reference player's intervals are so narrow that any dip would lie below its neighbours'.
    drop = 1.0 if all(each["calibrated"] for each in forecasts) else STEEP_DROP
    both = zip(spikes(intervals, drop), walls(intervals), strict=True)
    return [{"spike": spike or wall, "wall": wall} for spike, wall in both]


def leftovers(
    forecaster: Forecaster, level: Level, *, seed: int = 0, attempts: int = 200
) -> list[list[float]] | None:
    """For each cell, the share of lost attempts that still had something to clear there.

    All zeros if no attempt was lost, and None for a game without `CellsLeft`.
    """
    game, agent, batch = forecaster.game, forecaster.agent, forecaster.manifest.batch
    if not isinstance(game, CellsLeft):
        return None
    parts = []
    for part in Series(level, agent, attempts, seed).batches(batch):
        play = part.start(game)
        play.finish()
        parts.append(game.cells_left(play.batch)[game.outcome(play.batch).ending != Ending.WON])
    lost = np.concatenate(parts)
    return (lost.sum(axis=0) / max(1, len(lost))).tolist()


def write_pack_csv(rows: list[dict[str, Any]], target: Path) -> None:
    """Writes a row for each level, with columns for each cohort and cause, and warnings last."""
    causes = dict.fromkeys((cause for row in rows for cause in row.get("losses", {})), 0.0)
    rows = [row | {"losses": causes | row["losses"]} if "losses" in row else row for row in rows]
    flat = [_flatten(row) for row in rows]
    last = ["warnings", "error"]
    columns = [*dict.fromkeys(name for row in flat for name in row if name not in last), *last]
    cells = [[_rounded(row.get(column)) for column in columns] for row in flat]
    write_csv(pd.DataFrame(cells, columns=columns, dtype=object), target)  # counts stay whole


def _flatten(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = row | {"warnings": " | ".join(row.get("warnings", []))}
    for cohort, estimate in flat.pop("cohorts", {}).items():
        flat |= {f"cohort_{cohort}_{name}": value for name, value in estimate.items()}
    for cause, share in flat.pop("losses", {}).items():
        flat[f"lost_to_{cause}"] = share
    return flat


def _rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
