"""The rule that picks the main figure from an experiment's metrics.json, for DVC's table."""

from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.pipeline.job import Job, look_up


def write_headline(job: Job) -> None:
    """A figure that the experiment skipped is left out."""
    metrics = read_json(job.input("metrics"))
    keys = {
        "thesis": {"accuracy": "quartile.all.test.mean"},
        "dqn": {"dqn_times_random": f"times_random.{metrics.get('best_dqn')}.value"},
        "adapt": {"tier_accuracy": "tier_accuracy"},
    }[job.wildcards["extra"]]
    found = {name: look_up(metrics, key) for name, key in keys.items()}
    figures = {name: round(value, 4) for name, value in found.items() if value is not None}
    write_json(job.draft, {"players": metrics.get("players", "none"), **figures})
