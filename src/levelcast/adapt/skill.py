"""Skill models, fitted to past games: ours weighs shortfalls, and Lora's clusters any features."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import SKILL_FORMAT, refuse_other_format
from levelcast.core.seeds import stable_hash

TIERS = ("newbie", "average", "expert")
_BINS = (5, 12)  # of stakes and of shortfalls, at most
_REFIT = "Fit the model again"

CaseKind = Literal["joined", "mean"]
Steps = Sequence[Sequence[float]]


class SkillModel(Model):
    """Either kind of model. `features` names the numbers in a step."""

    format: int = SKILL_FORMAT
    features: Annotated[tuple[str, ...], Field(min_length=1)]
    tiers: Annotated[tuple[str, ...], Field(min_length=2)] = TIERS  # weakest first

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @staticmethod
    def from_json(document: dict[str, Any], *, file: Path | None = None) -> "SkillModel":
        refuse_other_format(document, SKILL_FORMAT, file, remedy=_REFIT)
        if isinstance(document, dict) and "tables" in document:
            return validate(ShortfallModel, document, file=file)
        return validate(ClusterModel, document, file=file)

    def save(self, path: Path | str) -> None:
        write_json(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> "SkillModel":
        return cls.from_json(read_json(Path(path)), file=Path(path))


class ShortfallModel(SkillModel):
    """`tables[stake's bin][shortfall's bin]` holds each tier's log-likelihood of such a move."""

    features: tuple[str, str]
    stake_edges: tuple[float, ...]
    shortfall_edges: tuple[float, ...]
    tables: tuple[tuple[tuple[float, ...], ...], ...]
    decay: Annotated[float, Field(gt=0, le=1)]
    lead: NonNegativeFloat
    wait: PositiveInt

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        edges = self.stake_edges, self.shortfall_edges
        shape = [[len(self.tiers)] * (len(edges[1]) + 1)] * (len(edges[0]) + 1)
        is_named = len(set(self.tiers)) == len(self.tiers)
        if not is_named or [list(map(len, row)) for row in self.tables] != shape:
            raise ValueError(f"tables needs a number for each pair of bins and tier. {_REFIT}")
        if any(list(each) != sorted(each) for each in edges):
            raise ValueError(f"the edges must rise. {_REFIT}")
        return self

    def log_likelihoods(self, stake: float, shortfall: float) -> tuple[float, ...]:
        row = self.tables[bisect_left(self.stake_edges, stake)]
        return row[bisect_left(self.shortfall_edges, shortfall)]


def fit_shortfall_model(
    traces: Iterable[ArrayLike],
    merits: Sequence[float] | np.ndarray,
    *,
    features: Sequence[str] = ("stake", "shortfall"),
    decay: float = 0.99,
    lead: float = 2.0,
    wait: int = 30,
) -> ShortfallModel:
    """Learns how far each third of the players falls short of a strong one, at each stake.

    Args:
        traces: For each unhelped game, an array (moves, 2): the stake and the shortfall.
        merits: For each game, a number that rises with skill, such as its final score.
        features: The names of the two columns.
        decay: The share of the evidence that outlasts a move.
        lead: Over the next tier, in log-likelihood, that brings the first verdict.
        wait: The moves after which it comes without such a lead.
    """
    games, scores = _checked(traces, merits, 2, shortest=1)
    if len(games) < len(TIERS):
        raise LevelcastError(f"only {len(games)} games have a move", remedy="Give more games")
    columns = zip(np.concatenate(games).T, _BINS, strict=True)
    edges = [np.unique(np.quantile(each, np.arange(1, bins) / bins)) for each, bins in columns]
    counts = np.zeros((len(games), len(edges[0]) + 1, len(edges[1]) + 1))
    for count, game in zip(counts, games, strict=True):
        np.add.at(count, tuple(map(np.searchsorted, edges, game.T)), 1)
    # Merits are partly luck, so they make only the first thirds. Then the moves rank the games.
    for _ in range(4):
        members = np.eye(len(TIERS))[thirds(scores)]
        seen = 1 + np.einsum("gsf,gt->sft", counts, members)
        tables = np.log(seen / seen.sum(axis=1, keepdims=True))
        scores = np.tensordot(counts, tables[..., -1] - tables[..., 0]) / counts.sum(axis=(1, 2))
    fitted = {"stake_edges": edges[0], "shortfall_edges": edges[1], "tables": tables}
    options = {"features": features, "decay": decay, "lead": lead, "wait": wait}
    return validate(ShortfallModel, options | {key: it.tolist() for key, it in fitted.items()})


