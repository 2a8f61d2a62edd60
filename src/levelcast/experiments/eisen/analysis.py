"""The thesis's tables: how well networks predict moves, and agents predict pass rates."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.diagnostic import normal_ad
from statsmodels.stats.multitest import multipletests

from levelcast.experiments.eisen.plan import SearchParams, ThesisParams
from levelcast.forecast.evaluation import LogLog, fit_loglog, positive_rates
from levelcast.telemetry.splits import Split
from levelcast.training.params import NetworkParams

# The settings under which an architecture is trained, and what one training gives.


@dataclass(frozen=True)
class Training:
    """accuracy: top1, random and moves, by part. It is empty if the training diverged."""

    settings: dict[str, Any]
    seed: int
    accuracy: dict[str, dict[str, float]]
    curves: list[dict[str, float]]
    train_moves: int
    seconds: float


def grid_points(network: NetworkParams, search: SearchParams) -> list[dict[str, float]]:
    axes: dict[str, Any] = {"learning_rate": search.learning_rate, "batch": search.batch}
    if network.head == "dense":
        axes["dropout"] = search.dropout
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def configured(network: NetworkParams, settings: dict[str, Any], epochs: int) -> NetworkParams:
    """Neither the clock nor a rising loss stops it early, so all get the same training."""
    budget = {"max_epochs": epochs, "patience": epochs, "max_minutes": None}
    return NetworkParams.model_validate(network.model_dump() | settings | budget)


# Tables 4.2 and 4.3: how well the trained networks predict moves.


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


# What the levels that an agent never wins have in common (the thesis's section 5.5.2).


@dataclass(frozen=True)
class Trait:
    """never_won, others: the share of levels with an element, or a feature's mean."""

    name: str
    kind: Literal["element", "feature"]
    never_won: float
    others: float
    p: float
    corrected_p: float = 1.0


def shared_traits(
    never_won: Mapping[str, bool],
    elements: Mapping[str, Collection[str]],
    features: Mapping[str, Mapping[str, float]],
) -> list[Trait]:
    """Every trait that varies, the most telling first, with Holm's correction over them all.

    Each argument is keyed by level. `elements` or `features` is empty if the game has none.
    """
    lost = np.array(list(never_won.values()), bool)
    if lost.all() or not lost.any():
        return []
    traits = [
        *_elements(lost, [elements.get(level, ()) for level in never_won]),
        *_features(lost, [features.get(level, {}) for level in never_won]),
    ]
    if not traits:
        return []
    traits.sort(key=lambda trait: (trait.p, trait.name))
    corrected = multipletests([trait.p for trait in traits], method="holm")[1]
    return [replace(each, corrected_p=float(p)) for each, p in zip(traits, corrected, strict=True)]


def _elements(lost: np.ndarray, levels: list[Collection[str]]) -> Iterator[Trait]:
    for name in set().union(*levels):
        has = np.array([name in level for level in levels])
        if not has.all():
            table = [[(side & has).sum(), (side & ~has).sum()] for side in (lost, ~lost)]
            shares = float(has[lost].mean()), float(has[~lost].mean())
            yield Trait(name, "element", *shares, float(stats.fisher_exact(table).pvalue))


def _features(lost: np.ndarray, levels: list[Mapping[str, float]]) -> Iterator[Trait]:
    for name in levels[0]:
        values = np.array([level[name] for level in levels], float)
        if np.isfinite(values).all() and np.ptp(values):
            means = float(values[lost].mean()), float(values[~lost].mean())
            test = stats.mannwhitneyu(values[lost], values[~lost])
            yield Trait(name, "feature", *means, float(test.pvalue))


# Eisen's regression in his own measure: log10 of the players' scaled rate (his equation 4.1).


BAND = 0.95
FEWEST_FOR_NORMALITY = 8  # residuals, below which the test's p-value is not to be trusted
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Errors:
    levels: int
    mae: float | None
    rmse: float | None


@dataclass(frozen=True)
class Line:
    slope: float
    intercept: float
    r2: float


@dataclass(frozen=True)
class MeanPart:
    """The observed values of the levels under the cutoff."""

    levels: int
    mean: float | None
    deviation: float | None
    standard_error: float | None


