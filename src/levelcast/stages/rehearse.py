"""Tries the simplest forecasts, so that a study that cannot be scored fails before long work."""

from levelcast.calibration.evaluation import simple_baselines
from levelcast.calibration.outcomes import Outcomes
from levelcast.calibration.params import CalibrationParams
from levelcast.calibration.predictors import LevelFacts
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.tables import read_table


def run(job: Job) -> None:
    rates, facts = read_table(job.input("tables") / "rates.parquet"), facts_of(job)
    params = CalibrationParams(baseline_features=job.param("forecast.baseline_features", tuple))
    fewest_players = job.param("forecast.fewest_players", int)
    simple_baselines(Outcomes(rates, splits_of(job), list(facts), fewest_players), facts, params)
    job.draft.touch()


def facts_of(job: Job) -> dict[str, LevelFacts]:
    """Today's levels in the order of play, then the old versions, each at its level's position."""
    game, levels, catalogue = game_of(job), levels_of(job), catalogue_of(job)
    positions: dict[str | None, int] = {}
    reached = 0
    for level, versions in catalogue.levels.items():
        positions |= {version.id: reached + 1 for version in versions}
        reached += level in levels
    return {
        name: LevelFacts.of(game, levels[name], positions[name])
        for name in [*catalogue.current, *catalogue.old]
    }
