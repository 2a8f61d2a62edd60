"""Enters the run in the ledger, and scores earlier forecasts and the previous forecaster.

The ledger is no input of the job: it grows as the job runs, and a clone may be without it.
"""

import os
from pathlib import Path
from typing import Any

from levelcast.calibration.choice import evidence_by_split
from levelcast.calibration.outcomes import Outcomes
from levelcast.calibration.params import CalibrationParams
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.core.spreadsheets import write_csv
from levelcast.forecast.ledger.entries import Edition, append, read_entries
from levelcast.forecast.ledger.present import Present
from levelcast.forecast.ledger.succession import compare_with_previous
from levelcast.forecast.ledger.track_record import judge_forecasts, summarise
from levelcast.games.interface import Level
from levelcast.stages.catalogue import catalogue_of
from levelcast.stages.gathering import REVIEW, gather_simulations
from levelcast.stages.gathering_players import gather_guests
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.paths import METRICS
from levelcast.stages.rehearse import facts_of
from levelcast.stages.split import splits_of
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.tables import read_table

LEDGERS = Path("ledger")


def run(job: Job) -> None:
    ledger, levels = LEDGERS / job.param("study", str), levels_of(job)
    present = _present(job, levels)
    today = present.record(job.input("forecaster"))
    # `dvc exp run` tries a variation, whose forecasts nobody will act on.
    if variation := "DVC_EXP_BASELINE_REV" in os.environ:
        print("A DVC experiment is not entered in the ledger.")
    else:
        print(f"In the ledger as {append(ledger, today, job.input('forecaster')).folder}")
    entries = [entry for entry in read_entries(ledger) if entry.record.same_players(today)]
    judged, seed = judge_forecasts(entries, today, present), job.param("seed", int)
    review: dict[str, Any] = {
        "recorded": not variation,
        "comparison": compare_with_previous(entries, today, present, game_of(job), levels, seed),
        "ledger": summarise(judged, present.coverage),
    }
    write_json(job.draft / REVIEW, review)
    write_csv(judged, job.draft / "ledger.csv", float_format="%.6g")
    if review["comparison"]["lack"] is None or review["ledger"]["scores"]:
        _track(job, review)


def _present(job: Job, levels: dict[str, Level]) -> Present:
    params, splits, facts = job.param("forecast", CalibrationParams), splits_of(job), facts_of(job)
    rates, catalogue = read_table(job.input("tables") / "rates.parquet"), catalogue_of(job)
    simulations = {**gather_simulations(job, splits), **gather_guests(job)}
    chosen = read_json(job.input("evaluation") / METRICS)["chosen"]
    return Present(
        editions={
            name: Edition(level, levels[name].version) for name, level in catalogue.families.items()
        },
        retired=set(catalogue.old),
        outcomes=Outcomes(rates, splits, list(facts), params.fewest_players),
        evidence=evidence_by_split(
            simulations, splits, facts, job.param("simulation.overtime", int)
        ),
        teams={split: choice["team"] for split, choice in chosen.items()},
        trained_on=splits[MAIN_SPLIT].learnt,
        coverage=params.coverage,
    )


def _track(job: Job, review: dict[str, Any]) -> None:
    from levelcast.stages.tracking import tracked_run  # MLflow takes seconds to import

    comparison = review["comparison"]
    params = {"previous": comparison.get("entry"), "forecast": job.param("forecast", dict)}
    with tracked_run(job, "review", "review", params) as tracked:
        tracked.log_metrics(comparison | {"ledger": review["ledger"]["scores"]})
        for name in (REVIEW, "ledger.csv"):
            tracked.log_text((job.draft / name).read_text(encoding="utf-8"), name)