@dataclass(frozen=True)
class Regression:
    model: LogLog
    scale: float

    @classmethod
    def fit(cls, levels: pd.DataFrame, cutoff: float, scale: float) -> "Regression":
        """levels: `agent_rate`, and the players' `wins` and `attempts`."""
        return cls(fit_loglog(levels, cutoff, BAND), scale)

    @property
    def line(self) -> Line | None:
        fit = self.model.above
        if self.model.slope is None or np.ptp(fit.model.endog) < _ROUNDING:
            return None
        intercept = fit.params[0] / math.log(10) - math.log10(self.scale)
        return Line(self.model.slope, float(intercept), float(fit.rsquared))

    def predict(self, agent_rates: ArrayLike) -> np.ndarray:
        """The predictions, and the low and the high ends of their bands: (3, n)."""
        return np.log10(np.array(self.model.predict(agent_rates)) / self.scale)

    def score(self, levels: pd.DataFrame) -> pd.DataFrame:
        """`levels` with `observed`, `predicted`, `residual`, and whether each is `linear`."""
        observed = log_scaled(levels, self.scale)
        predicted = self.predict(levels["agent_rate"])[0]
        return levels.assign(
            observed=observed,
            predicted=predicted,
            residual=observed - predicted,
            linear=levels["agent_rate"] >= self.model.cutoff,
        )


def scale_of(rates: pd.DataFrame) -> float:
    """The range of the players' rates, by which Eisen divides them."""
    return float(np.ptp(rates["wins"] / rates["attempts"])) or 1.0


def log_scaled(levels: pd.DataFrame, scale: float) -> np.ndarray:
    return np.log10(positive_rates(levels) / scale)


def errors_by_part(scored: pd.DataFrame) -> dict[str, Errors]:
    residuals, linear = scored["residual"], scored["linear"]
    parts = {"linear": residuals[linear], "mean": residuals[~linear], "total": residuals}
    return {
        name: Errors(len(part), _finite(part.abs().mean()), _finite((part**2).mean() ** 0.5))
        for name, part in parts.items()
    }


def mean_part(scored: pd.DataFrame) -> MeanPart:
    values = scored.loc[~scored["linear"], "observed"]
    return MeanPart(len(values), *map(_finite, (values.mean(), values.std(), values.sem())))


def normality(scored: pd.DataFrame) -> float | None:
    """The Anderson-Darling test's p-value for the residuals of the linear part."""
    residuals = scored.loc[scored["linear"], "residual"].to_numpy()
    if len(residuals) < FEWEST_FOR_NORMALITY or np.ptp(residuals) < _ROUNDING:
        return None
    with np.errstate(divide="ignore"):  # a far outlier's tail rounds to nothing, and p to 0
        return float(normal_ad(residuals)[1])


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


# Tables 4.4 to 4.7: each agent's first so many attempts, against the players' rates.


@dataclass(frozen=True)
class Simulation:
    """table: `level`, `attempt`, `won` and `moves`. seconds: what the whole of it took."""

    agent: str
    table: pd.DataFrame
    seconds: float

    @property
    def attempts(self) -> int:
        return int(self.table["attempt"].max()) + 1


@dataclass(frozen=True)
class Levels:
    """rates: the players' `wins` and `attempts`, by `level`."""

    rates: pd.DataFrame
    split: Split
    elements: Mapping[str, Collection[str]] = field(default_factory=dict)
    features: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """One agent at one number of attempts.

    `same` scores the held-out levels by `regression`, which was fitted on them, as Eisen's was.
    `held_out` scores them by a fit on the training levels. `never_won` and `traits` cover both
    kinds of level, since few levels are never won.
    """

    role: str
    agent: str
    attempts: int
    seconds: float
    regression: Regression
    same: pd.DataFrame
    held_out: pd.DataFrame
    never_won: list[str]
    traits: list[Trait]

    @property
    def label(self) -> str:
        return f"{self.agent}, {self.attempts:,} attempts"

    def summary(self) -> dict[str, Any]:
        line, linear = self.regression.line, self.same["linear"]
        protocols = {"same_levels": self.same, "held_out": self.held_out}
        return {
            "role": self.role,
            "agent": self.agent,
            "attempts": self.attempts,
            "seconds": self.seconds,
            "levels": {
                "linear": int(linear.sum()),
                "mean": int((~linear).sum()),
                "zero": int((self.same["agent_rate"] == 0).sum()),
                "total": len(linear),
            },
            "line": asdict(line) if line else None,
            "anderson_darling_p": normality(self.same),
            "mean_part": asdict(mean_part(self.same)),
            "errors": {
                name: {part: asdict(errors) for part, errors in errors_by_part(scored).items()}
                for name, scored in protocols.items()
            },
            "never_won": self.never_won,
            "traits": [asdict(trait) for trait in self.traits],
        }


