"""Tries the evaluation on an agent that never wins, so that it fails before the long work."""

import pandas as pd

from levelcast.calibration.evaluation import evaluate
from levelcast.calibration.params import CalibrationParams
from levelcast.games.capabilities import LevelFeatures
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.tables import read_table


def run(job: Job) -> None:
    rates, splits = read_table(job.input("tables") / "rates.parquet"), splits_of(job)
    params = CalibrationParams(baseline_features=job.param("forecast.baseline_features", tuple))
    losses = pd.DataFrame({"level": rates["level"], "attempt": 0, "won": False, "moves": 0})
    simulations = {params.default: dict.fromkeys(splits, losses)}
    evaluate(rates, splits, simulations, params, features_of(job, params))
    job.draft.touch()


def features_of(job: Job, params: CalibrationParams) -> dict[str, dict[str, float]]:
    """Each level's features, if a baseline needs any."""
    if not params.baseline_features or not isinstance(game := game_of(job), LevelFeatures):
        return {}
    return {name: game.level_features(level) for name, level in levels_of(job).items()}
