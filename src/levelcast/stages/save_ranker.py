"""The forecaster of a study without players: it has a ranking in place of a calibration."""

from levelcast.agents.params import AgentParams
from levelcast.calibration.ranking import Ranking
from levelcast.core.documents import read_json
from levelcast.forecast.manifest import NamedAgent
from levelcast.forecast.saving import save_forecaster
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.paths import CHOICE


def run(job: Job) -> None:
    choice = read_json(job.input("evaluation") / CHOICE)

    def named(agent: str, attempts: int) -> NamedAgent:
        params = job.param(f"agents.{agent}", AgentParams)
        return NamedAgent(name=agent, params=params.model_copy(update={"attempts": attempts}))

    save_forecaster(
        job.draft,
        game_of(job),
        agents=[named(agent, attempts) for agent, attempts in choice["team"].items()],
        networks={folder.name: folder for folder in job.inputs("networks")},
        calibration=None,
        ranking=Ranking(eases=tuple(choice["eases"].values())),
        order=list(choice["eases"]),
        overtime=job.param("simulation.overtime", int),
        batch=job.param("simulation.batch", int),
        synthetic=False,
        pass_rate={},
        trained_on={
            "study": job.param("study", str),
            "seed": job.param("seed", int),
            "data_hash": job.input_digest("levels"),
            "levels": list(choice["eases"]),
            "calibrated_on": [],
        },
    )
