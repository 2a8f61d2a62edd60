"""One contender's scores on the evaluation boards."""

from dataclasses import asdict

from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams, DqnAgentParams
from levelcast.core.files import write_json
from levelcast.dqn_study.play import play_boards
from levelcast.stages.dqn_setting import setting_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of


def run(job: Job) -> None:
    game, name = game_of(job), job.wildcards["agent"]
    if job.inputs("network"):
        agent = load_agent(game, DqnAgentParams(network=name), job.input("network"))
    else:
        agent = load_agent(game, job.param(f"dqn.baselines.{name}", AgentParams), None)
    boards, seed = job.param("dqn.boards", int), job.param("seed", int)
    play = play_boards(game, setting_of(job, game), agent, boards=boards, seed=seed)
    write_json(job.draft, asdict(play))
