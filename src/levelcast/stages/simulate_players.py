"""The attempts of one approach's agents, and of its single policy, at one shard of the levels."""

import pandas as pd

from levelcast.agents.build import load_agent
from levelcast.agents.params import ImitationParams
from levelcast.core.documents import read_json
from levelcast.players.params import purpose_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of
from levelcast.stages.simulate import already_played, device_of, play_levels, shard_of
from levelcast.telemetry.tables import write_table


def run(job: Job) -> None:
    game, folder, levels = game_of(job), job.input("networks"), shard_of(job)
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
