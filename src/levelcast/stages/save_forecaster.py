"""The chosen agents with their networks and calibration, as one folder to hand to designers."""

from levelcast.agents.params import AgentParams
from levelcast.calibration.model import Calibration
from levelcast.core.documents import read_json, validate
from levelcast.forecast.saving import save_forecaster
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, has_synthetic_players
from levelcast.stages.paths import CHOICE


def run(job: Job) -> None:
    file = job.input("evaluation") / CHOICE
    choice = read_json(file)
    agents = {
        name: job.param(f"agents.{name}", AgentParams).model_copy(update={"attempts": attempts})
        for name, attempts in choice["team"].items()
    }
    save_forecaster(
        job.draft,
        game_of(job),
        agents=agents,
        networks={folder.name: folder for folder in job.inputs("networks")},
        calibration=validate(Calibration, choice["calibration"], file=file),
        order=choice["order"],
        overtime=job.param("simulation.overtime", int),
        batch=job.param("simulation.batch", int),
        synthetic=has_synthetic_players(job),
        pass_rate=job.param("telemetry", dict),
        trained_on={
            "study": job.param("study", str),
            "seed": job.param("seed", int),
            "data_hash": job.input_digest("tables"),
            "levels": read_json(job.input("splits"))["main"]["train"],
        },
    )
