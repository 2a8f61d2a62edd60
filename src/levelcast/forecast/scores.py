"""The players' observed rates by split, and how far forecasts lie from them, from 0 to 1.

Forecasts are tables of `rate`, `low`, `high` and `observed`. Rows with no `observed` are ignored.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
import pandas as pd
from scipy import stats

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.core.seeds import generator
from levelcast.forecast.audience import with_abilities
from levelcast.forecast.calibration import Prediction
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split

BANDS = (0, 0.05, 0.2, 0.4, 0.6, 1)  # of the observed rate
_RESAMPLES = 4000
_ROUNDING = 1e-12  # exp(log(rate)) may miss the rate by its last digit


@dataclass(frozen=True)
class Scores:
    """mae_low, mae_high: a 95% bootstrap interval. r2 is None where the observed rate never varies.

    interval_score: the width, plus 2 ÷ (1 − coverage) times any miss. Lower is better.
    """

    mae: float
    mae_low: float
    mae_high: float
    rmse: float
    r2: float | None
    coverage: float
    interval_width: float
    interval_score: float
    levels: int


@dataclass(frozen=True)
class Gain:
    """How much lower one MAE is than another on the same levels, with a 95% bootstrap interval.

    share: the gain as a share of the other's MAE. p: of the paired t-test. Each may be undefined.
    """

    points: float
    low: float
    high: float
    share: float | None
    p: float | None


@dataclass(frozen=True)
class Band:
    lowest: float
    highest: float
    levels: int
    mae: float
    bias: float  # forecast less observed
    coverage: float


@dataclass(frozen=True)
class Result:
    """forecasts: a row for each unseen level.

    Its columns are level, split, rate, low, high, provisional, and the players' observed,
    observed_low, observed_high and attempts, which are missing where too few have played it.
    """

    forecasts: pd.DataFrame
    scores: Scores


@dataclass(frozen=True)
class Task:
    """All that a forecast may know of the players: nothing about the `unseen` levels."""

    split: str
    train: pd.DataFrame  # wins and attempts by level, and its players' ability where they are named
    unseen: list[str]

    def rows(self, prediction: Prediction) -> pd.DataFrame:
        return pd.DataFrame({"level": self.unseen, "split": self.split, **prediction._asdict()})


class Outcomes:
    """A level with too few players is provisional: forecast, but neither learnt nor scored.

    Attributes:
        settled: The players' rates on the levels that have enough of them, by level.
        unsettled: All the other levels, of which the `provisional` ones have some players.
        first_players: The rates of those so far.
        are_ordered: Whether the held-out levels are the latest, and not folds.
        whole: What the calibration that ships learns from.
        tasks: What each split learns from and forecasts.
    """

    def __init__(
        self,
        rates: pd.DataFrame,
        splits: Mapping[str, Split],
        levels: Sequence[str],
        fewest_players: int,
        by_player: pd.DataFrame | None = None,
    ) -> None:
        """by_player: As for `with_abilities`, where attempts name their players."""
        played = rates[rates["attempts"] > 0].set_index("level")
        self.settled = played[played["players"] >= fewest_players]
        self.first_players = played.drop(self.settled.index)
        self.provisional = list(self.first_players.index)
        self.unsettled = [level for level in levels if level not in self.settled.index]
        counts = self.settled[["wins", "attempts"]]
        self.whole = with_abilities(counts, by_player)
        self.tasks = {
            name: Task(
                name,
                with_abilities(counts.loc[self._among(split.train)], by_player),
                self._among(split.held_out) + (self.unsettled if name == MAIN_SPLIT else []),
            )
            for name, split in splits.items()
        }
        self.are_ordered = list(splits) == [MAIN_SPLIT]
        self.folds = sum(bool(self._among(split.held_out)) for split in splits.values())
        if not self.folds:
            raise LevelcastError(
                f"no held-out level has {fewest_players} players, so no forecast can be checked",
                remedy="Hold out more levels, use folds, or lower forecast.fewest_players",
            )

    def score(self, forecast: Callable[[Task], pd.DataFrame], coverage: float) -> Result:
        """Has `forecast` make every split's rows, and only then joins the players' outcomes."""
        rows = pd.concat(forecast(task) for task in self.tasks.values() if task.unseen)
        names = {"rate": "observed", "low": "observed_low", "high": "observed_high"}
        observed = self.settled[[*names, "attempts"]].rename(columns=names)
        rows = rows.join(observed.astype({"attempts": "Int64"}), on="level").set_index("level")
        rows["provisional"] = rows.index.isin(self.provisional)
        forecasts = rows.loc[sorted(rows.index, key=natural_order)].reset_index()
        return Result(forecasts, score(forecasts, coverage))

    def _among(self, levels: Sequence[str]) -> list[str]:
        return [level for level in levels if level in self.settled.index]


def score(forecasts: pd.DataFrame, coverage: float) -> Scores:
    played = forecasts.dropna(subset="observed")
    observed, errors = played["observed"].to_numpy(float), _errors(played)
    width = played["high"] - played["low"]
    miss = np.abs(observed - np.clip(observed, played["low"], played["high"]))
    mae_low, mae_high = mean_interval(np.abs(errors))
    return Scores(
        mae=float(np.mean(np.abs(errors))),
        mae_low=mae_low,
        mae_high=mae_high,
        rmse=float(np.sqrt(np.mean(errors**2))),
        r2=float(1 - np.mean(errors**2) / observed.var()) if np.ptp(observed) else None,
        coverage=float(covered(played).mean()),
        interval_width=float(width.mean()),
        interval_score=float(np.mean(width + 2 / (1 - coverage) * miss)),
        levels=len(played),
    )


def covered(forecasts: pd.DataFrame) -> pd.Series:
    """Whether each row's observed rate lies in its interval."""
    return forecasts["observed"].between(
        forecasts["low"] - _ROUNDING, forecasts["high"] + _ROUNDING
    )


