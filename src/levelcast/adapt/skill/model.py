"""What each tier's play looks like."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.files import write_json
from levelcast.core.formats import SKILL_FORMAT, refuse_other_format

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
