"""One function for each rule of workflow/rules/calibrate.smk."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from levelcast.agents.params import AgentParams, ImitationParams
from levelcast.core.documents import read_json, validate
from levelcast.core.files import csv_text, write_csv, write_json
from levelcast.forecast.calibration import Calibration
from levelcast.forecast.evaluation import Evaluation, evaluate_forecasts
from levelcast.forecast.manifest import Cohort, NamedAgent, write_forecaster
from levelcast.forecast.params import FORECASTER, CalibrationParams
from levelcast.forecast.predictors import cross_fitted
from levelcast.forecast.ranking import Ranking, rank_levels, strongest_team
from levelcast.forecast.selection import SIMULATED, Evidence, Simulations
from levelcast.pipeline.inputs import (
    ANY_SPLIT,
    CHOICE,
    METRICS,
    catalogue_of,
    facts_of,
    game_of,
    has_synthetic_players,
    levels_of,
    splits_of,
)
from levelcast.pipeline.job import Job, read_receipt
from levelcast.pipeline.tracking import tracked_run
from levelcast.players.forecasts import forecast_cohorts, guest_name
from levelcast.players.params import POOLED, purpose_of
from levelcast.reports.figures import fit_figure, forecast_figure
from levelcast.reports.metrics import Players, Study, study_metrics, write_forecasts
from levelcast.reports.ranking import RankedStudy, ranking_metrics
from levelcast.telemetry.params import MAIN_SPLIT, SplitParams, is_inner
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table

# What player modelling found, gathered from a job's inputs.


def gather_guests(job: Job) -> Simulations:
    """The approaches' agents, for the forecaster to choose from."""
    if job.param("splits", SplitParams).inner_names:
        return {}  # they are not cross-fitted, so on the training levels they would look too good
    shards = defaultdict(list)
    for path in job.inputs("player_shards"):
        if len(table := read_table(path, [*SIMULATED, "agent"])):
            shards[path.parts[-3:-1]].append(table[table["agent"] != POOLED])
    guests: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for (approach, split), parts in shards.items():
        for agent, table in pd.concat(parts, ignore_index=True).groupby("agent", sort=False):
            guests[guest_name(approach, str(agent))][split] = table[SIMULATED]
    return guests


def gather_players(job: Job, evaluation: Evaluation) -> Players | None:
    folders = {folder.name: folder for folder in job.inputs("groups")}
    if not folders:
        return None
    groups = {split: read_json(folder / "cohorts.json") for split, folder in folders.items()}
    rates = {}
    for split, found in groups.items():
        if names := [cohort["name"] for cohort in found["cohorts"]]:
            table = read_table(folders[split] / "rates.parquet")
            rates[split] = {name: table[table["cohort"] == name] for name in names}
    teams: dict[str, dict[str, dict]] = defaultdict(dict)
    for folder in job.inputs("teams"):
        teams[folder.parent.name][folder.name] = read_json(folder / "team.json")
    comparison, demands = map(read_json, job.inputs("findings"))
    return Players(
        groups=groups,
        analysis=read_json(folders[MAIN_SPLIT] / "analysis.json"),
        teams=dict(teams),
        comparison=comparison,
        demands=demands,
        cohorts=forecast_cohorts(evaluation, rates),
    )


# A study's simulations and networks, gathered from a job's inputs and scored.


REVIEW = "review.json"
_BASELINES = ("random", "greedy")


