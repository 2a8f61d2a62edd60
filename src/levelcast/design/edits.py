"""Searching a game's small edits for those that bring a level to its target."""

from dataclasses import dataclass

from levelcast.design.curves import limit_curve
from levelcast.design.limits import LimitSearch
from levelcast.games.capabilities import Checkable, Edit
from levelcast.games.interface import Level

MOST_SCREENED = 8
MOST_SUGGESTED = 3
SCREENING_SHARE = 0.2  # of a forecast's attempts
CHANGE_COST = 0.1  # changing a tenth of the level, or of its moves, weighs as a miss of one point
_TRIALS = 2


@dataclass(frozen=True)
class Suggestion:
    """An edit with the limit and the stars that suit it, all of which `level` has."""

    description: str
    level: Level
    moves: int
    rate: float
    low: float
    high: float
    reaches: bool


def suggest_edits(search: LimitSearch, edits: list[Edit], *, easier: bool) -> list[Suggestion]:
    """The best first. Each edit gets a rough curve, and the most promising are confirmed."""
    forecaster, game = search.forecaster, search.forecaster.game
    useful = [
        edit
        for edit in sorted(edits, key=lambda edit: edit.size)
        if edit.eases == easier
        and not (isinstance(game, Checkable) and game.check(edit.level).errors)
    ]

    def cost(edit: Edit, moves: int, rate: float) -> float:
        change = edit.size + abs(moves / edit.level.move_limit - 1)
        return abs(rate - search.target) + CHANGE_COST * change

    screened = []
    for edit in useful[:MOST_SCREENED]:
        curve = limit_curve(
            forecaster,
            edit.level,
            seed=search.seed,
            attempts=max(1, round(SCREENING_SHARE * forecaster.usual_attempts)),
            longest=search.allowed[-1],
            stop=search.stop,
            cohorts=False,
        )
        moves = search.nearest(curve.rates, edit.level.move_limit)
        screened.append((cost(edit, moves, curve.rates[moves - 1]), edit, curve))

    confirmed = []
    for _, edit, curve in sorted(screened, key=lambda each: each[0])[:MOST_SUGGESTED]:
        found = search.settle(edit.level, curve, _TRIALS)
        moves, forecast = found.level.move_limit, found.forecast
        estimate = forecast.rate, forecast.low, forecast.high
        suggestion = Suggestion(edit.description, found.level, moves, *estimate, found.reaches)
        confirmed.append((cost(edit, moves, forecast.rate), suggestion))
    return [suggestion for _, suggestion in sorted(confirmed, key=lambda each: each[0])]
