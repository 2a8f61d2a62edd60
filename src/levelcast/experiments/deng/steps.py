"""The rules of `snakemake dqn` that train the networks and play the evaluation boards."""

import itertools
import time
from typing import Any

from levelcast.agents.baselines import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams, DqnAgentParams
from levelcast.agents.simulation import simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.experiments.deng.plan import Learner, SettingParams
from levelcast.games.capabilities import ScoreAttack, require
from levelcast.games.interface import Game, Level
from levelcast.pipeline.inputs import game_of
from levelcast.pipeline.job import Job
from levelcast.pipeline.tracking import tracked_run


def dqn_train(job: Job) -> None:
    from levelcast.training.dqn import fit_dqn  # playing needs no Lightning
    from levelcast.training.policy_gradient import self_play

    game, name, seed = game_of(job), job.wildcards["network"], job.param("seed", int)
    level, params = setting_of(job, game), job.param(f"dqn.networks.{name}", Learner)
    logged = {"network": params.model_dump(), "setting": job.param("dqn.setting", dict)}
    with tracked_run(job, "dqn", f"dqn {name}", logged) as tracked:
        logger = tracked.lightning_logger()
        started = time.process_time()
        if params.method == "dqn":
            fit_dqn(game, [level], params, seed=seed, target=job.draft, logger=logger)
        else:
            levels = itertools.repeat(level)
            self_play(game, levels, params, seed=seed, target=job.draft, logger=logger)
        write_json(job.draft / "cost.json", {"cpu_seconds": time.process_time() - started})
        tracked.log_file(job.draft / "curves.json")


def dqn_play(job: Job) -> None:
    game, name = game_of(job), job.wildcards["agent"]
    if job.inputs("network"):
        agent = load_agent(game, DqnAgentParams(network=name), job.input("network"))
    else:
        agent = load_agent(game, job.param(f"dqn.baselines.{name}", AgentParams), None)
    boards, seed = job.param("dqn.boards", int), job.param("seed", int)
    play = play_boards(game, setting_of(job, game), agent, boards=boards, seed=seed)
    write_json(job.draft, play)


def play_boards(
    game: Game, level: Level, agent: Agent, *, boards: int, seed: int
) -> dict[str, Any]:
    """Every contender meets the same boards and refills, from a stream that no training uses."""
    simulate(game, level, agent, attempts=1, seed=seed, purpose="warm-up")  # compiling is no cost
    started = time.process_time()
    table = simulate(game, level, agent, attempts=boards, seed=seed, purpose="dqn evaluation")
    cost = {"moves": int(table["moves"].sum()), "cpu_seconds": time.process_time() - started}
    return {"scores": table["score"].tolist(), **cost}


def setting_of(job: Job, game: Game) -> Level:
    setting = job.param("dqn.setting", SettingParams)
    try:
        return require(game, ScoreAttack, "the dqn target").score_attack(**setting.model_dump())
    except LevelcastError as error:
        place = f"dqn.setting.{error.place}" if error.place else "dqn.setting"
        raise LevelcastError(
            error.problem, file="params.yaml", place=place, remedy=error.remedy
        ) from None
