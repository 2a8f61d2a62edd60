"""`synthetic` in params.yaml."""

from typing import Annotated

from pydantic import Field, PositiveInt

from levelcast.core.documents import Model


class SyntheticParams(Model):
    levels: PositiveInt = 250
    players: PositiveInt = 400
    tracked_share: Annotated[float, Field(gt=0, le=1)] = 0.75  # of players, whose moves are logged
    patience: PositiveInt = 4000  # the losses that a typical player bears before quitting
    skip_after: PositiveInt | None = None  # losses on one level, after which a player moves on
