"""Tables 4.4 to 4.7: each agent's first so many attempts, against the players' rates."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from levelcast.telemetry.splits import Split
from levelcast.thesis.never_won import Trait, shared_traits
from levelcast.thesis.regression import (
    Regression,
    errors_by_part,
    mean_part,
    normality,
    scale_of,
)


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
