"""`synthetic` in params.yaml."""

from typing import Annotated

from pydantic import Field, PositiveInt

from levelcast.core.documents import Model


class SyntheticParams(Model):
    levels: PositiveInt = 250
    players: PositiveInt = 450
    tracked_share: Annotated[float, Field(gt=0, le=1)] = 0.5  # of players, whose moves are logged
