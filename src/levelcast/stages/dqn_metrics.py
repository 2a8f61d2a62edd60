"""The metrics.json of Deng's comparison."""

from levelcast.core.files import write_json
from levelcast.stages.dqn_comparison import gather_comparison
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    write_json(job.draft, gather_comparison(job).metrics())