def thirds(values: np.ndarray) -> np.ndarray:
    """For each value, 0 in the lowest third, then 1 and 2."""
    return values.argsort(kind="stable").argsort() * len(TIERS) // len(values)


class CaseShape(SkillModel):
    """A case is `steps` consecutive steps of a game, and a new one starts every `stride` steps."""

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


class ClusterModel(CaseShape):
    """A centroid for each tier, weakest first, among cases scaled as `(case - centre) / scale`."""

    centre: tuple[float, ...]
    scale: tuple[PositiveFloat, ...]
    centroids: tuple[tuple[float, ...], ...]

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if not len(self.centroids) == len(self.tiers) == len(set(self.tiers)):
            raise ValueError(f"each centroid needs a tier with a name of its own. {_REFIT}")
        size = len(self.features) * (self.steps if self.case == "joined" else 1)
        rows = {f"centroids.{index}": row for index, row in enumerate(self.centroids)}
        for name, row in ({"centre": self.centre, "scale": self.scale} | rows).items():
            if len(row) != size:
                raise ValueError(f"{name} has {len(row)} numbers, and a case has {size}. {_REFIT}")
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


def fit_skill_model(
    traces: Iterable[ArrayLike],
    merits: Sequence[float] | np.ndarray,
    *,
    features: Sequence[str],
    steps: int = 10,
    stride: int | None = None,
    case: CaseKind = "joined",
    seed: int = 0,
) -> ClusterModel:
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
    from sklearn.cluster import KMeans  # slow to import, and a game in play never needs it

    stride = steps if stride is None else stride
    keys = {"features": features, "steps": steps, "stride": stride, "case": case}
    shape = validate(CaseShape, keys)
    tables, scores = _checked(traces, merits, len(shape.features), shortest=steps)
    by_game = [shape.cases(table.tolist()) for table in tables]
    cases = np.array([case for cases in by_game for case in cases])
    if (distinct := len(np.unique(cases, axis=0))) < len(TIERS):
        problem = f"{distinct} different cases of {steps} steps cannot make {len(TIERS)} clusters"
        raise LevelcastError(problem, remedy="Give more games, or longer ones")
    games = np.repeat(np.arange(len(by_game)), list(map(len, by_game)))
    centre, scale = cases.mean(axis=0), np.where(np.ptp(cases, axis=0), cases.std(axis=0), 1.0)
    k_means = KMeans(len(TIERS), n_init=10, random_state=stable_hash(seed) % 2**32)
    clusters = k_means.fit((cases - centre) / scale)
    mean_scores = np.bincount(clusters.labels_, scores[games]) / np.bincount(clusters.labels_)
    return ClusterModel(
        **shape.model_dump(),
        centre=centre.tolist(),
        scale=scale.tolist(),
        centroids=clusters.cluster_centers_[np.argsort(mean_scores, kind="stable")].tolist(),
    )


def _checked(
    traces: Iterable[ArrayLike], merits: ArrayLike, width: int, *, shortest: int
) -> tuple[list[np.ndarray], np.ndarray]:
    """The traces that have at least `shortest` steps, and their merits."""
    tables, kept = list(map(_finite, traces)), {}
    if (scores := _finite(merits)) is None or scores.shape != (len(tables),):
        problem = f"the merits are not {len(tables)} finite numbers"
        raise LevelcastError(problem, remedy="Give one for each trace")
    for game, table in enumerate(tables):
        if table is None or (table.size and table.shape[1:] != (width,)):
            problem = f"a step is not {width} finite numbers"
            remedy = "Give a row for each step and a column for each feature"
            raise LevelcastError(problem, place=f"trace {game}", remedy=remedy)
        if table.size >= shortest * width:
            kept[game] = table
    if kept and not np.ptp(scores[list(kept)]):
        problem = "the merits are all the same, so no tier can be called the weakest"
        raise LevelcastError(problem, remedy="Give merits that rise with skill, such as scores")
    return list(kept.values()), scores[list(kept)]


def _finite(numbers: ArrayLike) -> np.ndarray | None:
    try:
        array = np.asarray(numbers, float)
    except (TypeError, ValueError, OverflowError):
        return None
    return array if np.isfinite(array).all() else None
