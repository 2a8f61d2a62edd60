"""Ranks the levels of a study without players, with an MLflow run for the ranking."""

from levelcast.calibration.params import FORECASTER
from levelcast.core.files import write_json
from levelcast.core.spreadsheets import write_csv
from levelcast.reports.ranking import ranking_metrics
from levelcast.stages.gathering_ranks import gather_ranks
from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import CHOICE, METRICS
from levelcast.stages.tracking import tracked_run

_TABLE = "ranking.csv"


def run(job: Job) -> None:
    study = gather_ranks(job)
    metrics = ranking_metrics(study)
    choice = {"team": study.team, "eases": study.levels["ease"].to_dict()}
    write_json(job.draft / CHOICE, choice)
    write_json(job.draft / METRICS, metrics)
    write_csv(study.table, job.draft / _TABLE, float_format="%.6g")
    params = {"team": study.team, "calibrated": False}
    with tracked_run(job, FORECASTER, FORECASTER, params) as tracked:
        tracked.log_metrics(metrics["agents"])
        tracked.log_text((job.draft / _TABLE).read_text(encoding="utf-8"), _TABLE)