def covers_too_few(scores: Scores, coverage: float) -> bool:
    """Whether true intervals would hold so few levels less than one time in twenty."""
    inside = round(scores.coverage * scores.levels)
    return bool(stats.binom.cdf(inside, scores.levels, coverage) < 0.05)


def gain(ours: pd.DataFrame, theirs: pd.DataFrame) -> Gain:
    """Both forecast the same levels, in any order."""
    ours, theirs = (rows.dropna(subset="observed").set_index("level") for rows in (ours, theirs))
    return paired_gain(np.abs(_errors(ours)), np.abs(_errors(theirs.loc[ours.index])))


def paired_gain(our_losses: np.ndarray, their_losses: np.ndarray) -> Gain:
    gains = their_losses - our_losses
    share = float(gains.mean() / their_losses.mean()) if their_losses.mean() > _ROUNDING else None
    p = float(stats.ttest_1samp(gains, 0).pvalue) if np.ptp(gains) > _ROUNDING else None
    return Gain(float(gains.mean()), *mean_interval(gains), share, p)


def mean_interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% bootstrap interval of the mean."""
    if np.ptp(values) <= _ROUNDING:
        return float(values.mean()), float(values.mean())
    result = stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=_RESAMPLES,
        batch=500,
        confidence_level=1 - 2 * bootstrap_tail(len(values)),
        method="percentile",
        rng=generator("bootstrap"),
    )
    return float(result.confidence_interval.low), float(result.confidence_interval.high)


def bootstrap_tail(count: int) -> float:
    """The share of resamples to leave off each end of a 95% interval: less when values are few."""
    tail = stats.norm.sf(np.sqrt(count / (count - 1)) * stats.t.ppf(0.975, count - 1))
    return max(float(tail), 1 / _RESAMPLES)


def by_band(forecasts: pd.DataFrame) -> list[Band]:
    played = forecasts.dropna(subset="observed")
    bands = np.searchsorted(BANDS[1:-1], played["observed"], side="right")
    return [
        Band(
            lowest=BANDS[band],
            highest=BANDS[band + 1],
            levels=len(rows),
            mae=float(np.abs(_errors(rows)).mean()),
            bias=float(_errors(rows).mean()),
            coverage=float(covered(rows).mean()),
        )
        for band, rows in played.groupby(bands)
    ]


def noise_floor(forecasts: pd.DataFrame) -> float:
    """The MAE that even the true rates would have, if each level's `attempts` were independent
    draws at its observed rate (de Moivre's formula)."""
    played = forecasts.dropna(subset="observed")
    attempts, rates = played["attempts"].to_numpy(float), played["observed"].to_numpy(float)
    above = np.floor(attempts * rates) + 1
    deviation = 2 * above * (1 - rates) * stats.binom.pmf(above, attempts, rates)
    return float(np.mean(deviation / attempts))


def _errors(played: pd.DataFrame) -> np.ndarray:
    return (played["rate"] - played["observed"]).to_numpy(float)


class Estimate(TypedDict):
    """A mean, or a ratio of means, with its 95% interval over independent trials."""

    value: float
    low: float
    high: float


def mean_score(scores: Sequence[float] | np.ndarray) -> Estimate:
    return _around(float(np.mean(scores)), np.asarray(scores))


def paired_ratio(
    scores: Sequence[float] | np.ndarray, reference: Sequence[float] | np.ndarray
) -> Estimate | None:
    """One mean over another, of the same trials, by the delta method. None if that one is zero."""
    ours, theirs = np.asarray(scores), np.asarray(reference)
    if not theirs.mean():
        return None
    return _around(float(ours.mean() / theirs.mean()), ratio_terms(ours, theirs))


def ratio_terms(scores: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The delta method: a term for each trial, whose mean is the ratio and errs as it does."""
    ratio = scores.mean() / reference.mean()
    return ratio + (scores - ratio * reference) / reference.mean()


def _around(value: float, terms: np.ndarray) -> Estimate:
    """Student's interval, for a value that errs as the mean of `terms` does."""
    margin = float(stats.t.ppf(0.975, len(terms) - 1) * stats.sem(terms))
    return Estimate(value=value, low=value - margin, high=value + margin)
