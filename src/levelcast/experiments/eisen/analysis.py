"""The thesis's tables: how well networks predict moves, and agents predict pass rates."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.diagnostic import normal_ad
from statsmodels.stats.multitest import multipletests

from levelcast.forecast.evaluation import fit_loglog, positive_rates
from levelcast.telemetry.splits import Split

BAND = 0.95
FEWEST_FOR_NORMALITY = 8  # residuals, below which the test's p-value is not to be trusted
_ROUNDING = 1e-9

Json = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """All that the page and metrics.json tell.

    Attributes:
        search: The trainings of each architecture, as `steps.train_all` records them.
        quartile: Those on the moves of `all` players, and of the `best`.
        agents: Each one's parameters.
    """

    synthetic: bool
    search: dict[str, list[Json]]
    quartile: dict[str, list[Json]]
    agents: dict[str, Json]
    trials: list["Trial"]
    skipped: dict[str, str]

    def metrics(self) -> Json:
        quartile = {players: points_of(seeds)[0] for players, seeds in self.quartile.items()}
        gap = difference(quartile["best"], quartile["all"]) if quartile else None
        return {
            "players": "synthetic" if self.synthetic else "real",
            "error_measure": "log10 of the scaled pass rate",
            "search": {name: points_of(trainings) for name, trainings in self.search.items()},
            "quartile": quartile,
            "quartile_difference": gap,
            "trials": {f"{trial.role}_{trial.attempts}": trial.summary() for trial in self.trials},
            "summed_differences": {
                pair: float(gaps.sum()) for pair, gaps in ranked_differences(self.trials).items()
            },
            "skipped": self.skipped,
        }


# Tables 4.2 and 4.3: how well the trained networks predict moves.


def points_of(trainings: Sequence[Json]) -> list[Json]:
    """Each setting over its seeds, from the best mean validation accuracy down."""
    by_setting = defaultdict(list)
    for training in trainings:
        by_setting[tuple(training["settings"].items())].append(training)
    points = [
        {
            "settings": seeds[0]["settings"],
            "seeds": len(seeds),
            "train_moves": seeds[0]["train_moves"],
            "seconds": statistics.fmean(each["seconds"] for each in seeds),
            "validation": _accuracy(seeds, "validation"),
            "test": _accuracy(seeds, "test"),
        }
        for seeds in by_setting.values()
    ]
    return sorted(points, key=lambda it: -it["validation"]["mean"] if it["validation"] else 1)


def _accuracy(seeds: Sequence[Json], part: str) -> Json | None:
    """Top-1 over the seeds, or None if any of them diverged."""
    if not all(each["accuracy"] for each in seeds):
        return None
    top1, first = [each["accuracy"][part]["top1"] for each in seeds], seeds[0]["accuracy"][part]
    return {
        "mean": statistics.fmean(top1),
        "deviation": statistics.stdev(top1) if len(top1) > 1 else None,
        "moves": int(first["moves"]),
        "random": first["random"],
    }


def difference(best: Json, everyone: Json) -> Json | None:
    """Between two points' test accuracy.

    `p_seeds` is Welch's test over the seeds, which all meet the same moves. `p_moves` also counts
    the sampling error of the test moves, taking them as independent.
    """
    if not (best["test"] and everyone["test"]):
        return None
    gain = best["test"]["mean"] - everyone["test"]["mean"]
    sides = [point["test"] | {"seeds": point["seeds"]} for point in (best, everyone)]
    of_seeds = sum((side["deviation"] or 0) ** 2 / side["seeds"] for side in sides)
    of_moves = sum(side["mean"] * (1 - side["mean"]) / side["moves"] for side in sides)
    p_seeds = p_moves = None
    if of_seeds and min(best["seeds"], everyone["seeds"]) > 1:
        figures = [side[key] for side in sides for key in ("mean", "deviation", "seeds")]
        p_seeds = float(stats.ttest_ind_from_stats(*figures, equal_var=False).pvalue)
    if variance := of_seeds + of_moves:
        p_moves = float(2 * stats.norm.sf(abs(gain) / math.sqrt(variance)))
    return {"gain": gain, "p_seeds": p_seeds, "p_moves": p_moves}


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
    """rates: the players' `wins` and `attempts`, by `level`. A game may lack the last two."""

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
    regression: "Regression"
    same: pd.DataFrame
    held_out: pd.DataFrame
    never_won: list[str]
    traits: list[Json]

    @property
    def label(self) -> str:
        return f"{self.agent}, {self.attempts:,} attempts"

    def summary(self) -> Json:
        linear = self.same["linear"]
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
            "line": self.regression.line,
            "anderson_darling_p": normality(self.same),
            "mean_part": mean_part(self.same),
            "errors": {name: errors_by_part(scored) for name, scored in protocols.items()},
            "never_won": self.never_won,
            "traits": self.traits,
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
    train, held_out = (rates.loc[names].reset_index() for names in (split.train, split.held_out))
    both = pd.concat([train, held_out])
    scale = scale_of(both)
    regression = Regression(held_out, cutoff, scale)
    never_won = dict(zip(both["level"], both["agent_rate"] == 0, strict=True))
    moves = first.loc[first["level"].isin(split.held_out), "moves"].sum()
    return Trial(
        role=role,
        agent=played.agent,
        attempts=attempts,
        seconds=float(played.seconds * moves / max(table["moves"].sum(), 1)),
        regression=regression,
        same=regression.score(held_out),
        held_out=Regression(train, cutoff, scale).score(held_out),
        never_won=[level for level, lost in never_won.items() if lost],
        traits=shared_traits(never_won, levels),
    )