def gather_study(job: Job) -> Study:
    params, splits = job.param("forecast", CalibrationParams), splits_of(job)
    rates = read_table(job.input("tables") / "rates.parquet")
    simulations, facts = gather_simulations(job, splits), facts_of(job)
    kinds = {name: _kind(job, name) for name in simulations}
    plain = [name for name, kind in kinds.items() if kind in _BASELINES]
    overtime = job.param("simulation.overtime", int)
    evaluation = evaluate_forecasts(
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


# Calibrates and scores the forecaster and every agent, with an MLflow run for each.


_UNPLAYED_COLUMNS = ["level", "rate", "low", "high", "provisional", "warnings"]


def evaluate(job: Job) -> None:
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
        key: job.setting(key, dict) for key in ("telemetry", "splits", "simulation", "forecast")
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


# A study without players, gathered from a job's inputs and ranked.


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


# Ranks the levels of a study without players, with an MLflow run for the ranking.


_TABLE = "ranking.csv"


def rank(job: Job) -> None:
    study = gather_ranks(job)
    metrics = ranking_metrics(study)
    choice = {"team": study.team, "eases": study.levels["ease"].to_dict()}
    write_json(job.draft / CHOICE, choice)
    write_json(job.draft / METRICS, metrics)
    write_csv(study.table, job.draft / _TABLE, float_format="%.6g")
    params = {"team": study.team, "calibrated": False}
    with tracked_run(job, FORECASTER, FORECASTER, params) as tracked:
        tracked.log_metrics(metrics["agents"])
        tracked.log_text((job.draft / _TABLE).read_text(encoding="utf-8"), _TABLE)


# The chosen agents with their networks and calibration, as one folder to hand to designers.


def save_forecaster(job: Job) -> None:
    file = job.input("evaluation") / CHOICE
    choice = read_json(file)
    networks = {folder.name: folder for folder in job.inputs("networks")}
    guests = {
        guest_name(folder.parent.name, agent): folder / agent
        for folder in job.inputs("teams")
        for agent in read_json(folder / "team.json")["agents"]
    }

    def named(agent: str, attempts: int) -> NamedAgent:
        if agent not in guests:
            params = job.param(f"agents.{agent}", AgentParams)
            return NamedAgent(name=agent, params=params.model_copy(update={"attempts": attempts}))
        temperature = job.param("players.temperature", float)
        params = ImitationParams(network=agent, temperature=temperature, attempts=attempts)
        return NamedAgent(name=agent, params=params, purpose=purpose_of(guests[agent].name))

    cohorts = {
        name: Cohort(
            share=cohort["share"],
            agents=tuple(
                named(agent, attempts)
                for agent, attempts in cohort["team"].items()
                if agent not in choice["team"]
            ),
            calibration=cohort["calibration"],
        )
        for name, cohort in choice["cohorts"].items()
    }
    write_forecaster(
        job.draft,
        game_of(job),
        agents=[named(agent, attempts) for agent, attempts in choice["team"].items()],
        networks=networks | guests,
        cohorts=cohorts,
        calibration=validate(Calibration, choice["calibration"], file=file),
        order=choice["order"],
        overtime=job.param("simulation.overtime", int),
        batch=job.param("simulation.batch", int),
        synthetic=has_synthetic_players(job),
        pass_rate=job.param("telemetry", dict),
        trained_on={
            "study": job.param("study", str),
            "seed": job.param("seed", int),
            "data_hash": job.input_digest("tables"),
            "levels": splits_of(job)[MAIN_SPLIT].learnt,
            "calibrated_on": choice["calibrated_on"],
        },
    )


# The forecaster of a study without players: it has a ranking in place of a calibration.


def save_ranker(job: Job) -> None:
    choice = read_json(job.input("evaluation") / CHOICE)

    def named(agent: str, attempts: int) -> NamedAgent:
        params = job.param(f"agents.{agent}", AgentParams)
        return NamedAgent(name=agent, params=params.model_copy(update={"attempts": attempts}))

    write_forecaster(
        job.draft,
        game_of(job),
        agents=[named(agent, attempts) for agent, attempts in choice["team"].items()],
        networks={folder.name: folder for folder in job.inputs("networks")},
        calibration=None,
        ranking=Ranking(eases=tuple(choice["eases"].values())),
        order=list(choice["eases"]),
        overtime=job.param("simulation.overtime", int),
        batch=job.param("simulation.batch", int),
        synthetic=False,
        pass_rate={},
        trained_on={
            "study": job.param("study", str),
            "seed": job.param("seed", int),
            "data_hash": job.input_digest("levels"),
            "levels": list(choice["eases"]),
            "calibrated_on": [],
        },
    )
