"""The level of Deng's comparison."""

from levelcast.core.errors import LevelcastError
from levelcast.dqn_study.params import SettingParams
from levelcast.games.capabilities import ScoreAttack, require
from levelcast.games.interface import Game, Level
from levelcast.stages.jobs.job import Job


def setting_of(job: Job, game: Game) -> Level:
    setting = job.param("dqn.setting", SettingParams)
    try:
        return require(game, ScoreAttack, "the dqn target").score_attack(**setting.model_dump())
    except LevelcastError as error:
        place = f"dqn.setting.{error.place}" if error.place else "dqn.setting"
        raise LevelcastError(
            error.problem, file="params.yaml", place=place, remedy=error.remedy
        ) from None
