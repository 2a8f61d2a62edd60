"""One agent's attempts at one shard of the levels."""

import pandas as pd

from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.simulation.attempts import simulate
from levelcast.simulation.params import SimulationParams
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.splits import split_named
from levelcast.telemetry.tables import write_table


def run(job: Job) -> None:
    game, seed = game_of(job), job.param("seed", int)
    params = job.param(f"agents.{job.wildcards['agent']}", AgentParams)
    settings = job.param("simulation", SimulationParams)
    agent = load_agent(game, params, job.input("network") if job.inputs("network") else None)
    levels = list(levels_of(job).values())
    if job.inputs("splits"):  # an inner split's network is wanted only where it is new
        held_out = split_named(splits_of(job), job.wildcards["split"]).held_out
        levels = [level for level in levels if level.id in held_out]
    # Dealt in turn, since later levels take longer.
    levels = levels[int(job.wildcards["shard"]) :: settings.shards]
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
