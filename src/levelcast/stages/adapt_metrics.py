"""The metrics.json of adaptive difficulty: each experiment's headline figures."""

from levelcast.core.files import write_json
from levelcast.stages.adapt_findings import gather_findings
from levelcast.stages.jobs.job import Job


def run(job: Job) -> None:
    headlines = {name: findings["metrics"] for name, findings in gather_findings(job).items()}
    accuracy = headlines["tetris"]["tier_accuracy"] if "tetris" in headlines else None
    write_json(job.draft, {"players": "synthetic", "tier_accuracy": accuracy, **headlines})
