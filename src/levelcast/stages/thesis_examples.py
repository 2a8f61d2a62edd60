"""The moves on which a part of the thesis trains: all players', the best's or an agent's."""

from typing import Literal

from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.simulation.played_moves import write_agent_examples
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.examples import write_examples
from levelcast.telemetry.params import MAIN_SPLIT, MovesPerLevel, SplitParams
from levelcast.telemetry.splits import Split


def run(job: Job) -> None:
    sample, seed = job.wildcards["sample"], job.param("seed", int)
    part = "search" if sample == "search" else "quartile"
    quotas = job.param(f"thesis.{part}.moves_per_level", MovesPerLevel)
    split = Split(splits_of(job)[MAIN_SPLIT].train, held_out=[])
    if name := job.param(f"thesis.{part}.agent", str | None):
        game = game_of(job)
        network = job.input("network") if job.inputs("network") else None
        agent = load_agent(game, job.param(f"agents.{name}", AgentParams), network)
        write_agent_examples(game, levels_of(job), split, agent, quotas, seed, job.draft)
    else:
        players: Literal["all", "best"] = "best" if sample == "best" else "all"
        params = SplitParams(moves_per_level=quotas)
        write_examples(job.input("tables"), split, players, params, seed, job.draft)
