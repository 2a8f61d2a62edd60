"""An entry of `networks` in params.yaml whose method is `fine_tune`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from levelcast.core.counts import MOST_BATCH, Attempts, Epochs, Levels, TrainingBatch
from levelcast.core.documents import Model

_KEYS = {
    "policy_gradient": ("rounds", "levels_per_round", "attempts", "discount", "anchor"),
    "more_moves": ("times", "epochs"),
}


class FineTuneParams(Model):
    """The network has the shape of its `start`."""

    method: Literal["fine_tune"] = "fine_tune"
    start: str
    by: Literal["policy_gradient", "more_moves"] = "policy_gradient"
    rarely_won: Annotated[float, Field(ge=0, le=1)] = 0.1  # the start's pass rate, at most
    survey_attempts: Attempts = 50  # at each training level, to find that rate
    learning_rate: PositiveFloat = 0.001
    batch: TrainingBatch = 512

    rounds: Annotated[int, Field(gt=0, le=100_000)] = 60  # of playing, and then learning from it
    levels_per_round: Levels = 4
    attempts: Annotated[int, Field(ge=2, le=MOST_BATCH)] = 64  # at a level: each other's baseline
    discount: Annotated[float, Field(ge=0, le=1)] = 0.9
    anchor: NonNegativeFloat = 0.02  # the weight of the KL divergence from the start

    times: Annotated[int, Field(gt=0, le=1000)] = 4  # moves_per_level, on rarely won levels
    epochs: Epochs = 3

    @model_validator(mode="after")
    def _refuse_idle_keys(self) -> Self:
        for way, keys in _KEYS.items():
            for key in keys:
                if way != self.by and getattr(self, key) != type(self).model_fields[key].default:
                    raise ValueError(f"{key!r} counts only with `by: {way}`. Remove it")
        return self
