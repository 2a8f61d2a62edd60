"""The default agent with its network and calibration, as one folder to hand to designers."""

from levelcast.agents.params import AgentParams
from levelcast.calibration.model import Calibration
from levelcast.core.documents import read_json, validate
from levelcast.forecast.saving import save_forecaster
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, has_synthetic_players
from levelcast.stages.paths import CALIBRATION


def run(job: Job) -> None:
    default, file = job.param("forecast.default", str), job.input("evaluation") / CALIBRATION
    save_forecaster(
        job.draft,
        game_of(job),
        agents={default: job.param(f"agents.{default}", AgentParams)},
        networks={folder.name: folder for folder in job.inputs("network")},
        calibration=validate(Calibration, read_json(file), file=file),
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
