"""thesis.html."""

from levelcast.reports.thesis.page import write_thesis
from levelcast.stages.jobs.job import Job
from levelcast.stages.thesis_findings import gather_findings


def run(job: Job) -> None:
    write_thesis(gather_findings(job), job.draft)
