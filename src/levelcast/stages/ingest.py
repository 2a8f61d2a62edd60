"""Raw telemetry to checked tables."""

from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.telemetry.ingest import ingest
from levelcast.telemetry.params import TelemetryParams


def run(job: Job) -> None:
    params = job.param("telemetry", TelemetryParams)
    for warning in ingest(game_of(job), levels_of(job), job.input("raw"), job.draft, params):
        print(f"Warning: {warning}")
