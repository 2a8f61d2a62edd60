"""One agent's attempts at one shard of the levels."""

from collections.abc import Collection, Sequence

import pandas as pd

from levelcast.agents.agent import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.core.seeds import stable_hash
from levelcast.games.interface import Game, Level
from levelcast.simulation.attempts import Series, simulate_all
from levelcast.simulation.params import SimulationParams
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.splits import split_named
from levelcast.telemetry.tables import read_table, write_table


def run(job: Job) -> None:
    game, params = game_of(job), job.param(f"agents.{job.wildcards['agent']}", AgentParams)
    agent = load_agent(game, params, next(iter(job.inputs("network")), None), device_of(job))
    only = None
    if job.inputs("splits"):  # an inner split's network is wanted only where it is new
        only = split_named(splits_of(job), job.wildcards["split"]).held_out
    levels = shard_of(job, only)
    tables = already_played(job, levels)
    new = [level for level in levels if level.id not in tables]
    tables |= play_levels(job, game, new, agent, params.attempts)
    in_order = [tables[level.id] for level in levels]
    write_table(pd.concat(in_order, ignore_index=True) if levels else pd.DataFrame(), job.draft)


def shard_of(job: Job, only: Collection[str] | None = None) -> list[Level]:
    """Levels are dealt in turn, since later ones take longer.

    Old versions are dealt by their names, so that a retune moves no level to another shard.
    """
    levels, catalogue = levels_of(job), catalogue_of(job)
    shard, shards = int(job.wildcards["shard"]), job.param("simulation.shards", int)
    current = [name for name in catalogue.current if only is None or name in only]
    old = [name for name in catalogue.old if only is None or name in only]
    dealt = current[shard::shards] + [name for name in old if stable_hash(name) % shards == shard]
    return [levels[name] for name in dealt]


def already_played(job: Job, levels: list[Level]) -> dict[str, pd.DataFrame]:
    """By level, the shard's earlier attempts that playing again would only repeat."""
    receipt = job.unchanged(apart_from=("levels", "splits"))
    if not receipt or not job.previous or (earlier := read_table(job.previous)).empty:
        return {}
    versions = earlier["level"].map({level.id: level.version for level in levels})
    kept = earlier[earlier["level_version"] == versions]
    job.inherit(receipt, share=float(kept["moves"].sum() / max(earlier["moves"].sum(), 1)))
    print(f"Kept the attempts at {kept['level'].nunique()} of {len(levels)} levels.")
    return {str(level): table for level, table in kept.groupby("level")}


def device_of(job: Job) -> str:
    return job.param("simulation", SimulationParams).device_for(job.gpus)


def play_levels(
    job: Job,
    game: Game,
    levels: Sequence[Level],
    agent: Agent,
    attempts: int,
    purpose: str = "forecast",
) -> dict[str, pd.DataFrame]:
    settings, seed = job.param("simulation", SimulationParams), job.param("seed", int)
    tables = simulate_all(
        game,
        [Series(level, agent, attempts, seed, purpose) for level in levels],
        batch=settings.batch,
        overtime=settings.overtime,
        threads=job.threads,
        network_batch=settings.network_batch_for(job.gpus),
    )
    return {level.id: table for level, table in zip(levels, tables, strict=True)}
