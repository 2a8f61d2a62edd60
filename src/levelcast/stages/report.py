"""report.html."""

from levelcast.reports.page import write_report
from levelcast.stages.gathering import gather_study
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    write_report(gather_study(job), job.draft)
