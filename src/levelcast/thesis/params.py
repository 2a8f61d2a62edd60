"""`thesis` in params.yaml."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    Field,
    PositiveFloat,
    field_validator,
)

from levelcast.core.counts import Attempts, Epochs, TrainingBatch
from levelcast.core.documents import Model, Name, Share
from levelcast.telemetry.params import MovesPerLevel
from levelcast.training.params import NetworkParams

T = TypeVar("T")

Role = Literal["mcts", "all", "best"]
"""The thesis's three agents: a search, and networks that imitate all and the best players."""

Choices = Annotated[
    list[T], Field(min_length=1), AfterValidator(lambda values: sorted(set(values)))
]

_ARCHITECTURES: dict[str, Any] = {
    "relu_dense": {"architecture": "eisen", "activation": "relu", "head": "dense"},
    "relu_pooling": {"architecture": "eisen", "activation": "relu"},
    "elu_pooling": {"architecture": "eisen"},
    "residual": {"architecture": "eisen", "residual_blocks": 20},
    "edge": {"architecture": "edge"},
    "fast": {"architecture": "fast"},
}


class SearchParams(Model):
    """Every architecture at every point of a grid, on the same moves for the same epochs."""

    agent: str | None = None  # whose moves are learnt, if not the players'
    moves_per_level: MovesPerLevel = MovesPerLevel(train=20, validation=5, test=5)
    epochs: Epochs = 2
    seeds: Annotated[int, Field(gt=0, le=100)] = 1
    learning_rate: Choices[PositiveFloat] = Field(default=[0.0005, 0.004])
    batch: Choices[TrainingBatch] = Field(default=[64])
    dropout: Choices[Share] = Field(default=[0.5])  # the share dropped, for a dense head only


class QuartileParams(Model):
    """One architecture with its own settings, on all players' moves and on the best quarter's."""

    architecture: str = "fast"
    moves_per_level: MovesPerLevel = MovesPerLevel(train=300, validation=50, test=50)
    epochs: Epochs = 4
    seeds: Annotated[int, Field(gt=0, le=100)] = 3


class ThesisParams(Model):
    architectures: dict[Name, NetworkParams] = Field(default=_ARCHITECTURES, validate_default=True)
    search: SearchParams | None = SearchParams()
    quartile: QuartileParams | None = QuartileParams()
    agents: dict[Role, str] = Field(default={"mcts": "mcts", "all": "cnn", "best": "cnn_best"})
    attempts: Choices[Attempts] = Field(default=[100, 1000])
    cutoff: Share = 0.01  # an agent's rate below this falls into the mean part

    @field_validator("architectures", "agents", mode="before")
    @classmethod
    def _drop_nulls(cls, entries: Any) -> Any:
        if isinstance(entries, dict):
            return {name: entry for name, entry in entries.items() if entry is not None}
        return entries or {}
