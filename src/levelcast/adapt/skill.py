"""Skill-based help: tiers of skill found in past games, and the decisions in one game."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from levelcast.adapt.stream import Stream, StreamState
from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import SKILL_FORMAT, refuse_other_format
from levelcast.core.seeds import stable_hash

TIERS = ("newbie", "average", "expert")
RATES = (0.5, 0.3, 0.1)  # how often each of those is helped
BEST = 3  # the options that help picks among: always giving the very best is plain to see

CaseKind = Literal["joined", "mean"]
Steps = Sequence[Sequence[float]]
Rate = Annotated[float, Field(ge=0, le=1)]


class CaseShape(Model):
    """A case is `steps` consecutive steps of a game, and a new one starts every `stride` steps."""

    format: int = SKILL_FORMAT
    features: Annotated[tuple[str, ...], Field(min_length=1)]
    steps: PositiveInt
    stride: PositiveInt
    case: CaseKind

    def cases(self, trace: Steps) -> list[list[float]]:
        starts = range(0, len(trace) - self.steps + 1, self.stride)
        return [self.case_of(trace[start : start + self.steps]) for start in starts]

    def case_of(self, steps: Steps) -> list[float]:
        if self.case == "joined":
            return [value for step in steps for value in step]
        return [sum(values) / len(steps) for values in zip(*steps, strict=True)]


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
    """Finds three tiers of skill in past games, by k-means over their cases.

    Args:
        traces: For each game, an array (steps, features).
        merits: For each game, a number that rises with skill, such as its final score. They only
            name the clusters.
        features: The names of a trace's columns.
        steps: In a case.
        stride: From the start of one case to the next. By default, cases do not overlap.
        case: Whether a case sets its steps side by side, or averages them.
        seed: Of k-means.
    """
    traces = list(traces)
    if (scores := _finite(merits)) is None or scores.shape != (len(traces),):
        problem = f"the merits are not {len(traces)} finite numbers"
        raise LevelcastError(problem, remedy="Give one for each trace")
    stride = steps if stride is None else stride
    keys = {"features": features, "steps": steps, "stride": stride, "case": case}
    shape = validate(CaseShape, keys)
    cases, games = _all_cases(traces, shape, len(TIERS))
    if not np.ptp(scores[games]):
        problem = "the merits are all the same, so no cluster can be called the weakest"
        raise LevelcastError(problem, remedy="Give merits that rise with skill, such as scores")
    centre, scale = cases.mean(axis=0), np.where(np.ptp(cases, axis=0), cases.std(axis=0), 1.0)
    clusters = _k_means((cases - centre) / scale, len(TIERS), seed)
    mean_scores = np.bincount(clusters.labels_, scores[games]) / np.bincount(clusters.labels_)
    return SkillModel(
        **shape.model_dump(),
        centre=centre.tolist(),
        scale=scale.tolist(),
        tiers=TIERS,
        centroids=clusters.cluster_centers_[np.argsort(mean_scores, kind="stable")].tolist(),
    )


def elbow_curve(model: SkillModel, traces: Sequence[ArrayLike], seed: int) -> dict[int, float]:
    """For two to six clusters, the mean squared error of the cases as the model scales them."""
    scaled = (_all_cases(traces, model, 6)[0] - model.centre) / model.scale
    return {k: float(_k_means(scaled, k, seed).inertia_ / scaled.size) for k in range(2, 7)}


def _all_cases(
    traces: Sequence[ArrayLike], shape: CaseShape, clusters: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cases, as (cases, numbers in a case), and the game that each comes from."""
    width, by_game = len(shape.features), []
    for game, table in enumerate(map(_finite, traces)):
        if table is None or (table.size and table.shape[1:] != (width,)):
            raise LevelcastError(
                f"a step is not {width} finite numbers",
                place=f"trace {game}",
                remedy="Give a row for each step and a column for each feature",
            )
        by_game.append(shape.cases(table.reshape(-1, width).tolist()))
    cases = np.array([case for cases in by_game for case in cases])
    if (distinct := len(np.unique(cases, axis=0))) < clusters:
        raise LevelcastError(
            f"{distinct} different cases of {shape.steps} steps cannot make {clusters} clusters",
            remedy="Give more games, or longer ones",
        )
    return cases, np.repeat(np.arange(len(by_game)), list(map(len, by_game)))


def _finite(numbers: ArrayLike) -> np.ndarray | None:
    try:
        array = np.asarray(numbers, float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if np.isfinite(array).all() else None


def _k_means(cases: np.ndarray, count: int, seed: int) -> Any:
    from sklearn.cluster import KMeans  # slow to import, and a game in play never needs it

    return KMeans(count, n_init=10, random_state=stable_hash(seed) % 2**32).fit(cases)


class _Saved(Model):
    format: int = SKILL_FORMAT
    rates: tuple[Rate, ...]
    reclassify: Annotated[int, Field(gt=0, strict=True)] | None  # or True would pass for 1
    seen: NonNegativeInt
    recent: tuple[tuple[float, ...], ...]
    votes: tuple[NonNegativeInt, ...]
    tier: str | None
    stream: StreamState


class SkillHelp:
    """Follows one game: who is playing, when to help them, and with what.

    Args:
        model: Names the player's tier.
        seed: Of the decisions, which any language can reproduce.
        rates: How often each tier is helped, weakest first.
        reclassify: How many recent cases vote again after each new one. By default, the first
            verdict stands.
    """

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
        start: dict[str, Any] = {
            "rates": rates,
            "reclassify": reclassify,
            "stream": str(Stream(seed).state),
        }
        start |= {"seen": 0, "recent": (), "votes": (), "tier": None}
        self._resume(model, validate(_Saved, start))

    @property
    def tier(self) -> str | None:
        """None until the player is classified."""
        return None if self._tier is None else self.model.tiers[self._tier]

    @property
    def rate(self) -> float:
        return 0.0 if self._tier is None else self._rates[self._tier]

    def observe(self, features: Sequence[float], *, ready: bool = True) -> None:
        """Take in one step. The first verdict waits for a whole case and a step that is `ready`."""
        model, step = self.model, _numbers(features)
        if len(step) != len(model.features) or not all(map(math.isfinite, step)):
            raise LevelcastError(
                f"a step is not {len(model.features)} finite numbers",
                remedy=f"Give a list with one for each of: {', '.join(model.features)}",
            )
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
        return {
            "format": SKILL_FORMAT,
            "rates": list(self._rates),
            "reclassify": self._reclassify,
            "seen": self._seen,
            "recent": [list(step) for step in self._recent],
            "votes": list(self._votes),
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
    widths = [len(model.features)] * min(saved.seen, model.steps)
    fits = {
        "recent": [len(step) for step in saved.recent] == widths,
        "votes": all(vote < tiers for vote in saved.votes),
        "tier": saved.tier in (None, *model.tiers),
    }
    for key in (key for key, fit in fits.items() if not fit):
        remedy = "Load it with the model that it was saved with"
        raise LevelcastError("does not fit the model", file=file, place=key, remedy=remedy)
