"""The `adapt` parameters, and the experiments that they ask for."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from levelcast.adapt.records import ARCADE_GAMES, ARCADE_RECORDS, RECLASSIFY
from levelcast.adapt.skill_help import Rate
from levelcast.core.documents import Model

PerTier = Annotated[int, Field(ge=2, le=10_000)]  # an interval needs two


class TetrisParams(Model):
    # `people` needs ten games that were finished without help.
    fit_to: Literal["simulated", "people"] = "simulated"
    fitting_players: PerTier = 60  # in each tier, as are the next two
    players: PerTier = 200
    changing_players: PerTier = 100
    games: Annotated[int, Field(ge=1, le=100)] = 2  # of each player, in each arm
    # The latest cases that vote again, in the baseline that follows a change of player.
    reclassify: Annotated[int, Field(ge=1, le=1000)] = RECLASSIFY


class ShooterParams(Model):
    players: Annotated[int, Field(ge=2, le=10_000)] = 200  # of each tier; an interval needs two
    minutes: Annotated[float, Field(ge=0.5, le=60)] = 10  # of each game
    minutes_around_change: Annotated[float, Field(ge=0.5, le=60)] = 4  # before it, and again after


class Match3Params(Model):
    levels: Annotated[int, Field(ge=2, le=1000)] = 20
    fitting_players: Annotated[int, Field(ge=12, le=100_000)] = 300
    players: Annotated[int, Field(ge=12, le=100_000)] = 450  # held out, in each arm
    most_attempts: Annotated[int, Field(gt=0, le=10_000)] = 30  # at a level, before moving on
    patience: PositiveInt = 4000  # as in `synthetic`
    moves: PositiveInt = 40  # that are watched, at most, before the first verdict
    rates: tuple[Rate, Rate, Rate] = (0.5, 0.15, 0.0)  # of moves eased, weakest tier first
    favour: Annotated[int, Field(ge=0, le=50)] = 30  # per cent of an eased move's new candies


class AdaptParams(Model):
    """One for each experiment. None leaves it out."""

    tetris: TetrisParams | None = TetrisParams()
    shooter: ShooterParams | None = ShooterParams()
    match3: Match3Params | None = Match3Params()


def human_records(experiment: str) -> list[str]:
    """The folder of human records, if there are any."""
    folder = Path(ARCADE_RECORDS, experiment)
    return [folder.as_posix()] if experiment in ARCADE_GAMES and any(folder.glob("[!.]*")) else []
