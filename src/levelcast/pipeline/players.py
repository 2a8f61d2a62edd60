"""The rules of workflow/rules/players.smk that find cohorts and compare approaches."""

import shutil
from typing import Any

import numpy as np
import pandas as pd

from levelcast.agents.imitation import ImitationAgent
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.forecast.scores import Outcomes, Task
from levelcast.networks.policy import load_policy
from levelcast.networks.stored import as_learnt
from levelcast.pipeline.inputs import PINNED_NAMES, game_of, levels_of, splits_of
from levelcast.pipeline.job import Job
from levelcast.players.analysis import write_groups
from levelcast.players.cohorts import rates_of_members
from levelcast.players.comparison import Cohort, Trial, compare
from levelcast.players.demands import choices, choose_levels, requirements
from levelcast.players.histories import Histories
from levelcast.players.params import APPROACHES, COHORTS, STRATEGIES, CohortParams, DemandParams
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.splits import split_named
from levelcast.telemetry.tables import read_table, write_table

_NO_AGENTS = "No agent was trained where levels are held out. See how the kinds of player play."


def find_cohorts(job: Job) -> None:
    write_groups(
        job.input("tables") / "attempts.parquet",
        split_named(splits_of(job), job.wildcards["split"]),
        job.draft,
        job.param("players.cohorts", CohortParams),
        fewest_levels=job.param("players.fewest_levels", int),
        seed=job.param("seed", int),
    )


def rate_cohorts(job: Job) -> None:
    """The pinned cohorts, with their members' rates on every level that has been played since."""
    cohorts, names = job.input("cohorts"), read_json(job.input("pinned") / PINNED_NAMES)
    shutil.copytree(
        cohorts, job.draft, ignore=shutil.ignore_patterns(".*"), copy_function=shutil.copyfile
    )
    found = read_json(cohorts / "cohorts.json")
    changed = [names.get(level, level) for level in found["changed_levels"]]
    write_json(job.draft / "cohorts.json", found | {"changed_levels": changed})
    if not found["cohorts"]:
        return

    # Rates on the levels that formed the cohorts stay: only that job could keep them free of the
    # luck that decided who is a member.
    split = split_named(splits_of(job), job.wildcards["split"])
    forming = (set(split.train) & set(names.values())) - set(changed)
    pinned = read_table(cohorts / "rates.parquet").replace({"level": names})
    others = [level for level in [*split.train, *split.held_out] if level not in forming]
    members = read_table(cohorts / "members.parquet")
    histories = Histories(job.input("tables") / "attempts.parquet", [], pd.Series())
    attempts, passes = histories.totals(pd.Index(members["player"]), others, "attempts", "passes")
    tables = []
    for name in (cohort["name"] for cohort in found["cohorts"]):
        own, columns = np.flatnonzero(members["cohort"] == name), np.arange(len(others))
        later = rates_of_members(own, columns, attempts=attempts, passes=passes, levels=others)
        tables.append(pinned[(pinned["cohort"] == name) & pinned["level"].isin(forming)])
        tables += [table.assign(cohort=name)[pinned.columns] for table in later]
    write_table(pd.concat(tables, ignore_index=True), job.draft / "rates.parquet")


def compare_players(job: Job) -> None:
    write_json(job.draft, comparison_of(job))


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
    """One approach on one split, or else what the data lack for it."""
    cohorts = []
    if approach == COHORTS:
        folder = next(path for path in job.inputs("groups") if path.name == task.split)
        groups = read_json(folder / "cohorts.json")
        if groups["lack"]:
            return groups["lack"]
        rates = read_table(folder / "rates.parquet").query("attempts > 0").set_index("level")
        for each in groups["cohorts"]:
            own = rates[rates["cohort"] == each["name"]]
            cohorts.append(Cohort(each["name"], each["share"], each["attempt_share"], own))
        changed = groups["changed_levels"]
        unseen = [level for level in task.unseen if level not in changed]
        task = Task(task.split, task.train.drop(changed, errors="ignore"), unseen)
    paths = [path for path in job.inputs("shards") if path.parts[-3:-1] == (approach, task.split)]
    tables = (read_table(path, ["agent", "level", "attempt", "won"]) for path in paths)
    shards = [table for table in tables if len(table)]
    return Trial(task, pd.concat(shards, ignore_index=True), cohorts) if shards else _NO_AGENTS


def level_demands(job: Job) -> None:
    folders = {folder.parent.name: folder for folder in job.inputs("networks")}
    teams = {approach: read_json(folder / "team.json") for approach, folder in folders.items()}
    approach = next((name for name in (STRATEGIES, COHORTS) if teams[name]["baseline"]), None)
    if approach is None:
        write_json(job.draft, {"lack": teams[STRATEGIES]["lack"], "levels": []})
        return

    game, levels, seed = game_of(job), levels_of(job), job.param("seed", int)
    params = job.param("players.demands", DemandParams)
    single = folders[approach] / teams[approach]["baseline"]
    policy = load_policy(single, game := as_learnt(single, game))
    agent = ImitationAgent(game, policy, job.param("players.temperature", float))
    team = [
        load_policy(folder / name, game)
        for each, folder in folders.items()
        for name in teams[each]["agents"]
    ]
    trained_on = set(splits_of(job)[MAIN_SPLIT].learnt)
    rates = read_table(job.input("tables") / "rates.parquet").query("attempts > 0")
    players_rates = dict(zip(rates["level"], rates["rate"], strict=True))
    rows = [
        {"level": name, "trained_on": name in trained_on, "players_rate": players_rates.get(name)}
        | requirements(levels[name], agent, params, seed)
        | choices(levels[name], agent, team, params.attempts, seed)
        for name in choose_levels(list(levels), trained_on, params.levels)
    ]
    setting = {
        "approach": approach,
        "agents": len(team),
        "attempts": params.attempts,
        "steps": np.linspace(0, 1, params.steps).tolist(),
    }
    write_json(job.draft, {"lack": None, **setting, "levels": rows})
