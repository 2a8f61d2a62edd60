"""Which unreleased levels lie outside the target band, why they are lost, and what limit fits."""

from collections.abc import Mapping, Sequence
from typing import Any

from levelcast.design.curves import at_limit, limit_of
from levelcast.design.pack_file import Band
from levelcast.design.replay import frame_row, record
from levelcast.design.search import Search, shifted
from levelcast.design.tuning import Locks, allowed_limits
from levelcast.forecast.causes import loss_shares
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.capabilities import Drawable
from levelcast.games.interface import Level

Row = dict[str, Any]

MOST_EXAMINED = 12  # each takes about two forecasts' play
_HARDEST_SHOWN = 6  # where there are no rates to set against a band
_ATTEMPTS_FOR_CAUSES = 200
_INSET = 0.25  # of the band's width: a hard level is to stay among the harder ones
_TRIES = 2


def advice_on(
    forecaster: Forecaster,
    forecasts: Sequence[Row],
    levels: Mapping[str, Level],
    band: Band,
    seed: int = 0,
) -> list[Row]:
    """The levels to look at, the worst first.

    Args:
        forecasts: A row for each unreleased level, with its `level`, `rate`, `low` and `high`.
            From a forecaster that only ranks, with its `rank` instead.

    Returns:
        The rows outside the band, each with a `verdict` of "hard" or "easy", and `is_clear` if
        the whole interval is outside. Without rates, the hardest rows. The first `MOST_EXAMINED`
        also have `board`, `losses`, `moves` and `suggestion`, and `rate_without_players` where
        the verdict is due to a provisional level's first players alone.
    """
    if forecaster.only_ranks:
        rows = sorted(forecasts, key=lambda row: row["rank"])[:_HARDEST_SHOWN]
    else:
        rows = outside(forecasts, band)
    examined = [
        row | _examine(forecaster, levels[row["level"]], row, band, seed)
        for row in rows[:MOST_EXAMINED]
    ]
    return examined + rows[MOST_EXAMINED:]


def outside(forecasts: Sequence[Row], band: Band) -> list[Row]:
    """The clear cases first. Among those, the hard ones, which lose players, from the hardest."""
    low, high = band
    hard = [
        it | {"verdict": "hard", "is_clear": it["high"] < low}
        for it in sorted(forecasts, key=lambda row: row["rate"])
        if it["rate"] < low
    ]
    easy = [
        it | {"verdict": "easy", "is_clear": it["low"] > high}
        for it in sorted(forecasts, key=lambda row: -row["rate"])
        if it["rate"] > high
    ]
    return sorted(hard + easy, key=lambda row: not row["is_clear"])


def _examine(forecaster: Forecaster, level: Level, row: Row, band: Band, seed: int) -> Row:
    game, attempts = forecaster.game, min(_ATTEMPTS_FOR_CAUSES, forecaster.usual_attempts)
    leading, *_ = forecaster.play(level, seed=seed, attempts=attempts).values()
    board = suggestion = None
    if isinstance(game, Drawable):
        labels = next((layer.name for layer in game.layers if layer.interchangeable), None)
        board = frame_row(record(game, level, None, seed, 0)[0]) | {"labels": labels}
    verdict, found = row.get("verdict"), dict[str, Any](losses=loss_shares(game, leading))
    if verdict and row.get("provisional"):
        # A search knows nothing of the first players. It cannot mend what only they have shown.
        rate = forecaster.forecast(level, seed=seed).rate
        if (rate >= band[0]) if verdict == "hard" else (rate <= band[1]):
            found["rate_without_players"], verdict = rate, None
    if verdict and level.move_limit:
        suggestion = suggest_limit(forecaster, level, band, easier=verdict == "hard", seed=seed)
    return found | {"board": board, "moves": level.move_limit, "suggestion": suggestion}


def suggest_limit(
    forecaster: Forecaster, level: Level, band: Band, *, easier: bool, seed: int = 0
) -> Row | None:
    """A limit that brings the level into the band with no other change, if one is found.

    Returns:
        Its `moves`, with the `rate`, `low` and `high` of a forecast at that limit.
    """
    game, own, (low, high) = forecaster.game, limit_of(level), band
    highest = allowed_limits(game, level, Locks(), None)[-1]
    if not (allowed := range(own + 1, highest + 1) if easier else range(1, own)):
        return None
    target = low + (high - low) * (_INSET if easier else 1 - _INSET)
    search = Search(forecaster.in_place_of(level), target, allowed, seed, None)
    rates, tried = search.rough_curve(level), dict[int, Row]()
    while len(tried) < _TRIES and (moves := search.nearest(rates, own)) not in tried:
        found = search.confirmation(at_limit(game, level, moves))
        tried[moves] = {"moves": moves, "rate": found.rate, "low": found.low, "high": found.high}
        if search.miss(found.rate) < (high - low) * _INSET / 2:
            break
        rates = shifted(rates, moves, found.rate)
    inside = [row for row in tried.values() if low <= row["rate"] <= high]
    return min(inside, key=lambda row: search.miss(row["rate"]), default=None)
