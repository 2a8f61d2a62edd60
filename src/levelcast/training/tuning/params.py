"""An entry of `networks` in params.yaml whose method is `fine_tune`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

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
    survey_attempts: PositiveInt = 50  # at each training level, to find that rate
    learning_rate: PositiveFloat = 0.001
    batch: PositiveInt = 512

    rounds: PositiveInt = 60  # of playing, and then learning from that play
    levels_per_round: PositiveInt = 4
    attempts: Annotated[int, Field(ge=2)] = 64  # at a level in a round: each other's baseline
    discount: Annotated[float, Field(ge=0, le=1)] = 0.9
    anchor: NonNegativeFloat = 0.02  # the weight of the KL divergence from the start

    times: PositiveInt = 4  # splits.moves_per_level, on the rarely won levels
    epochs: PositiveInt = 3

    @model_validator(mode="after")
    def _refuse_idle_keys(self) -> Self:
        for way, keys in _KEYS.items():
            for key in keys:
                if way != self.by and getattr(self, key) != type(self).model_fields[key].default:
                    raise ValueError(f"{key!r} counts only with `by: {way}`. Remove it")
        return self
