"""A study's simulations and networks, gathered from a job's inputs and scored."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd

from levelcast.calibration.choice import SIMULATED, Simulations
from levelcast.calibration.cross_fitting import cross_fitted
from levelcast.calibration.evaluation import evaluate
from levelcast.calibration.params import CalibrationParams
from levelcast.reports.study import Study
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.gathering_players import gather_guests, gather_players
from levelcast.stages.jobs.job import Job
from levelcast.stages.jobs.receipts import read_receipt
from levelcast.stages.loading import has_synthetic_players
from levelcast.stages.paths import ANY_SPLIT
from levelcast.stages.rehearse import facts_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.params import is_inner
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table

REVIEW = "review.json"
_BASELINES = ("random", "greedy")


def gather_study(job: Job) -> Study:
    params, splits = job.param("forecast", CalibrationParams), splits_of(job)
    rates = read_table(job.input("tables") / "rates.parquet")
    simulations, facts = gather_simulations(job, splits), facts_of(job)
    kinds = {name: _kind(job, name) for name in simulations}
    plain = [name for name, kind in kinds.items() if kind in _BASELINES]
    overtime = job.param("simulation.overtime", int)
    evaluation = evaluate(
        rates,
        splits,
        simulations,
        facts,
        params,
        overtime=overtime,
        baseline_agents=plain,
        guests=gather_guests(job),
    )
    catalogue = catalogue_of(job)
    return Study(
        name=job.param("study", str),
        game=job.param("game", str),
        synthetic=has_synthetic_players(job),
        rates=rates,
        evaluation=evaluation,
        players=gather_players(job, evaluation),
        kinds=kinds,
        order=catalogue.current,
        retired=catalogue.old,
        pass_rate=job.param("telemetry", dict),
        accuracy=_by_network(job, "accuracy.json"),
        curves=_by_network(job, "curves.json"),
        seconds=_seconds(job),
        skipped=job.param("skipped", dict),
        extras=job.param("extras", list),
    )


def gather_simulations(job: Job, splits: dict[str, Split]) -> Simulations:
    shards = defaultdict(list)
    for path in job.inputs("shards"):
        shards[path.parts[-3:-1]].append(read_table(path, SIMULATED))
    tables: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for (split, agent), parts in shards.items():
        table = pd.concat([part for part in parts if len(part)], ignore_index=True)
        tables[agent] |= dict.fromkeys(splits if split == ANY_SPLIT else [split], table)
    return {agent: cross_fitted(by_split, splits) for agent, by_split in tables.items()}


def _kind(job: Job, agent: str) -> str:
    kind: str = job.param(f"agents.{agent}.kind", str)
    tuned = kind == "imitation" and not _imitates(job, job.param(f"agents.{agent}.network", str))
    return "fine_tuned" if tuned else kind


def _imitates(job: Job, network: str) -> bool:
    return bool(job.param(f"networks.{network}.method", str) == "imitation")


def _by_network(job: Job, file: str) -> dict[str, dict[str, Any]]:
    """Of the networks that are measured against players' moves."""
    documents: dict[str, dict[str, Any]] = defaultdict(dict)
    for folder in job.inputs("networks"):
        if _imitates(job, folder.name):
            documents[folder.name][folder.parent.name] = json.loads((folder / file).read_bytes())
    return dict(documents)


def _seconds(job: Job) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for path in job.inputs("shards"):
        if not is_inner(path.parts[-3]) and (receipt := read_receipt(path)):
            seconds[path.parent.name] += receipt.seconds
    return dict(seconds)
