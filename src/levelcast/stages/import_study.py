"""A data set in a game's own form, rewritten as levels, attempts and moves."""

from levelcast.games.capabilities import Importer, require
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of


def run(job: Job) -> None:
    importer = require(game_of(job), Importer, "data.source: import")
    importer.import_study(job.input("source"), job.draft)
