"""An entry of `networks` in params.yaml whose method is `imitation`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from levelcast.core.counts import Epochs, TrainingBatch
from levelcast.networks.params import ArchitectureParams

_EISEN_DEFAULTS = {
    "learning_rate": 0.0005,
    "learning_rate_decay": 1.0,
    "weight_decay": 0.0,
    "batch": 1024,
}


class NetworkParams(ArchitectureParams):
    method: Literal["imitation"] = "imitation"
    players: Literal["all", "best"] = "all"
    learning_rate: PositiveFloat = 0.004
    learning_rate_decay: Annotated[float, Field(gt=0, le=1)] = 0.75  # a factor after each epoch
    weight_decay: NonNegativeFloat = 0.1
    batch: TrainingBatch = 512
    max_epochs: Epochs = 10
    max_minutes: PositiveFloat | None = None
    patience: PositiveInt = 3  # epochs without a lower validation loss before training stops
    buffer_mb: PositiveFloat = 512  # more examples than this are streamed from disk

    @model_validator(mode="before")
    @classmethod
    def _suit_the_architecture(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and data.get("architecture") == "eisen":
            return {**_EISEN_DEFAULTS, **data}
        return data
