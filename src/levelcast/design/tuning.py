"""Bringing a level to a target pass rate."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from levelcast.core.errors import LevelcastError
from levelcast.design.curves import Curve, limit_curve
from levelcast.design.edits import Suggestion, suggest_edits
from levelcast.design.limits import LimitSearch
from levelcast.design.relimiting import highest_limit, playable
from levelcast.design.stopping import Stop
from levelcast.forecast.forecaster import Estimate, Forecaster
from levelcast.games.capabilities import Checkable, Editable, MoveLimit, Stars, require
from levelcast.games.interface import Game, Level
from levelcast.games.support import unsupported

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
class ExtraMovesWorth:
    """What so many more moves would add to the tuned level's pass rate."""

    moves: int
    overall: float
    cohorts: dict[str, float]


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
    stars: tuple[int, int, int] | None
    moves_before: int
    before: Estimate
    extra_moves: ExtraMovesWorth
    suggestions: list[Suggestion]
    curve: Curve
    warnings: list[str]
    unsupported: list[str]  # what tuning could not try in this game

    @property
    def nearest(self) -> "Tuning | Suggestion":
        """Whichever of this and the suggestions is forecast nearest the target."""
        options: list[Tuning | Suggestion] = [self, *self.suggestions]
        return min(options, key=lambda option: abs(option.rate - self.target))

    def as_json(self) -> dict[str, Any]:
        """Plain values, with the level by its id and the suggestions without their levels."""
        parts = {name: asdict(getattr(self, name)) for name in ("before", "extra_moves", "curve")}
        suggestions = [_without_level(suggestion) for suggestion in self.suggestions]
        return {"level": self.level.id, **_without_level(self), **parts, "suggestions": suggestions}


def tune(
    forecaster: Forecaster,
    level: Level,
    target: float,
    *,
    locks: Locks = Locks(),
    seed: int = 0,
    edits: bool = True,
    tolerance: float = 0.0,
    stop: Stop = None,
) -> Tuning:
    """No edit is searched for if the limit alone comes within `tolerance` of the target."""
    if not 0 < target < 1:
        raise LevelcastError(
            f"cannot aim at a pass rate of {target:g}",
            place="target",
            remedy="Give one between 0 and 1, such as 0.3",
        )
    game, own = forecaster.game, level.move_limit
    allowed = _allowed_limits(locks, own, _highest(game, level, locks))
    candidates = []
    if isinstance(game, Editable) or locks.cells or locks.goals:
        editor = require(game, Editable, "a lock on cells or goals")
        candidates = editor.small_edits(level, locks.cells, locks.goals)

    longest = max(allowed[-1] + EXTRA_MOVES, own)
    curve = limit_curve(forecaster, level, seed=seed, longest=longest, stop=stop)
    search = LimitSearch(forecaster, target, allowed, seed, stop)
    found = search.settle(level, curve)
    # Edits push the way that the limit would have to go from the allowed one nearest its own.
    easier = bool(curve.rates[min(max(own, allowed[0]), allowed[-1]) - 1] < target)
    needless = found.reaches and found.level.move_limit == own and len(allowed) > 1
    wanted = edits and not needless and abs(found.forecast.rate - target) > tolerance
    limited, tuned = isinstance(game, MoveLimit), playable(found.level)
    suggestions = suggest_edits(search, candidates, easier=easier) if wanted and limited else []
    faults = game.check(tuned).errors if isinstance(game, Checkable) else []
    if tuned.move_limit != found.level.move_limit:
        faults = [*faults, CUT_SHORT_WARNING]
    return Tuning(
        level=tuned,
        target=target,
        moves=found.level.move_limit,
        rate=found.forecast.rate,
        low=found.forecast.low,
        high=found.forecast.high,
        reachable=found.reaches or any(suggestion.reaches for suggestion in suggestions),
        limit_reaches=found.reaches,
        stars=game.stars(tuned) if limited and isinstance(game, Stars) else None,
        moves_before=own,
        before=curve.overall[own - 1],
        extra_moves=_extra_moves_worth(curve, found.level.move_limit),
        suggestions=suggestions,
        curve=curve,
        warnings=faults + found.forecast.warnings,
        unsupported=unsupported(
            game, "tuning to a higher limit", "star thresholds", "suggested edits"
        ),
    )


def _highest(game: Game, level: Level, locks: Locks) -> int:
    if locks.moves and locks.moves[1] > level.move_limit:
        require(game, MoveLimit, f"a limit above the level's own {level.move_limit}")
    return highest_limit(game, level)


def _allowed_limits(locks: Locks, own: int, most: int) -> range:
    lowest, highest = locks.moves or (1, min(max(3 * own, own + 20), most))
    if not 1 <= lowest <= highest <= most:
        raise LevelcastError(
            f"cannot keep the limit between {lowest} and {highest}",
            place="moves",
            remedy=f"Give the lower first, and both from 1 to {most}",
        )
    return range(lowest, highest + 1)


def _extra_moves_worth(curve: Curve, limit: int) -> ExtraMovesWorth:
    more = min(limit + EXTRA_MOVES, curve.moves[-1])
    return ExtraMovesWorth(
        moves=more - limit,
        overall=curve.overall[more - 1].rate - curve.overall[limit - 1].rate,
        cohorts={name: rates[more - 1] - rates[limit - 1] for name, rates in curve.cohorts.items()},
    )


def _without_level(result: Tuning | Suggestion) -> dict[str, Any]:
    return {f.name: getattr(result, f.name) for f in fields(result) if f.name != "level"}
