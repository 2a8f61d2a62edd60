"""Skill-based help: tiers of skill found in past games, and the decisions in one game."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from levelcast.adapt.stream import Stream, StreamState
from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import SKILL_FORMAT, refuse_other_format
from levelcast.core.seeds import stable_hash

# What each tier's play looks like.


TIERS = ("newbie", "average", "expert")

CaseKind = Literal["joined", "mean"]
Steps = Sequence[Sequence[float]]


def make_case(steps: Steps, kind: CaseKind) -> list[float]:
    if kind == "joined":
        return [value for step in steps for value in step]
    return [sum(values) / len(steps) for values in zip(*steps, strict=True)]


def cases_of(trace: Steps, *, steps: int, stride: int, kind: CaseKind) -> list[list[float]]:
    starts = range(0, len(trace) - steps + 1, stride)
    return [make_case(trace[start : start + steps], kind) for start in starts]


class CaseShape(Model):
    """A case is `steps` consecutive steps of a game, and a new one starts every `stride` steps."""

    format: int = SKILL_FORMAT
    features: Annotated[tuple[str, ...], Field(min_length=1)]
    steps: PositiveInt
    stride: PositiveInt
    case: CaseKind

    def cases(self, trace: Steps) -> list[list[float]]:
        return cases_of(trace, steps=self.steps, stride=self.stride, kind=self.case)


class SkillModel(CaseShape):
    """A centroid for each tier, weakest first, among cases scaled as `(case - centre) / scale`."""

    centre: tuple[float, ...]
    scale: tuple[PositiveFloat, ...]
    tiers: Annotated[tuple[str, ...], Field(min_length=2)]
    centroids: tuple[tuple[float, ...], ...]

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        again = "Fit the model again"
        if not len(self.centroids) == len(self.tiers) == len(set(self.tiers)):
            raise ValueError(f"each centroid needs a tier with a name of its own. {again}")
        size = len(self.features) * (self.steps if self.case == "joined" else 1)
        rows = {f"centroids.{index}": row for index, row in enumerate(self.centroids)}
        for name, row in ({"centre": self.centre, "scale": self.scale} | rows).items():
            if len(row) != size:
                raise ValueError(f"{name} has {len(row)} numbers, and a case has {size}. {again}")
        return self

    def nearest(self, case: Sequence[float]) -> int:
        """The index of the case's tier; the weaker of two that are equally near."""
        scaling = zip(case, self.centre, self.scale, strict=True)
        scaled = [(value - centre) / scale for value, centre, scale in scaling]
        distances = [
            sum((a - b) * (a - b) for a, b in zip(scaled, centroid, strict=True))
            for centroid in self.centroids
        ]
        return distances.index(min(distances))

    def votes(self, trace: Steps) -> list[int]:
        """The index of the tier of each case in a game."""
        return [self.nearest(case) for case in self.cases(trace)]

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def from_json(cls, document: dict[str, Any], *, file: Path | None = None) -> Self:
        refuse_other_format(document, SKILL_FORMAT, file, remedy="Fit the model again")
        return validate(cls, document, file=file)

    def save(self, path: Path | str) -> None:
        write_json(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.from_json(read_json(Path(path)), file=Path(path))


# Finding the tiers in past games, by k-means over their cases.


ELBOW_COUNTS = range(2, 7)
_RESTARTS = 10


class _CaseBase(NamedTuple):
    scaled: np.ndarray  # (cases, numbers in a case)
    games: np.ndarray  # the game that each case comes from
    centre: np.ndarray
    scale: np.ndarray


def fit_skill_model(
    traces: Iterable[ArrayLike],
    merits: Sequence[float] | np.ndarray,
    *,
    features: Sequence[str],
    steps: int = 10,
    stride: int | None = None,
    case: CaseKind = "joined",
    seed: int = 0,
) -> SkillModel:
    """Each game has a trace (steps, features) and a merit, such as its final score.

    Merits only name the clusters. Without a `stride`, cases follow each other and do not overlap.
    """
    traces = list(traces)
    if (scores := _finite(merits)) is None or scores.shape != (len(traces),):
        problem = f"the merits are not {len(traces)} finite numbers"
        raise LevelcastError(problem, remedy="Give one for each trace")
    shape = _shape(features, steps, stride, case)
    base = _case_base(traces, shape, len(TIERS))
    clusters = _cluster(base.scaled, len(TIERS), seed)
    if not np.ptp(scores[base.games]):
        problem = "the merits are all the same, so no cluster can be called the weakest"
        raise LevelcastError(problem, remedy="Give merits that rise with skill, such as scores")
    merit = np.bincount(clusters.labels_, scores[base.games])
    weakest_first = np.argsort(merit / np.bincount(clusters.labels_), kind="stable")
    return SkillModel(
        **shape.model_dump(),
        centre=base.centre.tolist(),
        scale=base.scale.tolist(),
        tiers=TIERS,
        centroids=clusters.cluster_centers_[weakest_first].tolist(),
    )


def elbow_curve(
    traces: Sequence[ArrayLike],
    *,
    features: Sequence[str],
    steps: int = 10,
    stride: int | None = None,
    case: CaseKind = "joined",
    seed: int = 0,
) -> dict[int, float]:
    """For two to six clusters, the mean squared error of a scaled case's numbers."""
    scaled = _case_base(traces, _shape(features, steps, stride, case), ELBOW_COUNTS[-1]).scaled
    return {k: float(_cluster(scaled, k, seed).inertia_ / scaled.size) for k in ELBOW_COUNTS}


def _shape(features: Sequence[str], steps: int, stride: int | None, case: CaseKind) -> CaseShape:
    keys = {"features": features, "steps": steps, "case": case}
    return validate(CaseShape, keys | {"stride": steps if stride is None else stride})


def _case_base(traces: Sequence[ArrayLike], shape: CaseShape, clusters: int) -> _CaseBase:
    width = len(shape.features)
    by_game = [shape.cases(_checked(trace, game, width)) for game, trace in enumerate(traces)]
    cases = np.array([case for cases in by_game for case in cases])
    if (distinct := len(np.unique(cases, axis=0))) < clusters:
        raise LevelcastError(
            f"{distinct} different cases of {shape.steps} steps cannot make {clusters} clusters",
            remedy="Give more games, or longer ones",
        )
    games = np.repeat(np.arange(len(by_game)), [len(cases) for cases in by_game])
    centre, scale = cases.mean(axis=0), np.where(np.ptp(cases, axis=0), cases.std(axis=0), 1.0)
    return _CaseBase((cases - centre) / scale, games, centre, scale)


def _checked(trace: ArrayLike, game: int, width: int) -> list[list[float]]:
    table = _finite(trace)
    if table is None or (table.size and table.shape[1:] != (width,)):
        raise LevelcastError(
            f"a step is not {width} finite numbers",
            place=f"trace {game}",
            remedy="Give a row for each step and a column for each feature",
        )
    return table.reshape(-1, width).tolist()


def _finite(numbers: ArrayLike) -> np.ndarray | None:
    try:
        array = np.asarray(numbers, float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if np.isfinite(array).all() else None


def _cluster(cases: np.ndarray, count: int, seed: int) -> Any:
    from sklearn.cluster import KMeans  # slow to import, and a game in play never needs it

    return KMeans(count, n_init=_RESTARTS, random_state=stable_hash(seed) % 2**32).fit(cases)


# The decisions in one game: who is playing, when to help, and with what.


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
