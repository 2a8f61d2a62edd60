"""Levels to order: a pack fitted to its curve, and new levels at a target pass rate."""

import threading
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import generator, stable_hash
from levelcast.design.curves import Stop, limit_of
from levelcast.design.fitting import Fitting
from levelcast.design.search import (
    NEAR,
    REACHES,
    Search,
    Trials,
    changes_between,
    require_target,
    shifted,
    unstarred,
)
from levelcast.forecast.forecaster import Forecast, Forecaster
from levelcast.games.capabilities import (
    Checkable,
    Dials,
    Findings,
    Generative,
    MadeToOrder,
    MoveLimit,
    require,
)
from levelcast.games.interface import Game, Level
from levelcast.games.registry import thread_safe

Result = TypeVar("Result")

SENSIBLE_LIMITS = (10, 50)  # beyond these, an edit serves a level better than its limit
ON_TARGET = 0.025  # a level that misses by less is left alone
LEAST_DIFFERENCE = 0.06  # the share of the cells in which any two new levels differ

_NEW_TRIALS = 3
_CONFIRMED = 0.03  # a confirmation that misses by more sends the search back to work
_MOST_DRAWS, _MOST_SCREENED, _MOST_FITTED = 300, 30, 8  # candidates, for each new level
_CHOOSY, _SHORT = 15, 34  # so many candidates are screened for one that such a limit can tune
_MOST_REMAKES = 5  # of a level that came out like an earlier one


@dataclass(frozen=True)
class Fit:
    """`level` has all the `changes`. `rate` comes from seeds that had no part in choosing them."""

    level: Level
    target: float
    before: float
    rate: float
    low: float
    high: float
    reaches: bool
    changes: list[str]
    warnings: list[str] = field(default_factory=list)
    error: str | None = None  # why the level could not be played, and then its rates are 0


def fit_pack(
    forecaster: Forecaster,
    levels: Sequence[Level],
    targets: Sequence[float],
    *,
    seed: int = 0,
    most_moves: int | None = None,
    stop: Stop = None,
) -> Generator[Fit, None, None]:
    """Fits each level to its target, and yields them in order. Closing it ends the work.

    A level that is on target already, or that nothing helps, comes back as it was.
    """
    require(forecaster.game, MoveLimit, "fitting a pack")
    _require_rates(forecaster, targets)

    def fit(level: Level, target: float, forecaster: Forecaster, stop: Stop) -> Fit:
        try:
            allowed = _sensible_limits(forecaster.game, level, most_moves)
            search = Search(forecaster.in_place_of(level), target, allowed, seed, stop)
            return _fit(search, level)
        except LevelcastError as error:
            return Fit(level, target, 0.0, 0.0, 0.0, 0.0, False, [], error=str(error))

    jobs = [partial(fit, *each) for each in zip(levels, targets, strict=True)]
    return _in_order(jobs, forecaster, stop)


def _fit(search: Search, level: Level) -> Fit:
    game, target = search.forecaster.game, search.target
    if lost := search.unwinnable(level):
        return _as_fit(level, target, 0.0, lost.forecast, [])
    before = search.usual_forecast(level).rate
    seen = Trials(level, [before])
    while seen.weight < search.trials and not search.is_off(seen, ON_TARGET):
        search.trial(seen, f"checking {seen.weight}")
    bare, too_long = unstarred(game, level), limit_of(level) not in search.allowed

    def concluded(search: Search, best: Trials) -> Fit:
        # New stars alone help only where the first was costing wins.
        least_gain = 2 * NEAR if best.level.version == bare.version else NEAR / 2
        is_better = too_long or search.miss(best.rate) < search.miss(seen.rate) - least_gain
        fitted = search.with_stars(best, level) if is_better else level
        edits = game.edits_between(level, fitted) if isinstance(game, Dials) else []
        changes = changes_between(game, level, fitted, edits)
        return _as_fit(fitted, target, before, search.confirmation(fitted), changes)

    if not too_long and search.miss(seen.rate) <= ON_TARGET:
        return concluded(search, seen)
    best = Fitting(search).fit(bare, search.rough_curve(bare))
    fit = concluded(search, best)
    if search.miss(fit.rate) <= _CONFIRMED or search.miss(best.rate) > REACHES or not fit.changes:
        return fit
    # The confirmation becomes evidence for a second search, which is confirmed on other seeds.
    again = replace(search, seed=stable_hash(search.seed, "again"))
    rates = shifted(again.rough_curve(best.level), limit_of(best.level), (best.rate + fit.rate) / 2)
    return concluded(again, Fitting(again).fit(best.level, rates))


def element_choices(game: Game) -> tuple[str, ...]:
    """What `generate_levels` takes as `elements`. Most games offer no choice."""
    return game.element_choices if isinstance(game, MadeToOrder) else ()


