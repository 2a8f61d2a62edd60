"""One function for each rule of workflow/rules/calibrate.smk."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from levelcast.agents.params import AgentParams, ImitationParams
from levelcast.agents.reference import REFERENCE_PLAYERS
from levelcast.core.documents import read_json
from levelcast.core.files import write_csv, write_json
from levelcast.forecast.causes import fault_warnings, faults_of, with_zero_rates
from levelcast.forecast.evaluation import Evaluation, evaluate_forecasts
from levelcast.forecast.manifest import Cohort, NamedAgent, write_forecaster
from levelcast.forecast.params import FORECASTER, CalibrationParams
from levelcast.forecast.predictors import cross_fitted, measures_in
from levelcast.forecast.ranking import agreement, rank_levels, strongest_team
from levelcast.forecast.reference_rate import USUAL_PLAYER, reference_warning, with_wilson_interval
from levelcast.forecast.scores import Outcomes
from levelcast.forecast.selection import SIMULATED, Evidence, Simulations
from levelcast.pipeline.inputs import (
    ANY_SPLIT,
    CHOICE,
    DETAILS,
    METRICS,
    catalogue_of,
    facts_of,
    game_of,
    has_synthetic_players,
    infos_of,
    levels_of,
    splits_of,
)
from levelcast.pipeline.job import Job, read_receipt
from levelcast.players.forecasts import forecast_cohorts, player_agent_name
from levelcast.players.params import POOLED, purpose_of
from levelcast.reports.metrics import Findings, records
from levelcast.telemetry.database import database, parquet
from levelcast.telemetry.params import MAIN_SPLIT, SplitParams
from levelcast.telemetry.rates import totals_by_player
from levelcast.telemetry.tables import read_schema, read_table

Document = dict[str, Any]

_BASELINE_KINDS = ("random", "greedy")
_UNPLAYED_COLUMNS = ["level", "rate", "low", "high", "provisional", "warnings"]


def evaluate(job: Job) -> None:
    """Writes the metrics, the report's details, and all that `save_forecaster` needs to know."""
    metrics, details, choice = _calibrate(job) if job.inputs("tables") else _rank(job)
    study = {"name": job.param("study", str), "game": job.param("game", str)}
    write_json(job.draft / METRICS, metrics | {"skipped": job.param("skipped", dict)})
    write_json(job.draft / DETAILS, study | details)
    write_json(job.draft / CHOICE, choice)


def save_forecaster(job: Job) -> None:
    choice = read_json(job.input("evaluation") / CHOICE)
    team, cohorts = choice.pop("team"), choice.pop("cohorts")
    player_networks = {
        player_agent_name(folder.parent.name, agent): folder / agent
        for folder in job.inputs("teams")
        for agent in read_json(folder / "team.json")["agents"]
    }

    def named(agent: str, attempts: int) -> NamedAgent:
        if agent not in player_networks:
            params = job.param(f"agents.{agent}", AgentParams)
            return NamedAgent(name=agent, params=params.model_copy(update={"attempts": attempts}))
        temperature = job.param("players.temperature", float)
        params = ImitationParams(network=agent, temperature=temperature, attempts=attempts)
        purpose = purpose_of(player_networks[agent].name)
        return NamedAgent(name=agent, params=params, purpose=purpose)

    for name, cohort in cohorts.items():
        own = [named(*each) for each in cohort.pop("team").items() if each[0] not in team]
        cohorts[name] = Cohort(agents=tuple(own), **cohort)
    origin = {"study": job.param("study", str), "seed": job.param("seed", int)}
    write_forecaster(
        job.draft,
        game_of(job),
        agents=[named(*each) for each in team.items()],
        networks={folder.name: folder for folder in job.inputs("networks")} | player_networks,
        cohorts=cohorts,
        overtime=job.param("simulation.overtime", int),
        batch=job.param("simulation.batch", int),
        trained_on=origin | choice.pop("trained_on"),
        **choice,
    )


def _calibrate(job: Job) -> tuple[Document, Document, Document]:
    findings = _findings(job)
    shipped, metrics = findings.evaluation.forecaster.shipped, findings.metrics()
    unplayed = _with_warnings_joined(findings.unseen[findings.unseen["observed"].isna()])
    write_csv(findings.forecasts(), job.draft / "forecasts.csv", float_format="%.6g")
    write_csv(unplayed[_UNPLAYED_COLUMNS], job.draft / "unplayed.csv", float_format="%.6g")
    choice = {
        "team": shipped.team,
        "calibration": shipped.fitted.calibration.model_dump(mode="json"),
        "cohorts": _shipped_cohorts(findings),
        "order": catalogue_of(job).current,
        "known": _known_levels(job),
        "synthetic": findings.synthetic,
        "pass_rate": findings.pass_rate,
        "trained_on": {
            "data_hash": job.input_digest("tables"),
            "levels": splits_of(job)[MAIN_SPLIT].learnt,
            "calibrated_on": list(findings.evaluation.outcomes.settled.index),
            "held_out": {
                key: metrics["forecast"][FORECASTER][key] for key in ("levels", "mae", "coverage")
            },
        },
    }
    return metrics, findings.details(), choice