def trials_of(
    simulations: Mapping[str, Simulation], levels: Levels, attempts: Sequence[int], cutoff: float
) -> list[Trial]:
    """Each role at each of `attempts`, as far as it played, and at a number that all reached."""
    shared = min([*attempts, *(simulation.attempts for simulation in simulations.values())])
    trials = [
        _trial(role, simulation, count, levels, cutoff)
        for role, simulation in simulations.items()
        for count in {shared, *(min(wanted, simulation.attempts) for wanted in attempts)}
    ]
    return sorted(trials, key=lambda trial: trial.attempts)


def ranked_differences(trials: Sequence[Trial]) -> dict[str, pd.Series]:
    """For each pair of agents at equal attempts, the gaps between their rates, in rising order."""
    rates = [
        (trial.agent, trial.same.set_index("level")["agent_rate"])
        for trial in trials
        if trial.attempts == trials[0].attempts
    ]
    return {
        f"{first} − {second}": (ours - theirs).sort_values(kind="stable")
        for (first, ours), (second, theirs) in itertools.combinations(rates, 2)
    }


def _trial(role: str, played: Simulation, attempts: int, levels: Levels, cutoff: float) -> Trial:
    split, table = levels.split, played.table
    first = table[table["attempt"] < attempts]
    rates = levels.rates.set_index("level")[["wins", "attempts"]]
    rates = rates.assign(agent_rate=first.groupby("level")["won"].mean())
    train, unseen = (rates.loc[names].reset_index() for names in (split.train, split.held_out))
    both = pd.concat([train, unseen])
    scale = scale_of(both)
    regression = Regression.fit(unseen, cutoff, scale)
    never_won = dict(zip(both["level"], both["agent_rate"] == 0, strict=True))
    moves = first.loc[first["level"].isin(split.held_out), "moves"].sum()
    return Trial(
        role=role,
        agent=played.agent,
        attempts=attempts,
        seconds=float(played.seconds * moves / max(table["moves"].sum(), 1)),
        regression=regression,
        same=regression.score(unseen),
        held_out=Regression.fit(train, cutoff, scale).score(unseen),
        never_won=[level for level, lost in never_won.items() if lost],
        traits=shared_traits(never_won, levels.elements, levels.features),
    )


# All that the page and metrics.json tell of the repeated thesis.


@dataclass(frozen=True)
class Findings:
    """search: by architecture. quartile: by `all` and `best`. agents: each one's parameters."""

    study: str
    synthetic: bool
    params: ThesisParams
    search: dict[str, list[Training]]
    quartile: dict[str, list[Training]]
    agents: dict[str, dict[str, Any]]
    trials: list[Trial]
    skipped: dict[str, str]

    def metrics(self) -> dict[str, Any]:
        quartile = {players: points_of(seeds)[0] for players, seeds in self.quartile.items()}
        gap = difference(quartile["best"], quartile["all"]) if quartile else None
        return {
            "players": "synthetic" if self.synthetic else "real",
            "error_measure": "log10 of the scaled pass rate",
            "search": {
                name: [asdict(point) for point in points_of(trainings)]
                for name, trainings in self.search.items()
            },
            "quartile": {players: asdict(point) for players, point in quartile.items()},
            "quartile_difference": asdict(gap) if gap else None,
            "trials": {f"{trial.role}_{trial.attempts}": trial.summary() for trial in self.trials},
            "summed_differences": {
                pair: float(gaps.sum()) for pair, gaps in ranked_differences(self.trials).items()
            },
            "skipped": self.skipped,
        }
