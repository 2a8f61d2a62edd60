"""What a studio tells the director: the player's states, the parts of a wave, and how to learn."""

from numbers import Integral
from typing import Annotated, Any, Self, dataclass_transform

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from levelcast.core.documents import Model, Name, validate

Choice = str | int | float
Rate = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0, le=10**6)]


@dataclass_transform(kw_only_default=True)
class _Explained(type(Model)):  # type: ignore[misc]
    """Calling the class raises LevelcastError, as reading it from a file does.

    An `__init__` would also run within a document, and lose the file's name and the place.
    """

    def __call__(cls, **fields: Any) -> Any:
        return validate(cls, fields)


def _ordered(items: object) -> object:
    if isinstance(items, set | frozenset):
        raise ValueError("is a set, which has no order. Give a list")
    return items


def _plain(choice: object) -> Choice:
    """Left to itself, pydantic makes 9.0 of NumPy's 9, and 1 of True."""
    if isinstance(choice, str):
        return choice
    if isinstance(choice, Integral) and not isinstance(choice, bool):
        return int(choice)
    if isinstance(choice, float | np.floating) and np.isfinite(choice):
        return float(choice)
    raise ValueError(f"found {choice!r:.60}. Give a string or a number")


class Part(Model, metaclass=_Explained):
    """One thing to decide about a wave. A `graded` part lists its choices from the gentlest."""

    name: Name
    choices: Annotated[
        tuple[Annotated[Choice, BeforeValidator(_plain)], ...], Field(min_length=1, max_length=64)
    ]
    graded: bool = False

    _check_order = field_validator("choices", mode="before")(_ordered)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if len(set(self.choices)) < len(self.choices):
            raise ValueError("has the same choice twice. List each once")
        return self


class Learning(Model, metaclass=_Explained):
    """Amounts are in close calls."""

    death_penalty: Amount = 30.0
    wave_cost: Amount = 1.0
    alpha1: Rate = 0.9  # the share of a reward estimate that is kept, in the state observed
    alpha2: Rate = 0.93  # and in all others
    bonus: Amount = 0.01  # for each wave that a choice goes unused
    discount: Rate = 0.5
    patience: Annotated[int, Field(ge=1, le=10**6)] = 12  # waves in a row that raise a ceiling

    @model_validator(mode="after")
    def _check_rates(self) -> Self:
        if self.alpha1 > self.alpha2:
            raise ValueError("alpha1 is above alpha2. Lower it, or raise alpha2")
        return self

    def reward(self, close_calls: float, deaths: float, waves: int = 1) -> float:
        return close_calls - self.death_penalty * deaths - self.wave_cost * waves


class Design(Model):
    states: Annotated[int, Field(ge=1, le=100)]
    parts: Annotated[tuple[Part, ...], Field(min_length=1, max_length=32)]
    learning: Learning = Learning()

    _check_order = field_validator("parts", mode="before")(_ordered)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if len({part.name for part in self.parts}) < len(self.parts):
            raise ValueError("two parts have the same name. Rename one")
        return self
