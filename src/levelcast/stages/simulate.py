"""One agent's attempts at one shard of the levels."""

from collections.abc import Collection

import pandas as pd

from levelcast.agents.agent import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.games.interface import Level
from levelcast.simulation.attempts import simulate
from levelcast.simulation.params import SimulationParams
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.splits import split_named
from levelcast.telemetry.tables import write_table


def run(job: Job) -> None:
    params = job.param(f"agents.{job.wildcards['agent']}", AgentParams)
    agent = load_agent(game_of(job), params, next(iter(job.inputs("network")), None))
    only = None
    if job.inputs("splits"):  # an inner split's network is wanted only where it is new
        only = split_named(splits_of(job), job.wildcards["split"]).held_out
    tables = play_levels(job, shard_of(job, only), agent, params.attempts)
    write_table(pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(), job.draft)


def shard_of(job: Job, only: Collection[str] | None = None) -> list[Level]:
    """Levels are dealt in turn, since later ones take longer."""
    levels = [level for level in levels_of(job).values() if only is None or level.id in only]
    return levels[int(job.wildcards["shard"]) :: job.param("simulation.shards", int)]


def play_levels(
    job: Job, levels: list[Level], agent: Agent, attempts: int, purpose: str = "forecast"
) -> list[pd.DataFrame]:
    game, seed = game_of(job), job.param("seed", int)
    settings = job.param("simulation", SimulationParams)
    return [
        simulate(
            game,
            level,
            agent,
            attempts=attempts,
            seed=seed,
            purpose=purpose,
            batch=settings.batch,
            overtime=settings.overtime,
        )
        for level in levels
    ]
