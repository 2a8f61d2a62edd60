"""The pinned cohorts, with their members' rates on every level that has been played since."""

import shutil

import numpy as np
import pandas as pd

from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.players.cohort_rates import rates_of_members
from levelcast.players.histories import Histories
from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import PINNED_NAMES
from levelcast.stages.split import splits_of
from levelcast.telemetry.splits import split_named
from levelcast.telemetry.tables import read_table, write_table


def run(job: Job) -> None:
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
