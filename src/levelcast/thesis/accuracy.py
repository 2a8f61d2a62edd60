"""Tables 4.2 and 4.3: how well the trained networks predict moves."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy import stats

from levelcast.thesis.grid import Training


@dataclass(frozen=True)
class Spread:
    """Top-1 accuracy over seeds. The deviation needs two of them."""

    mean: float
    deviation: float | None
    moves: int
    random: float


@dataclass(frozen=True)
class Point:
    """The seeds of one setting. A setting under which any of them diverged has no accuracy."""

    settings: dict[str, Any]
    seeds: int
    train_moves: int
    seconds: float
    validation: Spread | None
    test: Spread | None


@dataclass(frozen=True)
class Difference:
    """In test accuracy. p_seeds is Welch's test over the seeds, which all meet the same moves.

    p_moves also counts the luck in which test moves were drawn, taking them as independent.
    """

    gain: float
    p_seeds: float | None
    p_moves: float | None


def points_of(trainings: Sequence[Training]) -> list[Point]:
    """Each setting, from the best mean validation accuracy down."""
    by_setting = defaultdict(list)
    for training in trainings:
        by_setting[tuple(training.settings.items())].append(training)
    points = [
        Point(
            settings=seeds[0].settings,
            seeds=len(seeds),
            train_moves=seeds[0].train_moves,
            seconds=statistics.fmean(each.seconds for each in seeds),
            validation=_spread(seeds, "validation"),
            test=_spread(seeds, "test"),
        )
        for seeds in by_setting.values()
    ]
    return sorted(points, key=lambda point: -point.validation.mean if point.validation else 1)


def difference(best: Point, everyone: Point) -> Difference | None:
    if not (best.test and everyone.test):
        return None
    gain = best.test.mean - everyone.test.mean
    sides = [(best.test, best.seeds), (everyone.test, everyone.seeds)]
    of_seeds = sum((test.deviation or 0) ** 2 / seeds for test, seeds in sides)
    of_moves = sum(test.mean * (1 - test.mean) / test.moves for test, _ in sides)
    p_seeds = p_moves = None
    if of_seeds and min(best.seeds, everyone.seeds) > 1:
        figures = [value for test, seeds in sides for value in (test.mean, test.deviation, seeds)]
        p_seeds = float(stats.ttest_ind_from_stats(*figures, equal_var=False).pvalue)
    if variance := of_seeds + of_moves:
        p_moves = float(2 * stats.norm.sf(abs(gain) / math.sqrt(variance)))
    return Difference(gain, p_seeds, p_moves)


def _spread(seeds: Sequence[Training], part: str) -> Spread | None:
    if not all(each.accuracy for each in seeds):
        return None
    top1, first = [each.accuracy[part]["top1"] for each in seeds], seeds[0].accuracy[part]
    deviation = statistics.stdev(top1) if len(top1) > 1 else None
    return Spread(statistics.fmean(top1), deviation, int(first["moves"]), first["random"])
