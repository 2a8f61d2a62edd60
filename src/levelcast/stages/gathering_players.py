"""What player modelling found, gathered from a job's inputs."""

from collections import defaultdict

import pandas as pd

from levelcast.calibration.choice import SIMULATED, Simulations
from levelcast.calibration.evaluation import Evaluation
from levelcast.core.documents import read_json
from levelcast.players.forecasts import forecast_cohorts, guest_name
from levelcast.players.params import POOLED
from levelcast.reports.study import Players
from levelcast.stages.jobs.job import Job
from levelcast.telemetry.params import MAIN_SPLIT, SplitParams
from levelcast.telemetry.tables import read_table


def gather_guests(job: Job) -> Simulations:
    """The approaches' agents, for the forecaster to choose from."""
    if job.param("splits", SplitParams).inner_names:
        return {}  # they are not cross-fitted, so on the training levels they would look too good
    shards = defaultdict(list)
    for path in job.inputs("player_shards"):
        if len(table := read_table(path, [*SIMULATED, "agent"])):
            shards[path.parts[-3:-1]].append(table[table["agent"] != POOLED])
    guests: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for (approach, split), parts in shards.items():
        for agent, table in pd.concat(parts, ignore_index=True).groupby("agent", sort=False):
            guests[guest_name(approach, str(agent))][split] = table[SIMULATED]
    return guests


def gather_players(job: Job, evaluation: Evaluation) -> Players | None:
    folders = {folder.name: folder for folder in job.inputs("groups")}
    if not folders:
        return None
    groups = {split: read_json(folder / "cohorts.json") for split, folder in folders.items()}
    rates = {}
    for split, found in groups.items():
        if names := [cohort["name"] for cohort in found["cohorts"]]:
            table = read_table(folders[split] / "rates.parquet")
            rates[split] = {name: table[table["cohort"] == name] for name in names}
    teams: dict[str, dict[str, dict]] = defaultdict(dict)
    for folder in job.inputs("teams"):
        teams[folder.parent.name][folder.name] = read_json(folder / "team.json")
    comparison, demands = map(read_json, job.inputs("findings"))
    return Players(
        groups=groups,
        analysis=read_json(folders[MAIN_SPLIT] / "analysis.json"),
        teams=dict(teams),
        comparison=comparison,
        demands=demands,
        cohorts=forecast_cohorts(evaluation, rates),
    )
