"""One function for each rule of workflow/rules/simulate.smk."""

from collections.abc import Sequence

import pandas as pd

from levelcast.agents.baselines import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams, ImitationParams, SimulationParams
from levelcast.agents.simulation import Series, simulate_all
from levelcast.core.documents import read_json
from levelcast.core.seeds import stable_hash
from levelcast.games.interface import Game, Level
from levelcast.games.registry import study_files
from levelcast.pipeline.inputs import catalogue_of, game_of, splits_of
from levelcast.pipeline.job import Job
from levelcast.players.params import purpose_of
from levelcast.telemetry.params import is_inner
from levelcast.telemetry.splits import split_named
from levelcast.telemetry.tables import read_table, write_table


def simulate(job: Job) -> None:
    """One agent's attempts at one shard of the levels."""
    game, params = game_of(job), job.param(f"agents.{job.wildcards['agent']}", AgentParams)
    agent = load_agent(game, params, next(iter(job.inputs("network")), None), device_of(job))
    levels = job.once(shard_of, job)
    if job.inputs("splits"):  # a cross-fitted network is wanted only where it is new
        split = split_named(splits_of(job), job.wildcards["split"])
        levels = [level for level in levels if level.id not in split.train]
        if is_inner(job.wildcards["split"]):  # the folds play those that nobody has played
            levels = [level for level in levels if level.id in split.held_out]
    tables = already_played(job, levels)
    new = [level for level in levels if level.id not in tables]
    tables |= play_levels(job, game, new, agent, params.attempts)
    in_order = [tables[level.id] for level in levels]
    write_table(pd.concat(in_order, ignore_index=True) if levels else pd.DataFrame(), job.draft)


def simulate_players(job: Job) -> None:
    """The attempts of one approach's agents, and of its single policy, at one shard."""
    game, folder, levels = game_of(job), job.input("networks"), job.once(shard_of, job)
    team, each = read_json(folder / "team.json"), job.param("players.attempts", int)
    temperature = job.param("players.temperature", float)
    attempts = dict.fromkeys(team["agents"], each)
    if attempts:  # as many as the whole team, which would otherwise gain just by playing more
        attempts[team["baseline"]] = sum(attempts.values())
    tables, kept = [], already_played(job, levels)
    new = [level for level in levels if level.id not in kept]
    for name, count in attempts.items():
        params = ImitationParams(network=name, temperature=temperature)
        agent = load_agent(game, params, folder / name, device_of(job))
        played = play_levels(job, game, new, agent, count, purpose_of(name))
        for level in levels:
            if (earlier := kept.get(level.id)) is not None:
                tables.append(earlier[earlier["agent"] == name])
            else:
                tables.append(played[level.id].assign(agent=name))
    write_table(pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(), job.draft)


def shard_of(job: Job) -> list[Level]:
    """Levels are dealt in turn, since later ones take longer.

    Old versions are dealt by their names, so that a retune moves no level to another shard.
    """
    game, catalogue = game_of(job), catalogue_of(job)
    files = study_files(game, job.input("levels"))
    shard, shards = int(job.wildcards["shard"]), job.param("simulation.shards", int)
    old = [name for name in catalogue.old if stable_hash(name) % shards == shard]
    return [game.load_level(files[name]) for name in [*catalogue.current[shard::shards], *old]]


def already_played(job: Job, levels: list[Level]) -> dict[str, pd.DataFrame]:
    """By level, the shard's earlier attempts that playing again would only repeat."""
    receipt = job.unchanged(apart_from=("levels", "splits"))
    if not receipt or not job.previous or (earlier := read_table(job.previous)).empty:
        return {}
    versions = earlier["level"].map({level.id: level.version for level in levels})
    kept = earlier[earlier["level_version"] == versions]
    job.reused_seconds = receipt.seconds * kept["moves"].sum() / max(earlier["moves"].sum(), 1)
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
