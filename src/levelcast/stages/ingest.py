"""Raw telemetry to checked tables."""

from levelcast.core.documents import read_json
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.paths import LEFT_OUT
from levelcast.telemetry.ingest import ingest
from levelcast.telemetry.params import TelemetryParams


def run(job: Job) -> None:
    params = job.param("telemetry", TelemetryParams)
    record = job.input("levels") / LEFT_OUT
    left_out = list(read_json(record)) if record.exists() else []
    game, levels, raw = game_of(job), levels_of(job), job.input("raw")
    studio = job.input("studio") if job.param("data.studio", bool | None) else None
    warnings = ingest(game, levels, raw, job.draft, params, left_out=left_out, recordings=studio)
    for warning in warnings:
        print(f"Warning: {warning}")
