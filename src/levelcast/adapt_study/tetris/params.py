"""`adapt.tetris` in params.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from levelcast.core.documents import Model

PerTier = Annotated[int, Field(ge=2, le=10_000)]  # an interval needs two


class TetrisParams(Model):
    fit_to: Literal["simulated", "people"] = "simulated"
    fitting_players: PerTier = 40  # in each tier, as are the next two
    players: PerTier = 200
    changing_players: PerTier = 100
    games: Annotated[int, Field(ge=1, le=100)] = 4  # of each player, in each arm
    reclassify: Annotated[int, Field(ge=1, le=1000)] = 3  # the recent cases that vote again
