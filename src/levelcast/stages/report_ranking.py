"""report.html, for a study without players."""

from levelcast.reports.ranking import write_ranking_report
from levelcast.stages.gathering_ranks import gather_ranks
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    write_ranking_report(gather_ranks(job), job.draft)
