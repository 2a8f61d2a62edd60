"""One agent's attempts at one shard of the levels."""

import pandas as pd

from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.simulation.attempts import simulate
from levelcast.simulation.params import SimulationParams
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.telemetry.tables import write_table


def run(job: Job) -> None:
    game, seed = game_of(job), job.param("seed", int)
    params = job.param(f"agents.{job.wildcards['agent']}", AgentParams)
    settings = job.param("simulation", SimulationParams)
    agent = load_agent(game, params, job.input("network") if job.inputs("network") else None)
    # Dealt in turn, since later levels take longer.
    levels = list(levels_of(job).values())[int(job.wildcards["shard"]) :: settings.shards]
    tables = [
        simulate(
            game,
            level,
            agent,
            attempts=params.attempts,
            seed=seed,
            batch=settings.batch,
            overtime=settings.overtime,
        )
        for level in levels
    ]
    write_table(pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(), job.draft)
