"""report.html."""

from dataclasses import replace

from levelcast.core.documents import read_json
from levelcast.reports.page import write_report
from levelcast.stages.gathering import REVIEW, gather_study
from levelcast.stages.jobs.job import Job
from levelcast.telemetry.quality.report import read_summary


def run(job: Job) -> None:
    review, faults = read_json(job.input("review") / REVIEW), read_summary(job.input("tables"))
    write_report(replace(gather_study(job), review=review, faults=faults), job.draft)
