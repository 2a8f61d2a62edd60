"""The thesis's metrics.json."""

from levelcast.core.files import write_json
from levelcast.stages.jobs.job import Job
from levelcast.stages.thesis_findings import gather_findings


def run(job: Job) -> None:
    write_json(job.draft, gather_findings(job).metrics())