# Eisen's regression in his own measure: log10 of the players' scaled rate (his equation 4.1).


class Regression:
    """`levels` has `agent_rate`, and the players' `wins` and `attempts`."""

    def __init__(self, levels: pd.DataFrame, cutoff: float, scale: float) -> None:
        self.model, self.scale = fit_loglog(levels, cutoff, BAND), scale

    @property
    def line(self) -> Json | None:
        fit = self.model.above
        if self.model.slope is None or np.ptp(fit.model.endog) < _ROUNDING:
            return None
        intercept = fit.params[0] / math.log(10) - math.log10(self.scale)
        return {"slope": self.model.slope, "intercept": float(intercept), "r2": float(fit.rsquared)}

    def predict(self, agent_rates: ArrayLike) -> np.ndarray:
        """The predictions, and the low and the high ends of their bands: (3, n)."""
        return np.log10(np.array(self.model.predict(agent_rates)) / self.scale)

    def score(self, levels: pd.DataFrame) -> pd.DataFrame:
        """`levels` with `observed`, `predicted`, `residual`, and whether each is `linear`."""
        observed = np.log10(positive_rates(levels) / self.scale)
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


def errors_by_part(scored: pd.DataFrame) -> dict[str, Json]:
    residuals, linear = scored["residual"], scored["linear"]
    parts = {"linear": residuals[linear], "mean": residuals[~linear], "total": residuals}
    return {
        name: _figures(part, mae=part.abs().mean(), rmse=(part**2).mean() ** 0.5)
        for name, part in parts.items()
    }


def mean_part(scored: pd.DataFrame) -> Json:
    """The observed values of the levels under the cutoff."""
    values = scored.loc[~scored["linear"], "observed"]
    return _figures(values, mean=values.mean(), deviation=values.std(), standard_error=values.sem())


def _figures(levels: pd.Series, **figures: float) -> Json:
    finite = {key: float(it) if math.isfinite(it) else None for key, it in figures.items()}
    return {"levels": len(levels), **finite}


def normality(scored: pd.DataFrame) -> float | None:
    """The Anderson-Darling test's p-value for the residuals of the linear part."""
    residuals = scored.loc[scored["linear"], "residual"].to_numpy()
    if len(residuals) < FEWEST_FOR_NORMALITY or np.ptp(residuals) < _ROUNDING:
        return None
    with np.errstate(divide="ignore"):  # a far outlier's tail rounds to nothing, and p to 0
        return float(normal_ad(residuals)[1])


# What the levels that an agent never wins have in common (the thesis's section 5.5.2).


def shared_traits(never_won: Mapping[str, bool], levels: Levels) -> list[Json]:
    """Every trait that varies, the most telling first, with Holm's correction over them all.

    A trait's `never_won` and `others` are the share of levels with an element, or a feature's mean.
    """
    lost, traits = np.array(list(never_won.values()), bool), []
    if lost.all() or not lost.any():
        return []
    for kind, name, values in _traits(list(never_won), levels):
        if not (np.isfinite(values).all() and np.ptp(values)):
            continue
        sides = values[lost], values[~lost]
        if kind == "element":
            test = stats.fisher_exact([[side.sum(), len(side) - side.sum()] for side in sides])
        else:
            test = stats.mannwhitneyu(*sides)
        means = {"never_won": float(sides[0].mean()), "others": float(sides[1].mean())}
        traits.append({"name": name, "kind": kind, **means, "p": float(test.pvalue)})
    traits.sort(key=lambda trait: (trait["p"], trait["name"]))
    corrected = multipletests([it["p"] for it in traits], method="holm")[1] if traits else []
    return [trait | {"corrected_p": float(p)} for trait, p in zip(traits, corrected, strict=True)]


def _traits(names: list[str], levels: Levels) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each one's kind, its name, and its value at each of the named levels."""
    elements = [levels.elements.get(name, ()) for name in names]
    for element in set().union(*elements):
        yield "element", element, np.array([element in each for each in elements], int)
    for key in levels.features.get(names[0], ()):
        yield "feature", key, np.array([levels.features[name][key] for name in names], float)
