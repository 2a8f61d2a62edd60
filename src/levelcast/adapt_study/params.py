"""`adapt` in params.yaml."""

from levelcast.adapt_study.match3.params import Match3Params
from levelcast.adapt_study.shooter.params import ShooterParams
from levelcast.adapt_study.tetris.params import TetrisParams
from levelcast.core.documents import Model

ARCADE_GAMES = ("tetris", "shooter")
ARCADE_RECORDS = "data/arcade"  # where a study keeps people's games, in a folder for each of those


class AdaptParams(Model):
    """One for each experiment. None leaves it out."""

    tetris: TetrisParams | None = TetrisParams()
    shooter: ShooterParams | None = ShooterParams()
    match3: Match3Params | None = Match3Params()


EXPERIMENTS = tuple(AdaptParams.model_fields)
