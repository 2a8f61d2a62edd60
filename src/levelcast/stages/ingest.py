"""Raw telemetry to checked tables, and the report on its quality."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from levelcast.core.documents import read_json
from levelcast.games.registry import study_files
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.import_study import imported
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, has_synthetic_players, levels_of
from levelcast.stages.memory import Memory, memory_of, played_files
from levelcast.stages.paths import LEFT_OUT
from levelcast.telemetry.ingest import Study, ingest, warnings_in
from levelcast.telemetry.layout import INFERRED, TableLayout
from levelcast.telemetry.params import TelemetryParams
from levelcast.telemetry.quality.page import write_report
from levelcast.telemetry.quality.params import QualityParams
from levelcast.telemetry.quality.report import PAGE, REPORT, FaultyDataError, warnings_of


def run(job: Job) -> None:
    # A job that fails leaves no output, so its report goes beside its log.
    logs = job.input("levels").parent.parent / "logs"
    for stale in (REPORT, PAGE):
        (logs / stale).unlink(missing_ok=True)
    try:
        _warn(_ingest(job))
    except FaultyDataError as error:
        write_report(error.report, logs)
        _warn(warnings_of(error.report["findings"]))
        print(f"The whole report is in {logs / PAGE}", flush=True)
        raise


def _ingest(job: Job) -> list[str]:
    record, source = job.input("levels") / LEFT_OUT, job.param("data.source", str)
    study = Study(
        game_of(job),
        levels_of(job),
        job.param("telemetry", TelemetryParams),
        layout=job.param("tables", TableLayout) if source == "files" else INFERRED,
        quality=job.param("quality", QualityParams),
        left_out=list(read_json(record)) if record.exists() else [],
        catalogue=catalogue_of(job),
        recordings=job.input("studio") if job.param("data.studio", bool | None) else None,
        synthetic=has_synthetic_players(job),
    )
    if memory := memory_of(job, study.game):
        study = _remembering(study, memory, study_files(study.game, job.input("levels")))
    raw = job.input("raw")
    with imported(job, raw) if source == "import" else nullcontext(raw) as folder:
        report = ingest(study, folder, job.draft, threads=job.threads)
    print(report["reading"])
    return warnings_in(report)


def _remembering(study: Study, memory: Memory, files: dict[str, Path]) -> Study:
    hashes = {name: level.version for name, level in study.levels.items()}
    catalogue = study.catalogue.with_hashes(hashes)
    return replace(
        study,
        catalogue=catalogue,
        histories=memory.recall(hashes, study.left_out),
        remember=lambda histories: memory.store(
            histories, played_files(histories, catalogue, files)
        ),
    )


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}")
