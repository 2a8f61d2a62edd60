"""Calibrates and scores the forecaster and every agent, with an MLflow run for each."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from levelcast.calibration.params import FORECASTER
from levelcast.core.files import write_json
from levelcast.core.spreadsheets import csv_text, write_csv
from levelcast.reports.figures import fit_figure, forecast_figure
from levelcast.reports.metrics import study_metrics, write_forecasts
from levelcast.reports.study import Study
from levelcast.stages.gathering import gather_study
from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import CHOICE, METRICS
from levelcast.stages.tracking import tracked_run
from levelcast.telemetry.params import MAIN_SPLIT

_UNPLAYED_COLUMNS = ["level", "rate", "low", "high", "provisional", "warnings"]


def run(job: Job) -> None:
    study = gather_study(job)
    shipped, metrics = study.evaluation.forecaster.shipped, study_metrics(study)
    choice = {
        "team": shipped.team,
        "calibration": shipped.fitted.calibration.model_dump(mode="json"),
        "cohorts": _cohorts(study),
        "order": study.order,
        "calibrated_on": list(study.evaluation.outcomes.settled.index),
    }
    write_json(job.draft / CHOICE, choice)
    write_json(job.draft / METRICS, metrics)
    write_forecasts(study, job.draft / "forecasts.csv")
    unplayed = _with_warnings_joined(study.unseen[study.unseen["observed"].isna()])
    write_csv(unplayed[_UNPLAYED_COLUMNS], job.draft / "unplayed.csv", float_format="%.6g")
    figures = metrics["forecast"][FORECASTER] | {"cohorts": metrics.get("cohorts", {})}
    _track(job, study, FORECASTER, {"team": shipped.team}, figures)
    for agent in study.evaluation.agents:
        params: dict[str, Any] = {"agent": job.param(f"agents.{agent}", dict)}
        speed = {"seconds": study.seconds.get(agent), "moves_per_second": study.speed(agent)}
        figures = metrics["forecast"][agent] | speed
        if network := params["agent"].get("network"):
            params["network"] = job.param(f"networks.{network}", dict)
            figures |= metrics["policy"].get(network, {})
        _track(job, study, agent, params, figures)


def _cohorts(study: Study) -> dict[str, Any]:
    if study.players is None:
        return {}
    shares = {each["name"]: each["share"] for each in study.players.groups[MAIN_SPLIT]["cohorts"]}
    return {
        name: {
            "share": shares[name],
            "team": model.team,
            "calibration": model.calibration.model_dump(mode="json"),
        }
        for name, model in study.players.cohorts.shipped.items()
    }


def _track(job: Job, study: Study, name: str, params: dict, figures: dict) -> None:
    shared = {
        key: job.param(key, dict) for key in ("telemetry", "splits", "simulation", "forecast")
    }
    forecasts = study.evaluation.results[name].forecasts
    kind, title = (FORECASTER, name) if name == FORECASTER else ("agent", f"agent {name}")
    with tracked_run(job, kind, title, params | shared) as tracked:
        tracked.log_metrics(figures)
        tracked.log_text(_page([forecast_figure(forecasts), fit_figure(forecasts)]), "plots.html")
        tracked.log_text(csv_text(_with_warnings_joined(forecasts)), "forecasts.csv")


def _with_warnings_joined(forecasts: pd.DataFrame) -> pd.DataFrame:
    if "warnings" not in forecasts:
        return forecasts
    return forecasts.assign(warnings=["; ".join(each) for each in forecasts["warnings"]])


def _page(figures: list[go.Figure]) -> str:
    """One for all the plots, since each page carries its own copy of Plotly."""
    plots = (
        figure.to_html(full_html=False, include_plotlyjs=index == 0)
        for index, figure in enumerate(figures)
    )
    return '<!doctype html><meta charset="utf-8">' + "".join(plots)
