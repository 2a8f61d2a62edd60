"""Logs of players who went on past the move limit."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from levelcast.cli.app import app
from levelcast.games.registry import load_game, load_levels
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry
from levelcast.telemetry.tables import read_table

LIMIT = 3
GAME = '''
from types import SimpleNamespace

import numpy as np

from levelcast import WAIT, Counter, Ending, Layer, Moves, Observation, Outcome


class Stairs:
    """Move 1 climbs one of two stairs, and move 0 rests. A batch has rows (stair, moves left)."""

    rules_version = 1
    level_suffixes = (".txt",)
    layers = (Layer("stair", 3),)
    counters = (Counter("moves_left"),)
    spent, spare = Ending.OUT_OF_MOVES, 0

    def load_level(self, path):
        return SimpleNamespace(id=path.stem, version="1", move_limit=int(path.read_text()))

    def reset(self, level, seeds):
        return np.tile([0, level.move_limit - self.spare], (len(seeds), 1))

    def restore(self, level, state):
        return np.column_stack([state.layers["stair"][:, 0, 0], state.counters["moves_left"]])

    def legal_moves(self, batch):
        playing = self.outcome(batch).ending == Ending.PLAYING
        return Moves(np.tile(np.int32([0, 1]), playing.sum()), np.cumsum([0, *(2 * playing)]))

    def step(self, batch, codes):
        batch += np.where(codes[:, None] == WAIT, 0, np.outer(codes, [1, 0]) - [0, 1])

    def observe(self, batch):
        stairs, left = batch[:, :1, None].astype(np.uint8), batch[:, 1].astype(np.int32)
        return Observation({"stair": stairs}, {"moves_left": left})

    def outcome(self, batch):
        endings = np.select([batch[:, 0] == 2, batch[:, 1] == 0], [Ending.WON, self.spent])
        return Outcome(endings.astype(np.uint8), *np.zeros((2, len(batch)), int))


class Scored(Stairs):
    spent = Ending.LOW_SCORE


class Short(Stairs):
    spare = 1


class Generous(Stairs):
    def add_moves(self, batch, counts):
        batch[:, 1] += counts
'''
# Two wins within the limit, a loss at it, and a win and a loss past it.
PLAYS = ["11", "011", "000", "00011", "010000"]


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/raw/levels").mkdir(parents=True)
    Path("data/raw/levels/one.txt").write_text(str(LIMIT))
    Path("stairs.py").write_text(GAME)


def moves_of(plays, *, states, fewest_left=0):
    return [
        {"attempt": f"a{number}", "step": step, "move": int(move)}
        | ({"layer_stair": f"[{play[:step].count('1')}]"} if states else {})
        | ({"counter_moves_left": max(LIMIT - step, fewest_left)} if states else {})
        for number, play in enumerate(plays)
        for step, move in enumerate(play)
    ]


def check(game, plays, moves):
    """The number of usable moves, and for each kind of fault found, (count, of)."""
    games = f"games: {{stairs: {{kind: class, source: 'stairs.py:{game}'}}}}"
    Path("params.yaml").write_text(f"game: stairs\n{games}\n")
    attempts = [(f"a{n}", "one", play.count("1") == 2, len(play)) for n, play in enumerate(plays)]
    columns = ["attempt", "level", "won", "moves_used"]
    pd.DataFrame(attempts, columns=columns).to_csv("data/raw/attempts.csv", index=False)
    pd.DataFrame(moves).to_csv("data/raw/moves.csv", index=False)
    report = json.loads(CliRunner().invoke(app, ["check-data", "--all", "--json"]).stdout)
    faults = [each for each in report["findings"] if each["count"] and each["group"] == "fault"]
    found = {each["kind"]: (each["count"], each["of"]) for each in faults}
    assert report["ok"] == ("illegal_moves" not in found)
    return report["usable"]["moves"], found


@pytest.mark.parametrize("states", [False, True])
@pytest.mark.parametrize("game", ["Stairs", "Scored"])
def test_every_attempt_keeps_its_moves_up_to_the_limit(game, states):
    assert check(game, PLAYS, moves_of(PLAYS, states=states)) == (14, {"moves_past_limit": (5, 19)})


def test_a_game_may_run_out_of_moves_before_the_levels_limit():
    assert check("Short", PLAYS, moves_of(PLAYS, states=False)) == (
        10,
        {"moves_past_limit": (9, 19)},
    )


@pytest.mark.parametrize(
    ("game", "states", "fewest_left"),
    [("Generous", False, 0), ("Generous", True, 0), ("Stairs", True, 1)],
)
def test_all_moves_are_kept_where_the_game_can_follow(game, states, fewest_left):
    assert check(game, PLAYS, moves_of(PLAYS, states=states, fewest_left=fewest_left)) == (19, {})


def test_a_step_that_is_missing_past_the_limit_costs_nothing():
    moves = [move for move in moves_of(PLAYS, states=False) if move["step"] != LIMIT]
    assert check("Stairs", PLAYS, moves) == (14, {"moves_past_limit": (3, 17)})


def test_a_replay_still_rejects_moves_within_the_limit():
    plays = ["07000", "1100", "00000"]  # no such move, a move after the win, and no fault
    assert check("Stairs", plays, moves_of(plays, states=False)) == (
        3,
        {"illegal_moves": (2, 8), "unreplayable_moves": (7, 14), "moves_past_limit": (2, 14)},
    )


@pytest.mark.parametrize("game", ["Stairs", "Generous"])
def test_a_state_with_no_moves_left_before_the_limit_is_illegal(game):
    moves = moves_of(["000"], states=True)
    moves[1]["counter_moves_left"] = 0
    assert check(game, ["000"], moves) == (2, {"illegal_moves": (1, 3)})


def test_the_moves_show_a_win_past_the_limit_where_the_attempts_do_not():
    check("Generous", PLAYS, moves_of(PLAYS, states=False))
    pd.read_csv("data/raw/attempts.csv").drop(columns="moves_used").to_csv(
        "data/raw/attempts.csv", index=False
    )
    game = load_game("stairs")
    ingest_telemetry(
        IngestConfig(game, load_levels(game, Path("data/raw/levels"))),
        Path("data/raw"),
        Path("out"),
    )
    assert read_table(Path("out/rates.parquet"))[["attempts", "wins"]].values.tolist() == [[5, 2]]
