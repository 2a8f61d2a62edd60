"""One function for each rule of workflow/rules/experiments/deng.smk."""

import json
import time
from dataclasses import asdict
from pathlib import Path

from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams, DqnAgentParams
from levelcast.core.documents import read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text, write_json
from levelcast.experiments.deng import comparison as figures
from levelcast.experiments.deng import comparison as published
from levelcast.experiments.deng.comparison import Comparison, Play, Training, play_boards
from levelcast.experiments.deng.plan import DqnStudyParams, SettingParams
from levelcast.games.capabilities import ScoreAttack, require
from levelcast.games.interface import Game, Level
from levelcast.pipeline.inputs import game_of
from levelcast.pipeline.job import Job
from levelcast.pipeline.tracking import tracked_run
from levelcast.reports.rendering import write_page
from levelcast.training.dqn import fit_dqn
from levelcast.training.params import DqnParams

# The page itself.


def write_comparison(comparison: Comparison, target: Path) -> None:
    metrics = comparison.metrics()
    write_page(
        Path(__file__).with_name("templates") / "dqn.html.j2",
        target,
        synthetic=None,
        comparison=comparison,
        params=comparison.params,
        metrics=metrics,
        ranked=figures.ranked(metrics),
        figures=figures,
        his=published.ROWS,
    )


# The level of Deng's comparison.


def setting_of(job: Job, game: Game) -> Level:
    setting = job.param("dqn.setting", SettingParams)
    try:
        return require(game, ScoreAttack, "the dqn target").score_attack(**setting.model_dump())
    except LevelcastError as error:
        place = f"dqn.setting.{error.place}" if error.place else "dqn.setting"
        raise LevelcastError(
            error.problem, file="params.yaml", place=place, remedy=error.remedy
        ) from None


# Trains one DQN in Deng's setting, as an MLflow run.


def dqn_train(job: Job) -> None:
    game, name, seed = game_of(job), job.wildcards["network"], job.param("seed", int)
    level, params = setting_of(job, game), job.param(f"dqn.networks.{name}", DqnParams)
    logged = {"network": params.model_dump(), "setting": job.param("dqn.setting", dict)}
    with tracked_run(job, "dqn", f"dqn {name}", logged) as tracked:
        logger = tracked.lightning_logger()
        started = time.process_time()
        figures = fit_dqn(game, [level], params, seed=seed, target=job.draft, logger=logger)
        cost = {"cpu_seconds": time.process_time() - started}
        write_json(job.draft / "cost.json", cost)
        tracked.log_metrics({"final": figures, **cost})
        tracked.log_text(read_text(job.draft / "curves.json"), "curves.json")


# One contender's scores on the evaluation boards.


def dqn_play(job: Job) -> None:
    game, name = game_of(job), job.wildcards["agent"]
    if job.inputs("network"):
        agent = load_agent(game, DqnAgentParams(network=name), job.input("network"))
    else:
        agent = load_agent(game, job.param(f"dqn.baselines.{name}", AgentParams), None)
    boards, seed = job.param("dqn.boards", int), job.param("seed", int)
    play = play_boards(game, setting_of(job, game), agent, boards=boards, seed=seed)
    write_json(job.draft, asdict(play))


# The plays and trainings of Deng's comparison, gathered from a job's inputs.


def gather_comparison(job: Job) -> Comparison:
    return Comparison(
        study=job.param("study", str),
        params=job.param("dqn", DqnStudyParams),
        plays={
            path.stem: validate(Play, read_json(path), file=path) for path in job.inputs("plays")
        },
        trainings={folder.name: _training(folder) for folder in job.inputs("networks")},
        skipped=job.param("dqn_plan.skipped", dict),
    )


def _training(folder: Path) -> Training:
    curves = json.loads(read_text(folder / "curves.json"))
    return Training(curves, **read_json(folder / "cost.json"))


# The metrics.json of Deng's comparison.


def dqn_metrics(job: Job) -> None:
    write_json(job.draft, gather_comparison(job).metrics())


# dqn.html.


def dqn_page(job: Job) -> None:
    write_comparison(gather_comparison(job), job.draft)
