"""One function for each rule of workflow/rules/report.smk."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from levelcast.core.documents import read_json
from levelcast.core.files import write_csv, write_json
from levelcast.forecast.ledger import Edition, append, read_entries
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.review import Present, compare_with_previous, judge_forecasts, summarise
from levelcast.forecast.scores import Outcomes
from levelcast.forecast.selection import evidence_by_split
from levelcast.games.interface import Level
from levelcast.pipeline.calibrate import (
    REVIEW,
    gather_guests,
    gather_ranks,
    gather_simulations,
    gather_study,
)
from levelcast.pipeline.inputs import METRICS, catalogue_of, facts_of, game_of, levels_of, splits_of
from levelcast.pipeline.job import Job
from levelcast.reports.ranking import write_ranking_report
from levelcast.reports.study import write_report
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.quality import read_summary
from levelcast.telemetry.tables import read_table

# Enters the run in the ledger, and scores earlier forecasts and the previous forecaster.
#
# The ledger is no input of the job: it grows as the job runs, and a clone may be without it.


LEDGERS = Path("ledger")


def review(job: Job) -> None:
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
    from levelcast.pipeline.tracking import tracked_run  # MLflow takes seconds to import

    comparison = review["comparison"]
    params = {"previous": comparison.get("entry"), "forecast": job.param("forecast", dict)}
    with tracked_run(job, "review", "review", params) as tracked:
        tracked.log_metrics(comparison | {"ledger": review["ledger"]["scores"]})
        for name in (REVIEW, "ledger.csv"):
            tracked.log_text((job.draft / name).read_text(encoding="utf-8"), name)


# report.html.


def report(job: Job) -> None:
    review, faults = read_json(job.input("review") / REVIEW), read_summary(job.input("tables"))
    write_report(replace(gather_study(job), review=review, faults=faults), job.draft)


# report.html, for a study without players.


def report_ranking(job: Job) -> None:
    write_ranking_report(gather_ranks(job), job.draft)


# metrics.json, at the top of the study's results.


def publish_metrics(job: Job) -> None:
    shutil.copyfile(job.input("evaluation") / METRICS, job.draft)
