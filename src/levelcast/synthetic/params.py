"""`synthetic` in params.yaml."""

from typing import Annotated

from pydantic import Field, PositiveInt

from levelcast.core.counts import Levels
from levelcast.core.documents import Model


class SyntheticParams(Model):
    levels: Levels = 250
    players: Annotated[int, Field(gt=0, le=1_000_000)] = 400
    tracked_share: Annotated[float, Field(gt=0, le=1)] = 0.75  # of players, whose moves are logged
    patience: Annotated[int, Field(gt=0, le=10_000_000)] = 4000  # a typical player's, in losses
    skip_after: PositiveInt | None = None  # losses on one level, after which a player moves on
