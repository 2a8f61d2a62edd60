"""The chosen agents with their networks and calibration, as one folder to hand to designers."""

from levelcast.agents.params import AgentParams, ImitationParams
from levelcast.calibration.model import Calibration
from levelcast.core.documents import read_json, validate
from levelcast.forecast.manifest import Cohort, NamedAgent
from levelcast.forecast.saving import save_forecaster
from levelcast.players.forecasts import guest_name
from levelcast.players.params import purpose_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, has_synthetic_players
from levelcast.stages.paths import CHOICE
from levelcast.stages.split import splits_of
from levelcast.telemetry.params import MAIN_SPLIT


def run(job: Job) -> None:
    file = job.input("evaluation") / CHOICE
    choice = read_json(file)
    networks = {folder.name: folder for folder in job.inputs("networks")}
    guests = {
        guest_name(folder.parent.name, agent): folder / agent
        for folder in job.inputs("teams")
        for agent in read_json(folder / "team.json")["agents"]
    }

    def named(agent: str, attempts: int) -> NamedAgent:
        if agent not in guests:
            params = job.param(f"agents.{agent}", AgentParams)
            return NamedAgent(name=agent, params=params.model_copy(update={"attempts": attempts}))
        temperature = job.param("players.temperature", float)
        params = ImitationParams(network=agent, temperature=temperature, attempts=attempts)
        return NamedAgent(name=agent, params=params, purpose=purpose_of(guests[agent].name))

    cohorts = {
        name: Cohort(
            share=cohort["share"],
            agents=tuple(
                named(agent, attempts)
                for agent, attempts in cohort["team"].items()
                if agent not in choice["team"]
            ),
            calibration=cohort["calibration"],
        )
        for name, cohort in choice["cohorts"].items()
    }
    save_forecaster(
        job.draft,
        game_of(job),
        agents=[named(agent, attempts) for agent, attempts in choice["team"].items()],
        networks=networks | guests,
        cohorts=cohorts,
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
            "levels": splits_of(job)[MAIN_SPLIT].learnt,
            "calibrated_on": choice["calibrated_on"],
        },
    )
