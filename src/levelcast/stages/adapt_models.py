"""The skill models that the experiments fitted, each in a file that a game can load."""

from levelcast.core.files import write_json
from levelcast.stages.adapt_findings import gather_findings
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    job.draft.mkdir()
    for name, findings in gather_findings(job).items():
        if "model" in findings:
            write_json(job.draft / f"{name}.json", findings["model"])
