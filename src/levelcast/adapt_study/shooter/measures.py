"""What is measured of games. Every interval is over players, who meet each arm with one seed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from levelcast.adapt_study.shooter.records import PlayedWave, Trace
from levelcast.adapt_study.shooter.waves import intensity
from levelcast.calibration.intervals import Estimate, mean_score, paired_ratio
from levelcast.games.arcade.shooter.kinds import TICKS_PER_SECOND

MINUTE = 60 * TICKS_PER_SECOND
# Waves are counted from the last one sent before a death, which is 0 and so one of those before.
BEFORE, AFTER = range(-4, 1), range(1, 6)
OFFSETS = (*BEFORE, *AFTER)

WAVE_MEASURES: dict[str, Callable[[PlayedWave], float]] = {
    "intensity": lambda wave: intensity(wave.action),
    "close_calls": lambda wave: wave.close_calls,
}


def summary(traces: Sequence[Trace]) -> dict[str, Estimate | None]:
    """Rates are pooled: all the players' close calls over all their deaths, say."""
    close_calls, deaths = _tallies(traces)
    minutes = [trace.ticks / MINUTE for trace in traces]
    enemies = [trace.enemies for trace in traces]
    return {
        "close_calls_per_death": paired_ratio(close_calls, deaths),
        "close_calls_per_minute": paired_ratio(close_calls, minutes),
        "deaths_per_minute": paired_ratio(deaths, minutes),
        "enemies_per_minute": paired_ratio(enemies, minutes),
        "minutes": mean_score(minutes),
    }


def times_as_many(ours: Sequence[Trace], theirs: Sequence[Trace]) -> Estimate | None:
    """One arm's close calls per death over another's. None if either lacks one or the other."""
    return ratio_of_ratios(*_tallies(ours), *_tallies(theirs))


def ratio_of_ratios(a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike) -> Estimate | None:
    """(Σa / Σb) / (Σc / Σd), each sum being over the same players. None if one of them is zero."""
    terms = np.array([a, b, c, d])
    means = terms.mean(axis=1)
    if not means.all():
        return None
    # The delta method, on the logarithm: each player's share in the error of its four terms.
    signs = np.array([1, -1, -1, 1])
    logarithm = mean_score(signs @ np.log(means) + signs @ (terms / means[:, None] - 1))
    value, low, high = np.exp([logarithm["value"], logarithm["low"], logarithm["high"]]).tolist()
    return Estimate(value=value, low=low, high=high)


def around_deaths(trace: Trace, measure: str) -> np.ndarray:
    """(deaths, OFFSETS), for those waves with a death that have a full window on both sides."""
    values = np.array([WAVE_MEASURES[measure](wave) for wave in trace.waves], float)
    # The last wave is cut short by the end of the game.
    centres = range(-BEFORE[0], len(values) - 1 - AFTER[-1])
    deadly = np.array([centre for centre in centres if trace.waves[centre].deaths], int)
    return values[deadly[:, None] + OFFSETS]


def after_and_before(traces: Sequence[Trace], measure: str) -> tuple[np.ndarray, np.ndarray]:
    """For each player, the sums over their deaths of the mean after, and of the mean before."""
    sums = np.array([around_deaths(trace, measure).sum(axis=0) for trace in traces])
    return sums[:, len(BEFORE) :].mean(axis=1), sums[:, : len(BEFORE)].mean(axis=1)


def easing(traces: Sequence[Trace], control: Sequence[Trace], measure: str) -> dict[str, Any]:
    """Hard waves kill, so even random ones seem to ease off: hence the `control`."""
    windows = np.concatenate([around_deaths(trace, measure) for trace in traces])
    ours, theirs = after_and_before(traces, measure), after_and_before(control, measure)
    return {
        "deaths": len(windows),
        "curve": windows.mean(axis=0).tolist() if len(windows) else [],
        "after_over_before": paired_ratio(*ours),
        "times_random": ratio_of_ratios(*ours, *theirs),
    }


def by_wave(trace: Trace) -> dict[str, list[float]]:
    """What the paper plots of a game, and how hard its waves were."""
    measures = WAVE_MEASURES | {"deaths": lambda wave: wave.deaths}
    return {name: list(map(measure, trace.waves)) for name, measure in measures.items()}


def _tallies(traces: Sequence[Trace]) -> tuple[list[int], list[int]]:
    return [trace.close_calls for trace in traces], [trace.deaths for trace in traces]
