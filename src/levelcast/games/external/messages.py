"""The shapes of an engine's answers, as docs/protocol.md gives them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from levelcast.core.documents import Model

PROTOCOL = 1
MOST_MOVES = 10_000
LONGEST_SIDE = 64

Ability = Literal["check", "copy", "extra_moves", "goals_left", "move_cells", "move_limit"]
Status = Literal["playing", "won", "out_of_moves", "no_legal_move", "low_score", "hazard"]

# Such a name survives as a column of a table, whose headers are read in any letter case.
_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
_Suffix = Annotated[str, StringConstraints(pattern=r"^\.[A-Za-z0-9_-]+$", to_lower=True)]
_Size = Annotated[int, Field(ge=2, le=256)]
_Side = Annotated[int, Field(ge=1, le=LONGEST_SIDE)]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Bytes = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(fail_fast=True)]
_Counts = Annotated[list[_Count], Field(fail_fast=True)]


class LayerSpec(Model):
    name: _Name
    size: _Size
    interchangeable: bool = False


class CounterSpec(Model):
    name: _Name
    is_goal: bool = False


class FeatureSpec(Model):
    name: _Name
    size: _Size
    appeal: float = 0.0


class Hello(Model):
    protocol: int
    rules_version: _Count
    level_suffixes: Annotated[tuple[_Suffix, ...], Field(min_length=1)]
    binary_levels: bool = False
    layers: Annotated[tuple[LayerSpec, ...], Field(min_length=1, max_length=64)]
    counters: Annotated[tuple[CounterSpec, ...], Field(max_length=64)] = ()
    capabilities: frozenset[Ability] = frozenset()
    move_features: Annotated[tuple[FeatureSpec, ...], Field(max_length=64)] = ()
    level_features: Annotated[tuple[_Name, ...], Field(max_length=64)] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        groups = (self.layers, self.counters, self.move_features)
        for names in (*([spec.name for spec in group] for group in groups), self.level_features):
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f"the name {name!r} appears twice")
        return self


class _Answer(BaseModel):
    """Unknown keys are ignored, since serialisers such as Unity's write every field of a class."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)


class LevelFacts(_Answer):
    move_limit: Annotated[int, Field(ge=1, le=MOST_MOVES)]
    rows: _Side
    columns: _Side
    content: str = ""
    errors: Annotated[list[str], Field(fail_fast=True)] = []
    warnings: Annotated[list[str], Field(fail_fast=True)] = []
    features: Annotated[list[float], Field(fail_fast=True)] = []


class State(_Answer):
    """All that can be seen of one attempt."""

    status: Status
    legal: _Counts
    board: _Bytes
    counters: _Counts = Field(default_factory=list)
    score: Annotated[int, Field(ge=0, lt=2**63)] = 0
    shuffles: _Count = 0
    goals_left: Annotated[float, Field(ge=0, le=1)] | None = None
    cells: _Bytes = Field(default_factory=list)
    features: _Bytes = Field(default_factory=list)


class States(_Answer):
    states: Annotated[list[State], Field(fail_fast=True)]
