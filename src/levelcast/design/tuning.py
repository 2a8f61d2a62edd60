"""Bringing a level to a target pass rate, by its move limit and by small edits."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from levelcast.core.errors import LevelcastError
from levelcast.core.progress import progress
from levelcast.design.curves import Curve, Stop, highest_limit, limit_curve, limit_of, playable
from levelcast.design.fitting import Fitting
from levelcast.design.search import (
    NEAR,
    REACHES,
    Confirmed,
    Search,
    changes_between,
    require_target,
    unstarred,
)
from levelcast.forecast.causes import faults_of
from levelcast.forecast.forecaster import Estimate, Forecaster
from levelcast.games.capabilities import (
    Dials,
    Edit,
    Editable,
    MoveLimit,
    Stars,
    require,
    unsupported,
)
from levelcast.games.interface import Game, Level

MOST_SCREENED = 8
MOST_SUGGESTED = 3
CHANGE_COST = 0.1  # changing a tenth of the level, or of its moves, weighs as a miss of one point

EXTRA_MOVES = 5
CUT_SHORT_WARNING = (
    "the new limit was not played: attempts at the level's own limit were cut short, which "
    "assumes that the limit changes neither the rules nor the way that people play"
)


@dataclass(frozen=True)
class Locks:
    """What tuning must leave alone. `moves` holds the lowest and the highest limit allowed."""

    cells: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()
    moves: tuple[int, int] | None = None


@dataclass(frozen=True)
class ExtraMovesGain:
    """What so many more moves would add to the tuned level's pass rate."""

    moves: int
    overall: float
    cohorts: dict[str, float]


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
    changes: list[str]  # the edit, and any to the limit and the stars


@dataclass(frozen=True)
class Tuning:
    """`level` has the new limit and stars, and no other edit. `rate` is its confirmed forecast.

    In a game without `MoveLimit`, `level` is unchanged and `moves` is the limit to give it.
    """

    level: Level
    target: float
    moves: int
    rate: float
    low: float
    high: float
    reachable: bool  # by the limit alone, or with a suggestion
    limit_reaches: bool
    helps: bool  # whether `level` is worth having in place of the level as it was
    changes: list[str]
    stars: tuple[int, int, int] | None
    moves_before: int
    before: Estimate
    extra_moves: ExtraMovesGain
    suggestions: list[Suggestion]
    curve: Curve
    warnings: list[str]
    unsupported: list[str]  # what tuning could not try in this game
    calibrated: bool  # or else the rates are those of the reference player `agent`
    agent: str
    unwinnable: bool  # at every allowed limit, so that nothing was searched. `warnings` say why

    @property
    def nearest(self) -> "Tuning | Suggestion":
        """Whichever of this and the suggestions is forecast nearest the target."""
        options: list[Tuning | Suggestion] = [self, *self.suggestions]
        return min(options, key=lambda option: abs(option.rate - self.target))

    @property
    def chosen(self) -> "Tuning | Suggestion":
        """This if it reaches the target, or else the best suggestion that does, or the nearest."""
        reaching = (suggestion for suggestion in self.suggestions if suggestion.reaches)
        return self if self.limit_reaches else next(reaching, self.nearest)

    def as_json(self) -> dict[str, Any]:
        """Plain values, with the level by its id and the suggestions without their levels."""
        parts = {name: asdict(getattr(self, name)) for name in ("before", "extra_moves", "curve")}
        suggestions = [_without_level(suggestion) for suggestion in self.suggestions]
        return {"level": self.level.id, **_without_level(self), **parts, "suggestions": suggestions}


@progress("Tuning")
def tune(
    forecaster: Forecaster,
    level: Level,
    target: float,
    *,
    locks: Locks = Locks(),
    seed: int = 0,
    edits: bool = True,
    tolerance: float = 0.0,
    most_moves: int | None = None,
    stop: Stop = None,
) -> Tuning:
    """As `tune_level`. No edit is tried if the limit alone comes within `tolerance` of `target`.

    No limit above `most_moves` is tried, whatever the locks allow.
    """
    require_target(target)
    forecaster = forecaster.in_place_of(level)
    game, own = forecaster.game, limit_of(level)
    allowed = allowed_limits(game, level, locks, most_moves)
    candidates = []
    if isinstance(game, Editable) or locks.cells or locks.goals:
        editor = require(game, Editable, "a lock on cells or goals")
        candidates = editor.small_edits(level, locks.cells, locks.goals)

    longest = max(allowed[-1] + EXTRA_MOVES, own)
    search, bare = Search(forecaster, target, allowed, seed, stop), unstarred(game, level)
    if lost := search.unwinnable(level):
        limits = list(range(1, min(longest, highest_limit(game, level)) + 1))
        found, curve = lost, Curve(limits, [Estimate(0.0, 0.0, 0.0)] * len(limits), {})
    else:
        curve = limit_curve(forecaster, bare, seed=seed, longest=longest, stop=stop)
        found = search.confirm(level, curve.rates)
    before = curve.overall[own - 1]
    if not lost and bare != level:
        before = search.usual_forecast(level)
    moved, lost_to_star = limit_of(found.level) != own, curve.rates[own - 1] - before.rate > NEAR
    nearer = search.miss(found.forecast.rate) < search.miss(before.rate)
    helps = bool((moved or lost_to_star) and (nearer or own not in allowed))
    # Edits push the way that the limit would have to go from the allowed one nearest its own.
    easier = bool(curve.rates[min(max(own, allowed[0]), allowed[-1]) - 1] < target)
    needless = found.reaches and not moved and len(allowed) > 1
    wanted = edits and not (needless or lost) and search.miss(found.forecast.rate) > tolerance
    limited, tuned = isinstance(game, MoveLimit), playable(found.level)
    suggestions = []
    if wanted and limited:
        suggestions = _suggest_edits(search, level, candidates, easier=easier)
        if not (found.reaches or any(suggestion.reaches for suggestion in suggestions)):
            suggestions = _fitted(
                Fitting(search, locks.cells, locks.goals), level, curve, suggestions
            )
        suggestions = [it for it in suggestions if search.miss(it.rate) < search.miss(before.rate)]
    cut_short = [CUT_SHORT_WARNING] * (limit_of(tuned) != limit_of(found.level))
    return Tuning(
        level=tuned,
        target=target,
        moves=limit_of(found.level),
        rate=found.forecast.rate,
        low=found.forecast.low,
        high=found.forecast.high,
        reachable=found.reaches or any(suggestion.reaches for suggestion in suggestions),
        limit_reaches=found.reaches,
        helps=helps,
        changes=changes_between(game, level, found.level),
        stars=game.stars(tuned) if limited and isinstance(game, Stars) else None,
        moves_before=own,
        before=before,
        extra_moves=_extra_moves_gain(curve, limit_of(found.level)),
        suggestions=suggestions,
        curve=curve,
        warnings=cut_short + found.forecast.warnings,
        unsupported=unsupported(
            game, "tuning to a higher limit", "star thresholds", "suggested edits"
        ),
        calibrated=found.forecast.calibrated,
        agent=found.forecast.agent,
        unwinnable=lost is not None,
    )