def _known_levels(job: Job) -> Document:
    """By content. Of two levels that are the same, the earlier speaks for both."""
    levels, known = levels_of(job), dict[str, Document]()
    for name, info in infos_of(job, ordered=len(splits_of(job)) == 1).items():
        said = info.model_dump(exclude_defaults=True) | {"name": name}
        known.setdefault(levels[name].version, said)
    return known


def _rank(job: Job) -> tuple[Document, Document, Document]:
    """For a study without players, whose `policy` and `forecast` have nothing to be scored on.

    Where a reference player is a candidate, it alone ranks the levels, and its rates are given.
    """
    levels, order = levels_of(job), catalogue_of(job).current
    limits = {name: levels[name].move_limit for name in order}
    tables = {agent: table for (_, agent), table in _read_shards(job, "shards", SIMULATED).items()}
    evidence = Evidence(tables, {}, job.param("simulation.overtime", int))
    params = job.param("forecast", CalibrationParams)
    kinds = {agent: job.param(f"agents.{agent}.kind", str) for agent in tables}
    references = [agent for kind in REFERENCE_PLAYERS for agent in tables if kinds[agent] == kind]
    offered = [agent for agent in references if agent in (params.candidates or tables)]
    leader = min(offered, key=lambda agent: kinds[agent] != USUAL_PLAYER, default=None)
    team = evidence.team([leader], params.attempts) if leader else strongest_team(evidence, params)
    ranked, agents = rank_levels(evidence, team, limits).loc[order], {}
    for agent, table in tables.items():
        rates = table.groupby("level")["won"].mean()[order].astype(float)
        alone = rank_levels(evidence, {agent: evidence.attempts[agent]}, limits)
        ranked[f"agent_rate_{agent}"] = rates
        agents[agent] = {
            "rate": rates.mean(),
            "never_won": int((rates == 0).sum()),
            "agreement": agreement(alone, ranked),
        }
    never_won = ranked.filter(like="agent_rate_").max(axis=1) == 0
    faults = _faults_by_level(job, ranked.index[never_won])
    warnings = [
        fault_warnings(faults.get(name, [])) or ["no agent ever won it"] * int(never_won[name])
        for name in order
    ]
    ranked, caveats, cohorts = ranked.reset_index(), [], {}
    if leader:
        played = tables[leader][tables[leader]["attempt"] < team[leader]]
        rates = played.groupby("level")["won"].mean()[order].to_numpy(float)
        estimates = with_wilson_interval(rates, team[leader])._asdict()
        ranked = with_zero_rates(ranked.assign(**estimates), faults)
        caveats = [reference_warning(kinds[leader])]
        cohorts = {it: {"team": {it: evidence.attempts[it]}} for it in references if it != leader}
    hardest_first = _with_warnings_joined(ranked.assign(warnings=[it + caveats for it in warnings]))
    hardest_first = hardest_first.sort_values("rank", kind="stable")
    write_csv(hardest_first, job.draft / "ranking.csv", float_format="%.6g")
    metrics = {
        "players": "none",
        "calibrated": False,
        "reference_player": leader and kinds[leader],
        "default": FORECASTER,
        "policy": {},
        "forecast": {},
        "team": team,
        "agents": agents,
        "hardest_first": hardest_first["level"].tolist(),
    }
    data_hash = job.input_digest("levels")
    choice = {
        "team": team,
        "calibration": None,
        "ranking": {"eases": ranked["ease"].tolist()},
        "cohorts": cohorts,
        "order": order,
        "known": {levels[name].version: {"name": name} for name in reversed(order)},
        "synthetic": False,
        "pass_rate": {},
        "trained_on": {"data_hash": data_hash, "levels": order, "calibrated_on": []},
    }
    return metrics, {"levels": records(ranked.assign(warnings=warnings))}, choice


def unwinnable_levels(job: Job, outcomes: Outcomes, evidence: Evidence) -> dict[str, list[str]]:
    """The unsettled levels that `check` proves lost, and why. Anyone's win would disprove that."""
    won = {*outcomes.first_players.query("wins > 0").index}
    won |= {level for it in evidence.tables.values() for level in it["level"][it["won"]].unique()}
    return _faults_by_level(job, (name for name in outcomes.unsettled if name not in won))


def _faults_by_level(job: Job, names: Iterable[str]) -> dict[str, list[str]]:
    game, levels = game_of(job), levels_of(job)
    return {name: faults for name in names if (faults := faults_of(game, levels[name]))}


def read_simulations(job: Job) -> Simulations:
    splits = splits_of(job)
    tables: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for (split, agent), table in _read_shards(job, "shards", SIMULATED).items():
        tables[agent] |= dict.fromkeys(splits if split == ANY_SPLIT else [split], table)
    return {agent: cross_fitted(by_split, splits) for agent, by_split in tables.items()}


