"""One function for each rule of workflow/rules/report.smk."""

import shutil
from pathlib import Path
from typing import Any

from levelcast.core.documents import read_json
from levelcast.core.files import write_csv, write_json
from levelcast.design.advice import advice_on
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.ledger import LevelVersion, append, read_entries
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.review import Snapshot, compare_with_previous, score_ledger, summarise
from levelcast.forecast.scores import Outcomes
from levelcast.forecast.selection import evidence_by_split
from levelcast.games.interface import Level
from levelcast.pipeline.inputs import (
    DETAILS,
    METRICS,
    catalogue_of,
    facts_of,
    game_of,
    levels_of,
    splits_of,
)
from levelcast.pipeline.job import Job
from levelcast.pipeline.tracking import is_variation
from levelcast.reports.rendering import write_report
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.quality import read_summary
from levelcast.telemetry.tables import read_table

LEDGERS = Path("ledger")  # no input of a job: it grows as one runs, and a clone may be without it
REVIEW = "review.json"
ADVICE = "advice.json"


def advise(job: Job) -> None:
    forecaster = Forecaster.load(job.input("forecaster"), game_of(job))
    rows = read_json(job.input("evaluation") / DETAILS)["levels"]
    unreleased = [row for row in rows if row.get("observed") is None]
    band = job.param("band.low", float), job.param("band.high", float)
    levels = advice_on(forecaster, unreleased, levels_of(job), band, job.param("seed", int))
    write_json(job.draft / ADVICE, {"forecaster": forecaster.id, "band": band, "levels": levels})


def report(job: Job) -> None:
    metrics, details = (read_json(job.input("evaluation") / name) for name in (METRICS, DETAILS))
    write_report(
        job.draft,
        metrics,
        details,
        read_json(job.input("advice") / ADVICE),
        review=read_json(job.input("review") / REVIEW) if job.inputs("review") else None,
        faults=read_summary(job.input("quality").parent) if job.inputs("quality") else None,
        params={key: job.param(key, dict) for key in ("networks", "agents")},
        results=job.input("evaluation").parent,
    )


def publish_metrics(job: Job) -> None:
    shutil.copyfile(job.input("evaluation") / METRICS, job.draft)


def review(job: Job) -> None:
    ledger, levels = LEDGERS / job.param("study", str), levels_of(job)
    snapshot = _snapshot(job, levels)
    today = snapshot.record(job.input("forecaster"))
    if variation := is_variation():
        print("A DVC experiment is not entered in the ledger.")
    else:
        print(f"In the ledger as {append(ledger, today, job.input('forecaster')).folder}")
    entries = [entry for entry in read_entries(ledger) if entry.record.same_players(today)]
    table, seed = score_ledger(entries, today, snapshot), job.param("seed", int)
    review: dict[str, Any] = {
        "recorded": not variation,
        "comparison": compare_with_previous(entries, today, snapshot, game_of(job), levels, seed),
        "ledger": summarise(table, snapshot.coverage),
    }
    write_json(job.draft / REVIEW, review)
    write_csv(table, job.draft / "ledger.csv", float_format="%.6g")


def _snapshot(job: Job, levels: dict[str, Level]) -> Snapshot:
    # It loads statsmodels, which takes seconds, and the other rules do without it.
    from levelcast.pipeline.calibrate import (
        read_player_simulations,
        read_simulations,
        unwinnable_levels,
    )

    params, splits, facts = job.param("forecast", CalibrationParams), splits_of(job), facts_of(job)
    rates, catalogue = read_table(job.input("tables") / "rates.parquet"), catalogue_of(job)
    simulations = {**read_simulations(job), **read_player_simulations(job)}
    overtime, families = job.param("simulation.overtime", int), catalogue.families.items()
    chosen = read_json(job.input("evaluation") / METRICS)["chosen"]
    outcomes = Outcomes(rates, splits, list(facts), params.fewest_players)
    evidence = evidence_by_split(simulations, splits, facts, overtime)
    return Snapshot(
        versions={name: LevelVersion(level, levels[name].version) for name, level in families},
        retired=set(catalogue.old),
        outcomes=outcomes,
        evidence=evidence,
        teams={split: choice["team"] for split, choice in chosen.items()},
        trained_on=splits[MAIN_SPLIT].learnt,
        coverage=params.coverage,
        unwinnable=unwinnable_levels(job, outcomes, evidence[MAIN_SPLIT]),
    )
