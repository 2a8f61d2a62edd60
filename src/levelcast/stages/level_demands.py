"""How much strategy and sight some levels require, and how much choice they leave."""

import numpy as np
import pandas as pd

from levelcast.agents.imitation import ImitationAgent
from levelcast.core.documents import read_json
from levelcast.core.files import write_json
from levelcast.networks.policy import load_policy
from levelcast.players.demands import choices, choose_levels, requirements
from levelcast.players.params import COHORTS, STRATEGIES, DemandParams
from levelcast.stages.jobs.job import Job
from levelcast.stages.loading import game_of, levels_of
from levelcast.stages.split import splits_of
from levelcast.stages.tracking import tracked_run
from levelcast.telemetry.params import MAIN_SPLIT
from levelcast.telemetry.tables import read_table

_MEASURES = ["strategy", "observability", "agreement", "confidence"]


def run(job: Job) -> None:
    folders = {folder.parent.name: folder for folder in job.inputs("networks")}
    teams = {approach: read_json(folder / "team.json") for approach, folder in folders.items()}
    approach = next((name for name in (STRATEGIES, COHORTS) if teams[name]["baseline"]), None)
    if approach is None:
        write_json(job.draft, {"lack": teams[STRATEGIES]["lack"], "levels": []})
        return

    game, levels, seed = game_of(job), levels_of(job), job.param("seed", int)
    params = job.param("players.demands", DemandParams)
    policy = load_policy(folders[approach] / teams[approach]["baseline"], game)
    agent = ImitationAgent(game, policy, job.param("players.temperature", float))
    team = [
        load_policy(folder / name, game)
        for each, folder in folders.items()
        for name in teams[each]["agents"]
    ]
    trained_on = set(splits_of(job)[MAIN_SPLIT].learnt)
    rates = read_table(job.input("tables") / "rates.parquet").query("attempts > 0")
    players_rates = dict(zip(rates["level"], rates["rate"], strict=True))
    rows = [
        {"level": name, "trained_on": name in trained_on, "players_rate": players_rates.get(name)}
        | requirements(levels[name], agent, params, seed)
        | choices(levels[name], agent, team, params.attempts, seed)
        for name in choose_levels(list(levels), trained_on, params.levels)
    ]
    setting = {
        "approach": approach,
        "agents": len(team),
        "attempts": params.attempts,
        "steps": np.linspace(0, 1, params.steps).tolist(),
    }
    write_json(job.draft, {"lack": None, **setting, "levels": rows})
    with tracked_run(job, "players", "level demands", {"demands": params.model_dump()}) as tracked:
        tracked.log_metrics(pd.DataFrame(rows)[_MEASURES].astype(float).mean().dropna().to_dict())
        tracked.log_text(job.draft.read_text(encoding="utf-8"), "demands.json")
