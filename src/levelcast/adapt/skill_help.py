"""Skill-based help: the verdict on a player, and the decisions in their game."""

import math
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from levelcast.adapt.skill import ClusterModel, ShortfallModel, SkillModel
from levelcast.adapt.stream import Stream, StreamState
from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import SKILL_FORMAT, refuse_other_format

RATES = (0.5, 0.3, 0.1)  # how often each tier is helped, weakest first
BEST = 3  # the options that help picks among: always giving the very best is plain to see

Rate = Annotated[float, Field(ge=0, le=1)]


class _Saved(Model):
    format: int = SKILL_FORMAT
    rates: tuple[Rate, ...]
    reclassify: Annotated[int, Field(gt=0, strict=True)] | None  # or True would pass for 1
    seen: NonNegativeInt
    recent: tuple[tuple[float, ...], ...] = ()
    votes: tuple[NonNegativeInt, ...] = ()
    evidence: tuple[float, ...] = ()
    tier: str | None
    stream: StreamState


class SkillHelp:
    """Follows one game: who is playing, when to help them, and with what.

    Args:
        model: Names the player's tier.
        seed: Of the decisions, which any language can reproduce.
        rates: How often each tier is helped, weakest first.
        reclassify: With Lora's clusters, how many recent cases vote again after each new one. By
            default, their first verdict stands. One from shortfalls is always kept current.
    """

    _recent: list[tuple[float, ...]]
    _votes: list[int]
    _evidence: list[float]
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
        start: dict[str, Any] = {"rates": rates, "reclassify": reclassify, "seen": 0, "tier": None}
        start["stream"] = str(Stream(seed).state)
        start["evidence"] = [0.0] * len(model.tiers) if isinstance(model, ShortfallModel) else []
        self._resume(model, validate(_Saved, start))

    @property
    def tier(self) -> str | None:
        """None until the player is classified."""
        return None if self._tier is None else self.model.tiers[self._tier]

    @property
    def rate(self) -> float:
        return 0.0 if self._tier is None else self._rates[self._tier]

    def observe(self, features: Sequence[float], *, ready: bool = True) -> None:
        """Take in one step. The first verdict waits for enough of them, and one that is `ready`."""
        model, step = self.model, _numbers(features)
        if len(step) != len(model.features) or not all(map(math.isfinite, step)):
            raise LevelcastError(
                f"a step is not {len(model.features)} finite numbers",
                remedy=f"Give a list with one for each of: {', '.join(model.features)}",
            )
        if isinstance(model, ShortfallModel):
            self._weigh(model, step, ready)
        elif isinstance(model, ClusterModel):
            self._vote(model, step, ready)

    def _weigh(self, model: ShortfallModel, step: tuple[float, ...], ready: bool) -> None:
        self._seen += 1
        pairs = zip(self._evidence, model.log_likelihoods(*step), strict=True)
        self._evidence = [old * model.decay + new for old, new in pairs]
        second, first = sorted(self._evidence)[-2:]
        clear = first - second >= model.lead or self._seen >= model.wait
        if self._tier is not None or (ready and clear):
            self._tier = self._evidence.index(first)

    def _vote(self, model: ClusterModel, step: tuple[float, ...], ready: bool) -> None:
        if self._tier is not None and not self._reclassify:
            return
        self._seen += 1
        self._recent = [*self._recent, step][-model.steps :]
        if self._seen >= model.steps and (self._seen - model.steps) % model.stride == 0:
            self._votes.append(model.nearest(model.case_of(self._recent)))
            if self._tier is not None and self._reclassify:
                self._votes = self._votes[-self._reclassify :]
                self._tier = majority(self._votes)
        if self._tier is None and ready and self._votes:
            self._tier = majority(self._votes)

    def should_help(self) -> bool:
        return self._stream.uniform() < self.rate

    def pick(self, merits: Sequence[float]) -> int:
        """The index of one of the three options of highest merit. Ties are broken at random."""
        values, stream = _numbers(merits), self._stream
        if not values or any(map(math.isnan, values)):
            remedy = "Give a list with a merit for each"
            raise LevelcastError("cannot rank the options", remedy=remedy)
        ranking = sorted((-merit, stream.uniform(), option) for option, merit in enumerate(values))
        return ranking[stream.below(min(BEST, len(ranking)))][-1]

    def to_json(self) -> dict[str, Any]:
        """Everything but the model."""
        votes = {"recent": [list(step) for step in self._recent], "votes": list(self._votes)}
        weighs = isinstance(self.model, ShortfallModel)
        return {
            "format": SKILL_FORMAT,
            "rates": list(self._rates),
            "reclassify": self._reclassify,
            "seen": self._seen,
            **({"evidence": list(self._evidence)} if weighs else votes),
            "tier": self.tier,
            "stream": str(self._stream.state),
        }

    @classmethod
    def from_json(
        cls, document: dict[str, Any], model: SkillModel, *, file: Path | None = None
    ) -> Self:
        refuse_other_format(document, SKILL_FORMAT, file, remedy="Start a new game")
        resumed = cls.__new__(cls)
        resumed._resume(model, validate(_Saved, document, file=file), file)
        return resumed

    def save(self, path: Path | str) -> None:
        write_json(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str, model: SkillModel) -> Self:
        return cls.from_json(read_json(Path(path)), model, file=Path(path))

    def _resume(self, model: SkillModel, saved: _Saved, file: Path | None = None) -> None:
        _check_fit(saved, model, file)
        self.model, self._rates, self._reclassify = model, saved.rates, saved.reclassify
        self._seen, self._recent, self._votes = saved.seen, list(saved.recent), list(saved.votes)
        self._tier = None if saved.tier is None else model.tiers.index(saved.tier)
        self._evidence = list(saved.evidence)
        self._stream = Stream(int(saved.stream))


def majority(votes: Sequence[int]) -> int:
    """The commonest vote; of several, the one cast last."""
    return max(dict.fromkeys(reversed(votes)), key=votes.count)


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
    kept = model.steps if isinstance(model, ClusterModel) else 0
    widths = [len(model.features)] * min(saved.seen, kept)
    fits = {
        "recent": [len(step) for step in saved.recent] == widths,
        "votes": all(vote < tiers for vote in saved.votes),
        "evidence": len(saved.evidence) == (0 if kept else tiers),
        "tier": saved.tier in (None, *model.tiers),
    }
    for key in (key for key, fit in fits.items() if not fit):
        remedy = "Load it with the model that it was saved with"
        raise LevelcastError("does not fit the model", file=file, place=key, remedy=remedy)
