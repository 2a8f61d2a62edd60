"""`adapt.match3` in params.yaml."""

from typing import Annotated

from pydantic import Field, PositiveInt

from levelcast.adapt.skill.help import Rate
from levelcast.core.documents import Model


class Match3Params(Model):
    levels: Annotated[int, Field(ge=2, le=1000)] = 20
    fitting_players: Annotated[int, Field(ge=12, le=100_000)] = 300
    players: Annotated[int, Field(ge=12, le=100_000)] = 450  # held out, in each arm
    most_attempts: Annotated[int, Field(gt=0, le=10_000)] = 30  # at a level, before moving on
    patience: PositiveInt = 4000  # as in `synthetic`
    moves: PositiveInt = 60  # that are watched before a player is classified
    rates: tuple[Rate, Rate, Rate] = (0.5, 0.15, 0.0)  # of moves eased, weakest tier first
    favour: Annotated[int, Field(ge=0, le=50)] = 30  # per cent of an eased move's new candies
