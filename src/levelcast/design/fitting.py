"""Bringing a level to its target without a designer's choice: the limit first, and then edits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from levelcast.design.curves import at_limit, limit_of
from levelcast.design.search import FINE, Search, Trials
from levelcast.games.capabilities import Dials, Edit
from levelcast.games.interface import Level

MOST_LARGE_EDITS = 3
MOST_FINE_TRIES = 5
_SIZES = (0.25, 0.5, np.inf)  # no edit above one of these is tried while a smaller one will do
_FAR = 0.06  # a miss that rough forecasts can see
_ROOM = 3  # the moves that an edit leaves in hand, to correct its rough forecast with
_PROGRESS = 0.02  # of the rate or the goals, below which an edit has done nothing


@dataclass(frozen=True)
class Fitting:
    """Edits leave the named `cells` and `goals` alone."""

    search: Search
    cells: tuple[str, ...] = ()
    goals: tuple[str, ...] = ()

    def fit(self, level: Level, rates: np.ndarray) -> Trials:
        """The nearest that `level`, whose curve is `rates`, can be brought."""
        search, game, own = self.search, self.search.forecaster.game, limit_of(level)
        edits: list[Edit] = []
        while True:
            if self.spans(rates):
                best, rates = search.best_limit(level, rates)
                if self.spans(rates):
                    break
            limit = search.nearest(rates, own)
            limit += int(np.clip(own - limit, -_ROOM, _ROOM))
            edge = at_limit(game, level, limit)
            edit = len(edits) < MOST_LARGE_EDITS and self._large_edit(edge, rates[limit - 1], edits)
            if not edit:
                best, rates = search.best_limit(level, rates)
                break
            edits.append(edit)
            level = at_limit(game, edit.level, own)
            rates = search.rough_curve(level)
        return self._finely_edited(best, rates) if search.miss(best.rate) > FINE else best

    def spans(self, rates: np.ndarray, margin: float = _FAR) -> bool:
        """Whether the allowed limits reach the target, or all but do."""
        target, allowed = self.search.target, rates[np.array(self.search.allowed) - 1]
        margin *= 2 * (target * (1 - target)) ** 0.5  # as the noise shrinks towards 0 and 1
        return bool(allowed.min() - margin <= target <= allowed.max() + margin)

    def _dials(self, level: Level, rate: float) -> list[list[Edit]]:
        game, easier = self.search.forecaster.game, bool(rate < self.search.target)
        return game.dials(level, easier, self.cells, self.goals) if isinstance(game, Dials) else []

    def _large_edit(self, level: Level, rate: float, made: Sequence[Edit]) -> Edit | None:
        """About the smallest that carries the rate past the target, or else the most helpful."""
        search, way = self.search, 1 if rate < self.search.target else -1
        if made and made[-1].eases != (way > 0):  # it would undo the last
            return None
        dials, seen = self._dials(level, rate), {}

        def forecast(level: Level) -> tuple[float, float]:
            if level.version not in seen:
                seen[level.version] = search.rough_forecast(level)
            return seen[level.version]

        def passes(edit: Edit) -> bool:
            return way * (forecast(edit.level)[0] - search.target) >= 0

        def progress(edit: Edit) -> float:  # the goals left tell apart levels that nobody wins
            return way * float(np.subtract(forecast(edit.level), forecast(level)) @ (1, -0.25))

        for size in _SIZES:
            for dial in dials:
                within = [edit for edit in dial if edit.size <= size]
                if within and passes(within[-1]):
                    while len(within) > 1 and within[-1].size - within[0].size > 0.02:
                        half = (len(within) + 1) // 2
                        within = within[:half] if passes(within[half - 1]) else within[half:]
                    return within[-1]
        best = max((dial[-1] for dial in dials), key=progress, default=None)
        return best if best and progress(best) > _PROGRESS else None

    def _finely_edited(self, best: Trials, rates: np.ndarray) -> Trials:
        """For a target between two limits' rates. The edit may start from either of the two.

        If that fails it starts from higher limits, where a step of a goal counts for less.
        """
        search, game, limit = self.search, self.search.forecaster.game, limit_of(best.level)
        other = limit + (1 if best.rate < search.target else -1)
        limits = [n for n in (other, limit + 2, limit + 3) if n in search.allowed]
        guessed = [Trials(at_limit(game, best.level, n), [], [(rates[n - 1], 1)]) for n in limits]
        tries = [
            (limit_of(start.level) > limit + 1, dial[0].size, start, dial)
            for start in (best, *guessed)
            for dial in self._dials(start.level, start.rate)
            if dial[0].size < _SIZES[0] or search.miss(best.rate) > _FAR
        ]
        tries.sort(key=lambda each: each[:2])
        for number, (*_, start, dial) in enumerate(tries[:MOST_FINE_TRIES]):
            if search.miss(best.rate) <= FINE * (1 + number / 4):  # each try has less to gain
                break
            found = search.best_setting(start, dial)
            if found.played and search.likely_miss(found) < search.likely_miss(best):
                best = found
        return best
