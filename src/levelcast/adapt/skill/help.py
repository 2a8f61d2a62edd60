"""The decisions in one game: who is playing, when to help, and with what."""

import math
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from levelcast.adapt.skill.model import SkillModel, make_case
from levelcast.adapt.stream import Stream, StreamState
from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import SKILL_FORMAT, refuse_other_format

RATES = (0.5, 0.3, 0.1)
BEST = 3  # always giving the very best makes the help plain to see

Rate = Annotated[float, Field(ge=0, le=1)]


class _Saved(Model):
    format: int = SKILL_FORMAT
    rates: tuple[Rate, ...]
    reclassify: Annotated[int, Field(gt=0, strict=True)] | None  # or True would pass for 1
    seen: NonNegativeInt
    recent: tuple[tuple[float, ...], ...]
    votes: tuple[NonNegativeInt, ...]
    tier: str | None
    stream: StreamState


def majority(votes: Sequence[int]) -> int:
    """The commonest vote; of several, the one cast last."""
    return max(dict.fromkeys(reversed(votes)), key=votes.count)


def pick_among_best(merits: Sequence[float], stream: Stream) -> int:
    """The index of one of the three highest merits. Chance orders those that are equal."""
    worths = _numbers(merits)
    if not worths or any(map(math.isnan, worths)):
        raise LevelcastError("cannot rank the options", remedy="Give a list with a merit for each")
    ranking = sorted((-worth, stream.uniform(), option) for option, worth in enumerate(worths))
    return ranking[stream.below(min(BEST, len(ranking)))][-1]


class SkillHelp:
    """Follows one game. `rates` is how often each tier is helped, weakest first.

    The first verdict stands, unless `reclassify` says how many recent cases vote again.
    """

    _seen: int
    _recent: list[tuple[float, ...]]
    _votes: list[int]
    _tier: int | None

    def __init__(
        self,
        model: SkillModel,
        *,
        seed: int = 0,
        rates: Sequence[float] = RATES,
        reclassify: int | None = None,
    ) -> None:
        if isinstance(reclassify, np.integer):
            reclassify = int(reclassify)
        if isinstance(rates, Set):
            raise LevelcastError("a set has no order", place="rates", remedy="Give a list")
        start = {"rates": rates, "reclassify": reclassify, "stream": Stream(seed).to_json()}
        self.model = model
        self._resume(validate(_Saved, start | {"seen": 0, "recent": (), "votes": (), "tier": None}))

    @property
    def tier(self) -> str | None:
        """None until the player is classified."""
        return None if self._tier is None else self.model.tiers[self._tier]

    @property
    def rate(self) -> float:
        return 0.0 if self._tier is None else self._rates[self._tier]

    def observe(self, features: Sequence[float], *, ready: bool = True) -> None:
        """Take in one step. The first verdict waits for a whole case and a step that is `ready`."""
        model, step = self.model, self._checked(features)
        if self._tier is not None and not self._reclassify:
            return
        self._seen += 1
        self._recent = [*self._recent, step][-model.steps :]
        if self._seen >= model.steps and (self._seen - model.steps) % model.stride == 0:
            self._votes.append(model.nearest(make_case(self._recent, model.case)))
            if self._tier is not None and self._reclassify:
                self._votes = self._votes[-self._reclassify :]
                self._tier = majority(self._votes)
        if self._tier is None and ready and self._votes:
            self._tier = majority(self._votes)

    def should_help(self) -> bool:
        return self._stream.uniform() < self.rate

    def pick(self, merits: Sequence[float]) -> int:
        """Which option to give the player: the index of one of the three best."""
        return pick_among_best(merits, self._stream)

    def to_json(self) -> dict[str, Any]:
        """Everything but the model."""
        return {
            "format": SKILL_FORMAT,
            "rates": list(self._rates),
            "reclassify": self._reclassify,
            "seen": self._seen,
            "recent": [list(step) for step in self._recent],
            "votes": list(self._votes),
            "tier": self.tier,
            "stream": self._stream.to_json(),
        }

    @classmethod
    def from_json(
        cls, document: dict[str, Any], model: SkillModel, *, file: Path | None = None
    ) -> Self:
        refuse_other_format(document, SKILL_FORMAT, file, remedy="Start a new game")
        saved = validate(_Saved, document, file=file)
        resumed = cls.__new__(cls)
        resumed.model = model
        resumed._resume(saved, file)
        return resumed

    def save(self, path: Path | str) -> None:
        write_json(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str, model: SkillModel) -> Self:
        return cls.from_json(read_json(Path(path)), model, file=Path(path))

    def _resume(self, saved: _Saved, file: Path | None = None) -> None:
        _check_fit(saved, self.model, file)
        self._rates, self._reclassify = saved.rates, saved.reclassify
        self._seen, self._recent, self._votes = saved.seen, list(saved.recent), list(saved.votes)
        self._tier = None if saved.tier is None else self.model.tiers.index(saved.tier)
        self._stream = Stream.from_json(saved.stream)

    def _checked(self, features: Sequence[float]) -> tuple[float, ...]:
        step, names = _numbers(features), self.model.features
        if len(step) != len(names) or not all(map(math.isfinite, step)):
            raise LevelcastError(
                f"a step is not {len(names)} finite numbers",
                remedy=f"Give a list with one for each of: {', '.join(names)}",
            )
        return step


def _numbers(values: Sequence[float]) -> tuple[float, ...]:
    """Empty unless they are numbers in an order."""
    try:
        return () if isinstance(values, Mapping | Set | str | bytes) else tuple(map(float, values))
    except (TypeError, ValueError, OverflowError):
        return ()


def _check_fit(saved: _Saved, model: SkillModel, file: Path | None) -> None:
    if not isinstance(model, SkillModel):
        raise LevelcastError("is no SkillModel", place="model", remedy="Use `SkillModel.load`")
    tiers = len(model.tiers)
    if len(saved.rates) != tiers:
        problem = f"has {len(saved.rates)} numbers for {tiers} tiers"
        raise LevelcastError(problem, file=file, place="rates", remedy="Give one for each tier")
    widths = [len(model.features)] * min(saved.seen, model.steps)
    fits = {
        "recent": [len(step) for step in saved.recent] == widths,
        "votes": all(vote < tiers for vote in saved.votes),
        "tier": saved.tier in (None, *model.tiers),
    }
    for key in (key for key, fit in fits.items() if not fit):
        remedy = "Load it with the model that it was saved with"
        raise LevelcastError("does not fit the model", file=file, place=key, remedy=remedy)
