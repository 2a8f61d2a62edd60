"""Calibrates and scores every agent, with an MLflow run for each."""

from typing import Any

from levelcast.core.files import write_json
from levelcast.reports.figures import agent_figures
from levelcast.reports.metrics import study_metrics, write_forecasts, write_metrics
from levelcast.reports.study import Study
from levelcast.stages.gathering import gather_study
from levelcast.stages.jobs.job import Job
from levelcast.stages.paths import CALIBRATION, METRICS
from levelcast.stages.tracking import tracked_run


def run(job: Job) -> None:
    study = gather_study(job)
    shipped = study.evaluation.agents[study.evaluation.params.default].calibration
    write_json(job.draft / CALIBRATION, shipped.model_dump(mode="json"))
    write_metrics(study, job.draft / METRICS)
    write_forecasts(study, job.draft / "forecasts.csv")
    for agent in study.evaluation.agents:
        _track(job, study, agent)


def _track(job: Job, study: Study, agent: str) -> None:
    params: dict[str, Any] = {"agent": job.param(f"agents.{agent}", dict)}
    params |= {
        key: job.param(key, dict) for key in ("telemetry", "splits", "simulation", "forecast")
    }
    metrics = study_metrics(study)
    figures = {
        **metrics["forecast"][agent],
        "seconds": study.seconds.get(agent),
        "moves_per_second": study.moves_per_second(agent),
    }
    if network := params["agent"].get("network"):
        params["network"] = job.param(f"networks.{network}", dict)
        figures |= metrics["policy"][network]
    # One page holds all the plots, since each page carries its own copy of Plotly.
    plots = [
        figure.to_html(full_html=False, include_plotlyjs=index == 0)
        for index, figure in enumerate(agent_figures(study.evaluation, agent).values())
    ]
    with tracked_run(job, "agent", f"agent {agent}", params) as tracked:
        tracked.log_metrics(figures)
        tracked.log_text('<!doctype html><meta charset="utf-8">' + "".join(plots), "plots.html")
        forecasts = study.evaluation.agents[agent].forecasts
        tracked.log_text(forecasts.to_csv(index=False), "forecasts.csv")
