"""Every seed of one architecture, on all players' moves or on the best quarter's."""

from levelcast.stages.jobs.job import Job
from levelcast.stages.thesis_training import train_all
from levelcast.telemetry.examples import read_examples
from levelcast.thesis.params import QuartileParams
from levelcast.training.params import NetworkParams


def run(job: Job) -> None:
    players, quartile = job.wildcards["players"], job.param("thesis.quartile", QuartileParams)
    network = job.param(f"thesis.architectures.{quartile.architecture}", NetworkParams)
    train_all(job, f"quartile/{players}", network, [{"players": players}], quartile, read_examples)
