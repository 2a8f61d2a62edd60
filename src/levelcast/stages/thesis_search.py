"""One architecture at every point of the grid."""

from levelcast.simulation.played_moves import read_agent_examples
from levelcast.stages.jobs.job import Job
from levelcast.stages.thesis_training import train_all
from levelcast.telemetry.examples import read_examples
from levelcast.thesis.grid import grid_points
from levelcast.thesis.params import SearchParams
from levelcast.training.params import NetworkParams


def run(job: Job) -> None:
    name, search = job.wildcards["network"], job.param("thesis.search", SearchParams)
    network = job.param(f"thesis.architectures.{name}", NetworkParams)
    read = read_agent_examples if search.agent else read_examples
    train_all(job, f"search/{name}", network, grid_points(network, search), search, read)
