"""metrics.json, at the top of the study's results."""

import shutil

from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import METRICS


def run(job: Job) -> None:
    shutil.copyfile(job.input("evaluation") / METRICS, job.draft)
