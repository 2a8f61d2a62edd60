"""dqn.html."""

from levelcast.reports.dqn.page import write_comparison
from levelcast.stages.dqn_comparison import gather_comparison
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    write_comparison(gather_comparison(job), job.draft)
