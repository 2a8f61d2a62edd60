"""adapt.html."""

from levelcast.reports.adapt.page import write_experiments
from levelcast.stages.adapt_findings import gather_findings
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    write_experiments(job.param("study", str), gather_findings(job), job.draft)
