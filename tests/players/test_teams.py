"""Both training stages, on Countdown played by a planted mix of bold and timid players."""

import json

import numpy as np
import pandas as pd
import pytest
from countdown import Countdown, Pile

from levelcast.agents.build import load_agent
from levelcast.agents.params import ImitationParams
from levelcast.agents.simulation import simulate
from levelcast.core.files import write_json
from levelcast.pipeline import teams, train
from levelcast.pipeline.job import Job
from levelcast.pipeline.teams import train_cohorts, train_strategies
from levelcast.players.params import PlayerParams
from levelcast.players.strategies import equalised
from levelcast.telemetry.tables import read_table, write_table


class SteadyCountdown(Countdown):
    """Without luck, so that logged moves can be replayed."""

    def reset(self, level, seeds):
        batch = super().reset(level, seeds)
        for attempt in batch:
            attempt.luck.random = lambda: 1
        return batch


GAME = SteadyCountdown()
LEVELS = {name: Pile(name, size, 4) for name, size in zip("abcd", (9, 10, 8, 10), strict=True)}
SKILLED = np.arange(40) < 10
NAMES = [f"p{number}" for number in range(40)]


def play(level, skilled):
    """The skilled take all that they can, and the others one counter at a time."""
    left, moves = level.counters, []
    while left and len(moves) < level.move_limit:
        moves.append(min(left, 3) - 1 if skilled else 0)
        left -= moves[-1] + 1
    return moves


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    attempts = []
    for name, level in LEVELS.items():
        moves = []
        for number in range(320):
            attempt, own = f"{name}{number:03}", play(level, SKILLED[number % 40])
            moves += [(attempt, step, move) for step, move in enumerate(own)]
            attempts.append((attempt, name, NAMES[number % 40], len(own), SKILLED[number % 40]))
        table = pd.DataFrame(moves, columns=["attempt", "step", "move"])
        write_table(table, tmp_path / "tables" / "moves" / f"{name}.parquet")
    table = pd.DataFrame(attempts, columns=["attempt", "level", "player", "moves_used", "wins"])
    write_table(table.assign(censored=False), tmp_path / "tables" / "attempts.parquet")
    write_json(tmp_path / "splits", {"main": {"train": list("abc"), "held_out": ["d"]}})
    plant(tmp_path)

    monkeypatch.setattr(train, "game_of", lambda job: GAME)
    monkeypatch.setattr(train, "levels_of", lambda job: LEVELS)
    return tmp_path


def plant(folder, success=SKILLED * 2.0 - 1, strong=SKILLED):
    players = pd.DataFrame({"player": NAMES})
    traits = players.assign(success=success, boosters=0.0, levels=3)
    write_table(traits, folder / "groups" / "traits.parquet")
    members = players.assign(cohort=np.where(strong, "strong", "weak"))
    write_table(members, folder / "groups" / "members.parquet")
    cohorts = [{"name": "weak"}, {"name": "strong"}]
    found = {"lack": None, "cohorts": cohorts, "changed_levels": ["c"]}
    write_json(folder / "groups" / "cohorts.json", found)


def run(stage, folder):
    players = PlayerParams(network={"max_epochs": 3, "batch": 32, "learning_rate": 0.01})
    order = {
        "wildcards": {"split": "main"},
        "params": {"study": "planted", "seed": 0, "players": players.model_dump()},
        "inputs": {name: [str(folder / name)] for name in ("tables", "splits", "groups")},
    }
    stage(Job(order, folder / "team"))
    return json.loads((folder / "team" / "team.json").read_text())


def win_rate(folder):
    """At the held-out level, with luck."""
    params = ImitationParams(kind="imitation", network="any", temperature=1)
    agent = load_agent(Countdown(), params, folder)
    return simulate(Countdown(), LEVELS["d"], agent, attempts=200, seed=0)["won"].mean()


def test_the_conditioned_network_wins_more_when_told_that_it_is_skilled(study):
    team = run(train_strategies, study)
    assert [each["success"] for each in team["strategies"].values()] == [-1, 1]
    unskilled, skilled, pooled = (
        win_rate(study / "team" / name) for name in (*team["agents"], team["baseline"])
    )
    assert unskilled < 0.1
    assert skilled > max(0.7, pooled + 0.3)
    unseen = team["accuracy"]["conditioned"]["unseen"]
    assert unseen["agent"]["moves"] == unseen["baseline"]["moves"]
    assert unseen["agent"]["top1"] > unseen["baseline"]["top1"]


def test_cohorts_and_their_baseline_learn_from_equally_many_moves(study, monkeypatch):
    learnt, fit = {}, teams.fit

    def counting(game, examples, params, *, target, **rest):
        learnt[target.name] = [len(chosen) for _, chosen in examples("train")]
        return fit(game, examples, params, target=target, **rest)

    monkeypatch.setattr(teams, "fit", counting)
    team = run(train_cohorts, study)
    assert list(learnt) == ["weak", "strong", "pooled"]
    logged = read_table(study / "tables" / "attempts.parquet").query("wins and level < 'c'")
    assert 0.7 < team["train_moves"] / logged["moves_used"].sum() < 1  # the rest measure it
    for levels in learnt.values():
        assert sum(levels) == team["train_moves"]
        assert len(levels) == 2  # neither the changed level nor the held-out one
    strong = team["accuracy"]["strong"]["test"]
    assert strong["agent"]["top1"] == 1 > strong["baseline"]["top1"]
    assert team["disagreement"][0][1] > 0.5


def test_the_fullest_levels_give_up_moves_first():
    sizes = {"large": {"a": 9, "b": 1, "c": 6}, "small": {"a": 2, "c": 5}}
    samples = {
        group: {"train": {level: np.arange(size) for level, size in levels.items()}}
        for group, levels in sizes.items()
    }
    kept = equalised(samples)["large"]["train"]
    assert {level: len(rows) for level, rows in kept.items()} == {"a": 3, "b": 1, "c": 3}


def test_a_cohort_with_few_moves_is_a_lack(study):
    plant(study, strong=np.arange(40) < 1)
    team = run(train_cohorts, study)
    assert "the cohort strong" in team["lack"]
    assert team["agents"] == []


def test_players_who_are_all_alike_are_a_lack(study):
    plant(study, success=0.0)
    assert "no difference" in run(train_strategies, study)["lack"]
    assert [path.name for path in (study / "team").iterdir()] == ["team.json"]


@pytest.mark.parametrize("stage", [train_cohorts, train_strategies])
def test_a_study_without_moves_is_a_lack(study, stage):
    for path in (study / "tables" / "moves").iterdir():
        path.unlink()
    assert "has 0 logged moves" in run(stage, study)["lack"]
