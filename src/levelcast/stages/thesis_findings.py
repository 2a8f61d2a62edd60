"""The thesis's trainings and simulations, gathered from a job's inputs."""

import pandas as pd

from levelcast.calibration.prediction import FEWEST_LEVELS
from levelcast.core.documents import read_json, validate
from levelcast.games.capabilities import LevelElements, LevelFeatures
from levelcast.stages.jobs.job import Job
from levelcast.stages.jobs.receipts import read_receipt
from levelcast.stages.loading import game_of, has_synthetic_players, levels_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table
from levelcast.thesis.findings import Findings
from levelcast.thesis.grid import Training
from levelcast.thesis.params import ThesisParams
from levelcast.thesis.play import Levels, Simulation, trials_of


def gather_findings(job: Job) -> Findings:
    params, split = job.param("thesis", ThesisParams), splits_of(job)[MAIN_SPLIT]
    agents, skipped = (job.param(f"thesis_plan.{key}", dict) for key in ("agents", "skipped"))
    if agents and min(len(split.train), len(split.held_out)) < FEWEST_LEVELS:
        reason = f"a regression needs {FEWEST_LEVELS} training and {FEWEST_LEVELS} held-out levels"
        agents, skipped = {}, skipped | {"The agents’ play": reason}
    simulations = {role: _simulation(job, agent) for role, agent in agents.items()}
    return Findings(
        study=job.param("study", str),
        synthetic=has_synthetic_players(job),
        params=params,
        search=_trainings(job, "search"),
        quartile=_trainings(job, "quartile"),
        agents={name: job.param(f"agents.{name}", dict) for name in agents.values()},
        trials=trials_of(simulations, _levels(job, split), params.attempts, params.cutoff),
        skipped=skipped,
    )


def _trainings(job: Job, part: str) -> dict[str, list[Training]]:
    return {
        path.stem: validate(list[Training], read_json(path)["trainings"], file=path)
        for path in job.inputs(part)
    }


def _simulation(job: Job, agent: str) -> Simulation:
    shards = [path for path in job.inputs("shards") if path.parent.name == agent]
    table = pd.concat([part for part in map(read_table, shards) if len(part)], ignore_index=True)
    seconds = sum(receipt.seconds for receipt in map(read_receipt, shards) if receipt)
    return Simulation(agent, table, seconds)


def _levels(job: Job, split: Split) -> Levels:
    game, levels = game_of(job), levels_of(job).items()
    elements, features = {}, {}
    if isinstance(game, LevelElements):
        elements = {name: game.level_elements(level) for name, level in levels}
    if isinstance(game, LevelFeatures):
        features = {name: game.level_features(level) for name, level in levels}
    return Levels(read_table(job.input("tables") / "rates.parquet"), split, elements, features)