def allowed_limits(game: Game, level: Level, locks: Locks, most_moves: int | None) -> range:
    own, most = limit_of(level), highest_limit(game, level)
    most = min(most, most_moves or most)
    lowest, highest = locks.moves or (1, min(max(3 * own, own + 20), most))
    if most_moves and lowest <= most:
        highest = min(highest, most)
    if highest > own:
        require(game, MoveLimit, f"a limit above the level's own {own}")
    if not 1 <= lowest <= highest <= most:
        raise LevelcastError(
            f"cannot keep the limit between {lowest} and {highest}",
            place="moves",
            remedy=f"Give the lower first, and both from 1 to {most}",
        )
    return range(lowest, highest + 1)


def _extra_moves_gain(curve: Curve, limit: int) -> ExtraMovesGain:
    more = min(limit + EXTRA_MOVES, curve.moves[-1])
    return ExtraMovesGain(
        moves=more - limit,
        overall=curve.overall[more - 1].rate - curve.overall[limit - 1].rate,
        cohorts={name: rates[more - 1] - rates[limit - 1] for name, rates in curve.cohorts.items()},
    )


def _without_level(result: Tuning | Suggestion) -> dict[str, Any]:
    return {f.name: getattr(result, f.name) for f in fields(result) if f.name != "level"}


def _suggest_edits(
    search: Search, level: Level, edits: list[Edit], *, easier: bool
) -> list[Suggestion]:
    """The best first. Each edit gets a rough curve, and the most promising are confirmed."""
    game = search.forecaster.game
    useful = [
        edit
        for edit in sorted(edits, key=lambda edit: edit.size)
        if edit.eases == easier and not faults_of(game, edit.level)
    ]

    def cost(edit: Edit, moves: int, rate: float) -> float:
        return search.miss(rate) + CHANGE_COST * (edit.size + abs(moves / limit_of(level) - 1))

    screened = []
    for edit in useful[:MOST_SCREENED]:
        rates = search.rough_curve(unstarred(game, edit.level))
        moves = search.nearest(rates, limit_of(level))
        screened.append((cost(edit, moves, rates[moves - 1]), edit, rates))

    confirmed = []
    for _, edit, rates in sorted(screened, key=lambda each: each[0])[:MOST_SUGGESTED]:
        found = _suggestion(game, level, search.confirm(edit.level, rates), [edit.description])
        confirmed.append((cost(edit, found.moves, found.rate), found))
    return [suggestion for _, suggestion in sorted(confirmed, key=lambda each: each[0])]


def _fitted(
    fitting: Fitting, level: Level, curve: Curve, others: list[Suggestion]
) -> list[Suggestion]:
    """The suggestions with one more, whose edits are made to measure, if it is the nearest."""
    search, game = fitting.search, fitting.search.forecaster.game
    if not isinstance(game, Dials):
        return others
    best = fitting.fit(unstarred(game, level), curve.rates)
    edits = game.edits_between(level, best.level)
    if not edits or any(other.description == ", ".join(edits) for other in others):
        return others
    fitted = search.with_stars(best, level)
    forecast = search.confirmation(fitted)
    miss = search.miss(forecast.rate)
    if any(search.miss(other.rate) <= miss for other in others):
        return others
    found = Confirmed(fitted, forecast, miss <= REACHES)
    return [_suggestion(game, level, found, edits), *others][:MOST_SUGGESTED]


def _suggestion(game: Game, level: Level, found: Confirmed, edits: list[str]) -> Suggestion:
    forecast, changes = found.forecast, changes_between(game, level, found.level, edits)
    estimate = forecast.rate, forecast.low, forecast.high
    return Suggestion(
        ", ".join(edits), found.level, limit_of(found.level), *estimate, found.reaches, changes
    )
