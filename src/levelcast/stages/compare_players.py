"""Scores both approaches to player modelling against a single policy, with an MLflow run each."""

from pathlib import Path
from typing import Any

import pandas as pd

from levelcast.calibration.outcomes import Outcomes, Task
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.players.comparison import Trial, compare
from levelcast.players.methods import Cohort
from levelcast.players.params import APPROACHES, COHORTS
from levelcast.stages.jobs.job import Job
from levelcast.stages.split import splits_of
from levelcast.stages.tracking import Run, tracked_run
from levelcast.telemetry.tables import read_table

_NO_AGENTS = "No agent was trained where levels are held out. See how the kinds of player play."


def run(job: Job) -> None:
    comparison, params = comparison_of(job), {"players": job.param("players", dict)}
    write_json(job.draft, comparison)
    for approach, result in comparison.items():
        with tracked_run(job, "players", f"players {approach}", params) as tracked:
            tracked.log_metrics(result)
            if result["lack"]:
                tracked.log_text(result["lack"], "lack.txt")
            if approach == COHORTS:
                _log_groups(tracked, job.inputs("groups"))


def _log_groups(tracked: Run, folders: list[Path]) -> None:
    for folder in folders:
        groups = read_json(folder / "cohorts.json")
        cohorts = {cohort["name"]: cohort for cohort in groups["cohorts"]}
        tracked.log_metrics({folder.name: groups | {"cohorts": cohorts}})
        for file in folder.glob("[!.]*.json"):
            tracked.log_text(file.read_text(encoding="utf-8"), f"{folder.name}/{file.name}")


def comparison_of(job: Job) -> dict[str, Any]:
    rates = read_table(job.input("tables") / "rates.parquet")
    outcomes = Outcomes(rates, splits_of(job), [], job.param("forecast.fewest_players", int))
    tasks = [task for task in outcomes.tasks.values() if task.unseen]
    attempts = job.param("players.attempts", int)
    comparison: dict[str, Any] = {}
    for approach in APPROACHES:
        found = [_trial(job, approach, task) for task in tasks]
        trials = [trial for trial in found if isinstance(trial, Trial)]
        if not trials:
            comparison[approach] = {"lack": found[0]}
            continue
        result = compare(approach, trials, outcomes.settled, attempts)
        lacking = [task.split for task in tasks if task.split not in result["splits"]]
        comparison[approach] = result | {"lacking_splits": lacking}
    return comparison


def _trial(job: Job, approach: str, task: Task) -> Trial | str:
    """Or else what is lacking."""
    cohorts = []
    if approach == COHORTS:
        folder = next(path for path in job.inputs("groups") if path.name == task.split)
        groups = read_json(folder / "cohorts.json")
        if groups["lack"]:
            return groups["lack"]
        cohorts, changed = _cohorts(folder, groups["cohorts"]), groups["changed_levels"]
        unseen = [level for level in task.unseen if level not in changed]
        task = Task(task.split, task.train.drop(changed, errors="ignore"), unseen)
    paths = [path for path in job.inputs("shards") if path.parts[-3:-1] == (approach, task.split)]
    tables = (read_table(path, ["agent", "level", "attempt", "won"]) for path in paths)
    shards = [table for table in tables if len(table)]
    return Trial(task, pd.concat(shards, ignore_index=True), cohorts) if shards else _NO_AGENTS


def _cohorts(folder: Path, entries: list[dict[str, Any]]) -> list[Cohort]:
    rates = read_table(folder / "rates.parquet").query("attempts > 0").set_index("level")
    return [
        Cohort(
            entry["name"],
            entry["share"],
            entry["attempt_share"],
            rates.loc[rates["cohort"] == entry["name"], ["wins", "attempts"]],
        )
        for entry in entries
    ]