def read_player_simulations(job: Job) -> Simulations:
    """Of the cohorts' and the strategies' agents, which the forecaster may also choose."""
    if job.param("splits", SplitParams).inner_names:
        return {}  # they are not cross-fitted, so on the training levels they would look too good
    tables: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    shards = _read_shards(job, "player_shards", [*SIMULATED, "agent"])
    for (approach, split), table in shards.items():
        for agent, own in table[table["agent"] != POOLED].groupby("agent", sort=False):
            tables[player_agent_name(approach, str(agent))][split] = own.drop(columns="agent")
    return tables


def _read_shards(job: Job, name: str, columns: list[str]) -> dict[tuple[str, ...], pd.DataFrame]:
    """Joined by the two folders that they lie in. Empty ones are left out."""
    shards = defaultdict(list)
    for path in job.inputs(name):
        if len(table := read_table(path, [*columns, *measures_in(read_schema(path).names)])):
            shards[path.parts[-3:-1]].append(table)
    return {folders: pd.concat(parts, ignore_index=True) for folders, parts in shards.items()}


def _findings(job: Job) -> Findings:
    rates, simulations = read_table(job.input("tables") / "rates.parquet"), read_simulations(job)
    kinds = {name: _kind(job, name) for name in simulations}
    with database(1) as db:
        by_player = totals_by_player(db, parquet(job.input("tables") / "attempts.parquet"))
    evaluation = evaluate_forecasts(
        rates,
        splits_of(job),
        simulations,
        facts_of(job),
        job.param("forecast", CalibrationParams),
        overtime=job.param("simulation.overtime", int),
        baseline_agents=[name for name, kind in kinds.items() if kind in _BASELINE_KINDS],
        player_agents=read_player_simulations(job),
        by_player=by_player,
    )
    accuracy: dict[str, Document] = defaultdict(dict)
    curves = {}
    for folder in job.inputs("networks"):
        is_planner = job.param(f"networks.{folder.name}.method", str) == "planner"
        # The others are not measured against players' moves.
        if _imitates(job, folder.name) or (is_planner and (folder / "accuracy.json").exists()):
            accuracy[folder.name][folder.parent.name] = read_json(folder / "accuracy.json")
            if folder.parent.name == MAIN_SPLIT and not is_planner:
                curves[folder.name] = json.loads((folder / "curves.json").read_bytes())
    seconds: dict[str, float] = defaultdict(float)
    for path in job.inputs("shards"):
        if receipt := read_receipt(path):
            seconds[path.parent.name] += receipt.seconds
    return Findings(
        evaluation,
        rates,
        synthetic=has_synthetic_players(job),
        kinds=kinds,
        retired=catalogue_of(job).old,
        pass_rate=job.param("telemetry", dict),
        accuracy=accuracy,
        curves=curves,
        seconds=seconds,
        unwinnable=unwinnable_levels(job, evaluation.outcomes, evaluation.evidence[MAIN_SPLIT]),
        **_player_findings(job, evaluation),
    )


def _kind(job: Job, agent: str) -> str:
    kind: str = job.param(f"agents.{agent}.kind", str)
    tuned = kind == "imitation" and not _imitates(job, job.param(f"agents.{agent}.network", str))
    return "fine_tuned" if tuned else kind


def _imitates(job: Job, network: str) -> bool:
    return bool(job.param(f"networks.{network}.method", str) == "imitation")


def _player_findings(job: Job, evaluation: Evaluation) -> dict[str, Any]:
    folders = {folder.name: folder for folder in job.inputs("groups")}
    if not folders:
        return {}
    groups = {split: read_json(folder / "cohorts.json") for split, folder in folders.items()}
    rates = {}
    for split, found in groups.items():
        if names := [cohort["name"] for cohort in found["cohorts"]]:
            table = read_table(folders[split] / "rates.parquet")
            rates[split] = {name: table[table["cohort"] == name] for name in names}
    teams: dict[str, Document] = defaultdict(dict)
    for folder in job.inputs("teams"):
        teams[folder.parent.name][folder.name] = read_json(folder / "team.json")
    players = {
        "groups": groups,
        "analysis": read_json(folders[MAIN_SPLIT] / "analysis.json"),
        "teams": teams,
        **{path.stem: read_json(path) for path in job.inputs("findings")},
    }
    return {"players": players, "cohorts": forecast_cohorts(evaluation, rates)}


def _shipped_cohorts(findings: Findings) -> Document:
    if not (findings.players and findings.cohorts):
        return {}
    shares = {it["name"]: it["share"] for it in findings.players["groups"][MAIN_SPLIT]["cohorts"]}
    return {
        name: {
            "share": shares[name],
            "team": model.team,
            "calibration": model.calibration.model_dump(mode="json"),
        }
        for name, model in findings.cohorts.shipped.items()
    }


def _with_warnings_joined(forecasts: pd.DataFrame) -> pd.DataFrame:
    if "warnings" not in forecasts:
        return forecasts
    return forecasts.assign(warnings=["; ".join(each) for each in forecasts["warnings"]])