def generate_levels(
    forecaster: Forecaster,
    target: float,
    names: Sequence[str],
    *,
    elements: Collection[str] = (),
    like: Level | None = None,
    seed: int = 0,
    most_moves: int | None = None,
    stop: Stop = None,
) -> Generator[Fit, None, None]:
    """Yields a new level for each name, in order. `before` is its rate, and it has no `changes`.

    Args:
        elements: Of `element_choices`. Each level has some of them, and no others.
        like: The level to make variations of.

    Raises:
        LevelcastError: At once for a bad order, and in place of a level that cannot be made.
    """
    game = forecaster.game
    require(game, MoveLimit, "generating levels")
    _require_rates(forecaster, [target])
    draw = _source(game, elements, like)
    inherited = len(_findings(game, unstarred(game, like)).warnings) if like else 0
    made = [like] if like else []

    def is_sound(level: Level) -> bool:
        findings = _findings(game, level)
        return not findings.errors and len(findings.warnings) <= inherited

    def make(name: str, forecaster: Forecaster, stop: Stop, remake: int = 0) -> Fit:
        random, screened, fitted = generator(seed, "order", name, target, remake), 0, 0
        for _ in range(_MOST_DRAWS):
            if screened == _MOST_SCREENED or fitted == _MOST_FITTED:
                break
            level = draw(name, random)
            if level is None or not is_sound(bare := unstarred(game, level)):
                continue
            is_choosy = not like and screened < _CHOOSY and isinstance(game, Dials)
            most = min(_SHORT, most_moves or _SHORT) if is_choosy else most_moves
            allowed = _sensible_limits(game, level, most)
            told = forecaster.in_place_of(like or level)
            search = Search(
                told, target, allowed, stable_hash(seed, level.version), stop, _NEW_TRIALS
            )
            fitting, rates, screened = Fitting(search), search.rough_curve(bare), screened + 1
            if is_choosy and not fitting.spans(rates, 0):
                continue
            best, fitted = fitting.fit(bare, rates), fitted + 1
            level = search.with_stars(best, level)
            if search.miss(best.rate) <= NEAR and best.weight > 2 and is_sound(level):
                forecast = search.confirmation(level)
                if search.miss(forecast.rate) <= _CONFIRMED:
                    return _as_fit(level, target, forecast.rate, forecast, [])
        problem = f"found no sound level that passes {100 * target:g}% for {name}"
        raise LevelcastError(problem, remedy="Try another target or seed, or allow more")

    def distinct() -> Generator[Fit, None, None]:
        # Compared only here, in order, so that the number of threads changes no level.
        with closing(_in_order([partial(make, name) for name in names], forecaster, stop)) as fits:
            for name, fit in zip(names, fits, strict=True):
                remake = 0
                while any(_are_alike(game, fit.level, other) for other in made):
                    if (remake := remake + 1) > _MOST_REMAKES:
                        problem = f"found no level for {name} that differs from the others"
                        raise LevelcastError(problem, remedy="Ask for fewer, or allow more")
                    fit = make(name, forecaster, stop, remake)
                made.append(fit.level)
                yield fit

    return distinct()


def _source(
    game: Game, elements: Collection[str], like: Level | None
) -> Callable[[str, np.random.Generator], Level | None]:
    """What draws candidates for an order."""
    if not (elements or like):
        return require(game, Generative, "generating levels").generate
    maker = require(game, MadeToOrder, "a choice of elements, or a level to vary")
    if elements and like:
        problem = "variations have the elements of their original, so none can be chosen"
        raise LevelcastError(problem, remedy="Give the elements or the level, and not both")
    if like:
        if errors := _findings(game, like).errors:
            raise LevelcastError(f"{like.id} cannot be won: {errors[0]}", remedy="Mend it first")
        return partial(maker.variation, like)
    for name in elements:
        if name not in maker.element_choices:
            remedy = suggest(name, list(maker.element_choices))
            raise LevelcastError(f"there is no element {name!r}", remedy=remedy)
    return partial(maker.generate_from, frozenset(elements))


def _findings(game: Game, level: Level) -> Findings:
    return game.check(level) if isinstance(game, Checkable) else Findings()


def _are_alike(game: Game, one: Level, other: Level) -> bool:
    if isinstance(game, MadeToOrder):
        return game.difference(one, other) < LEAST_DIFFERENCE
    return one.version == other.version


def _require_rates(forecaster: Forecaster, targets: Sequence[float]) -> None:
    if not forecaster.manifest.reference_player:
        forecaster.require_calibration()
    for target in targets:
        require_target(target)


def _sensible_limits(game: Game, level: Level, most_moves: int | None) -> range:
    own, (fewest, most) = limit_of(level), SENSIBLE_LIMITS
    lowest, highest = 1, max(3 * own, own + 20)
    if isinstance(game, Dials):
        lowest = fewest if own >= fewest else (own + 1) // 2
        highest = max(own, min(highest, most))
    highest = min(highest, require(game, MoveLimit, "tuning").most_moves, most_moves or highest)
    return range(min(lowest, highest), highest + 1)


def _as_fit(level: Level, target: float, before: float, found: Forecast, changes: list[str]) -> Fit:
    reaches = abs(found.rate - target) <= REACHES and not found.is_unwinnable
    estimate = found.rate, found.low, found.high
    return Fit(level, target, before, *estimate, reaches, changes, found.warnings)


def _in_order(
    jobs: Sequence[Callable[[Forecaster, Stop], Result]], forecaster: Forecaster, stop: Stop
) -> Generator[Result, None, None]:
    """Shares the forecaster's threads among the jobs, and yields each result in its turn."""
    workers = min(forecaster.threads, len(jobs)) if thread_safe(forecaster.game) else 1
    shared = replace(forecaster, threads=forecaster.threads // max(workers, 1))
    if workers <= 1:
        yield from (job(shared, stop) for job in jobs)
        return
    abandoned = threading.Event()

    def stopped() -> bool:
        return abandoned.is_set() or bool(stop and stop())

    executor = ThreadPoolExecutor(workers, "levelcast")
    try:
        yield from executor.map(lambda job: job(shared, stopped), jobs)
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)
