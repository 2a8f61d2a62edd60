"""`adapt.shooter` in params.yaml."""

from typing import Annotated

from pydantic import Field

from levelcast.core.documents import Model


class ShooterParams(Model):
    players: Annotated[int, Field(ge=2, le=10_000)] = 100  # of each tier; an interval needs two
    minutes: Annotated[float, Field(ge=0.5, le=60)] = 10  # at which a game is stopped
    minutes_around_change: Annotated[float, Field(ge=0.5, le=60)] = 4  # before it, and again after
