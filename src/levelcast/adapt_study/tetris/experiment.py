"""The whole experiment: fit the classifiers, judge them, and measure what help does."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from levelcast.adapt.skill.model import TIERS, SkillModel
from levelcast.adapt_study.tetris.arms import Arm, compare_arms, outcome_of, play_helped_arms
from levelcast.adapt_study.tetris.changing import follow_changes
from levelcast.adapt_study.tetris.classifying import (
    Verdict,
    describe_clusters,
    first_verdict,
    judge,
    skill_or_phase,
)
from levelcast.adapt_study.tetris.crossing import judge_crossed
from levelcast.adapt_study.tetris.models import RECIPES, SHIPPED, final_score
from levelcast.adapt_study.tetris.params import TetrisParams
from levelcast.adapt_study.tetris.people import summarise_people
from levelcast.adapt_study.tetris.players import Player, draw_players
from levelcast.adapt_study.tetris.records import TetrisRecord, read_records
from levelcast.core.errors import LevelcastError

FEWEST_PEOPLES_GAMES = 10


def run_experiment(params: TetrisParams, *, seed: int, people: Path) -> dict[str, Any]:
    """`people` is the folder of people's records, which need not exist."""
    records, faults = read_records(people)
    if params.fit_to == "people":
        past = _peoples_traces(records, people)
    else:
        fitting = draw_players(seed, "fitting", params.fitting_players)
        past = [player.play(game).trace() for player in fitting for game in range(params.games)]
    models = {name: recipe.fit(past, seed) for name, recipe in RECIPES.items()}

    players = draw_players(seed, "held-out", params.players)
    unhelped, judged = _play_unhelped(players, params.games, models)
    helped = play_helped_arms(
        players, params.games, models[SHIPPED], models["paper"], params.reclassify
    )
    findings = {
        "params": params.model_dump(mode="json"),
        "model": models[SHIPPED].to_json(),
        "past_scores": sorted(map(final_score, past)),
        "classifiers": {
            name: {
                "elbow": list(map(list, RECIPES[name].elbow(past, seed).items())),
                "clusters": describe_clusters(model, past),
                **judged[name],
            }
            for name, model in models.items()
        },
        "crossed": judge_crossed(models[SHIPPED], params, seed),
        "arms": compare_arms({"none": unhelped, **helped}),
        "changes": follow_changes(models[SHIPPED], params, seed),
        "people": summarise_people(records, models[SHIPPED]) | {"faults": faults},
    }
    return {"metrics": _metrics(findings), **findings}


def _peoples_traces(records: Sequence[TetrisRecord], folder: Path) -> list[np.ndarray]:
    """Scores name the clusters, so a game that was helped or cut short would mislead."""
    usable = [each for each in records if each.finished and each.steps and not each.helped]
    if len(usable) < FEWEST_PEOPLES_GAMES:
        raise LevelcastError(
            f"fitting needs {FEWEST_PEOPLES_GAMES} games that were finished without help, "
            f"and there are {len(usable)}",
            file=folder,
            remedy="Add more records, or set `adapt.tetris.fit_to: simulated`",
        )
    return [record.trace() for record in usable]


def _play_unhelped(
    players: Sequence[Player], games: int, models: Mapping[str, SkillModel]
) -> tuple[Arm, dict[str, dict[str, Any]]]:
    """Help starts only at the verdict, so one unhelped game shows every classifier's verdict."""
    outcomes, first_games = [], []
    verdicts: dict[str, list[list[Verdict]]] = {name: [] for name in models}
    for player in players:
        played = [player.play(number) for number in range(games)]
        traces = [game.trace() for game in played]
        outcomes.append([outcome_of(game) for game in played])
        first_games.append(traces[0])
        for name, model in models.items():
            verdicts[name].append([first_verdict(model, trace) for trace in traces])
    tiers = [player.tier for player in players]
    judged = {name: judge(tiers, found) for name, found in verdicts.items()}
    for name, model in models.items():
        judged[name]["explained"] = skill_or_phase(model, tiers, first_games)
    return Arm.of(players, outcomes), judged


def _metrics(findings: dict[str, Any]) -> dict[str, float]:
    classifiers, arms = findings["classifiers"], findings["arms"]
    ours = classifiers[SHIPPED]
    estimates = {
        "tier_accuracy": ours["accuracy"],
        "gap_less_blind": arms["skill"]["less"]["blind"]["ratio"],
        "gap_less_blind_by_game": arms["skill"]["less"]["blind_by_game"]["ratio"],
    }
    ends = {"value": "", "low": "_low", "high": "_high"}
    return {
        **{name + ends[end]: each[end] for name, each in estimates.items() for end in ends},
        **{
            f"tier_accuracy_{name}": classifier["accuracy"]["value"]
            for name, classifier in classifiers.items()
            if name != SHIPPED
        },
        "never_classified": ours["never_classified"],
        "explained_by_tier": ours["explained"]["by_tier"],
        "explained_by_phase": ours["explained"]["by_phase"],
        **{f"gap_{name}": arm["gap"]["ratio"]["value"] for name, arm in arms.items()},
        **{
            f"{tier}_times_unhelped": arms["skill"]["tiers"][tier]["times_unhelped"]["value"]
            for tier in TIERS
        },
        "people": findings["people"]["people"],
    }
