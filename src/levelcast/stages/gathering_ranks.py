"""A study without players, gathered from a job's inputs and ranked."""

import pandas as pd

from levelcast.calibration.choice import SIMULATED, Evidence
from levelcast.calibration.params import CalibrationParams
from levelcast.calibration.ranking import rank_levels, strongest_team
from levelcast.reports.ranking import RankedStudy
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import levels_of
from levelcast.telemetry.tables import read_table


def gather_ranks(job: Job) -> RankedStudy:
    levels, order = levels_of(job), catalogue_of(job).current
    limits = {name: levels[name].move_limit for name in order}
    evidence = Evidence(_attempts(job), {}, job.param("simulation.overtime", int))
    team = strongest_team(evidence, job.param("forecast", CalibrationParams))
    ranked = rank_levels(evidence, team, limits).loc[order]

    def agreement(agent: str) -> float | None:
        own = rank_levels(evidence, {agent: evidence.attempts[agent]}, limits)["difficulty"]
        varies = min(own.nunique(), ranked["difficulty"].nunique()) > 1
        return float(own.corr(ranked["difficulty"])) if varies else None

    wins = {agent: table.groupby("level")["won"].mean() for agent, table in evidence.tables.items()}
    return RankedStudy(
        name=job.param("study", str),
        game=job.param("game", str),
        team=team,
        levels=ranked,
        wins=pd.DataFrame(wins).loc[order].astype(float),
        agreement={agent: agreement(agent) for agent in evidence.tables},
        skipped=job.param("skipped", dict),
        extras=job.param("extras", list),
    )


def _attempts(job: Job) -> dict[str, pd.DataFrame]:
    shards: dict[str, list[pd.DataFrame]] = {}
    for path in job.inputs("shards"):
        if len(table := read_table(path, SIMULATED)):
            shards.setdefault(path.parent.name, []).append(table)
    return {agent: pd.concat(parts, ignore_index=True) for agent, parts in shards.items()}
