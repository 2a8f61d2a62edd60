"""`telemetry` and `splits` in params.yaml."""

import itertools
from datetime import date
from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from levelcast.core.documents import Model
from levelcast.core.files import natural_order

MAIN_SPLIT = "main"
RECORDINGS = "data/studio"  # where a study keeps the attempts played in the studio


def inner_name(first: str, second: str) -> str:
    """The split that holds out two folds at once."""
    return "_".join(sorted((first, second), key=natural_order))


def parents_of(split: str) -> list[str]:
    """An inner split's two folds, or any other split alone."""
    return split.split("_")


def is_inner(split: str) -> bool:
    return len(parents_of(split)) > 1


class TelemetryParams(Model):
    """The definition of the pass rate."""

    until_first_win: bool = True
    extra_moves_lose: bool = True
    count_designers: bool = False
    count_testers: bool = False
    count_assisted: bool = False
    first_day: date | None = None  # both days are included, in UTC
    last_day: date | None = None

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise ValueError("first_day is after last_day. Swap them")
        return self


class MovesPerLevel(Model):
    train: PositiveInt = 2000
    validation: PositiveInt = 200
    test: PositiveInt = 200  # also the number taken from each held-out level


class SplitParams(Model):
    """Which levels are held out: `folds` or `first_held_out` if set, else a share of the last."""

    held_out: Annotated[float, Field(gt=0, lt=1)] = 0.2
    first_held_out: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | None = None
    learn_until: date | None = None  # the last day, in UTC, whose telemetry networks learn from
    cross_fit: bool = True  # with 3 folds or more: calibrate on levels that the network never saw
    moves_per_level: MovesPerLevel = MovesPerLevel()

    @model_validator(mode="after")
    def _one_way_to_hold_out(self) -> Self:
        if self.folds and self.first_held_out is not None:
            raise ValueError("folds and first_held_out are both set. Keep one")
        return self

    @property
    def names(self) -> list[str]:
        return [*(f"fold{fold}" for fold in range(self.folds or 0)), MAIN_SPLIT]

    @property
    def inner_names(self) -> list[str]:
        folds = self.names[:-1] if self.cross_fit and (self.folds or 0) > 2 else []
        return [inner_name(*pair) for pair in itertools.combinations(folds, 2)]
