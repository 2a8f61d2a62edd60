"""What the experiments in adaptive difficulty found, gathered from a job's inputs."""

from typing import Any

from levelcast.core.documents import read_json
from levelcast.stages.jobs.job import Job


def gather_findings(job: Job) -> dict[str, dict[str, Any]]:
    """By experiment."""
    return {path.stem: read_json(path) for path in job.inputs("findings")}
