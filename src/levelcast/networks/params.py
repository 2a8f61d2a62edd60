"""The shape of a network."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from levelcast.core.documents import Model

LANES = 32  # play adds this many numbers at a time

Width = Annotated[int, Field(gt=0, multiple_of=LANES)]


class ArchitectureParams(Model):
    architecture: Literal["fast", "eisen"] = "fast"
    width: Width = 32
    hidden: Width = 32
    reach: Annotated[int, Field(ge=0, le=12)] | None = 2  # 2 is a 6×5 window; null is no window

    @model_validator(mode="after")
    def _keep_eisen_exact(self) -> Self:
        for key in ("width", "hidden", "reach") if self.architecture == "eisen" else ():
            if getattr(self, key) != ArchitectureParams.model_fields[key].default:
                raise ValueError(f"{key!r} shapes only the fast architecture. Remove it")
        return self
