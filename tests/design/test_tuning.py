import dataclasses
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from countdown import Countdown, Pile
from designer import made_up_calibration, made_up_forecaster

from levelcast.agents.params import RandomParams
from levelcast.agents.simulation import simulate
from levelcast.cli.tune import tune as tune_file
from levelcast.core.errors import LevelcastError
from levelcast.design.curves import Stopped, limit_curve, play_limits
from levelcast.design.packs import leftovers
from levelcast.design.search import star_thresholds
from levelcast.design.tuning import Locks, tune
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.manifest import NamedAgent, write_forecaster
from levelcast.games.registry import load_game

GAME = load_game("match3")
STARTERS = Path(__file__).parents[2] / "levels"
TEXT = """
moves: 6
colours: 5
goals: {blue: 12, jelly: all}
board: |
  . . .  .  . .
  . . .  .  . .
  . . .  .  . .
  . . .  .  . .
  . . .  .  . .
  . . F2 F2 . .
jelly: |
  . . . . . .
  . . . . . .
  . . 1 2 . .
  . . . . . .
  . . . . . .
  . . . . . .
"""
LEVEL = GAME.parse_level("small", TEXT)


class Coin(Countdown):
    """Each move wins with a chance of 0.3, so n moves win 1 - 0.7 ** n of the time."""

    most_moves = 99

    def step(self, batch, codes):
        for attempt, code in zip(batch, codes, strict=True):
            if code >= 0:
                attempt.moves_left -= 1
                attempt.counters *= attempt.luck.random() >= 0.3

    def add_moves(self, batch, counts):
        for attempt, count in zip(batch, counts, strict=True):
            attempt.moves_left += count

    def with_move_limit(self, level, limit):
        return dataclasses.replace(level, move_limit=limit)


def random_forecaster(folder, game, attempts):
    write_forecaster(
        folder / "random",
        game,
        agents=[NamedAgent(name="bot", params=RandomParams(attempts=attempts))],
        networks={},
        calibration=made_up_calibration(),
        batch=attempts // 2,
        overtime=2,
        order=[],
        synthetic=False,
        pass_rate={},
        trained_on={},
    )
    return Forecaster.load(folder / "random", game)


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    return Forecaster.load(made_up_forecaster(tmp_path_factory.mktemp("designer")))


@pytest.fixture(scope="module")
def coin(tmp_path_factory):
    return random_forecaster(tmp_path_factory.mktemp("coin"), Coin(), 1000)


def test_the_curve_at_the_levels_own_limit_is_the_forecast(forecaster):
    curve, plain = limit_curve(forecaster, LEVEL, seed=4), forecaster.forecast(LEVEL, seed=4)
    at = curve.moves.index(LEVEL.move_limit)
    assert dataclasses.astuple(curve.overall[at]) == pytest.approx(
        (plain.rate, plain.low, plain.high)
    )
    assert curve.cohorts["weak"][at] == pytest.approx(plain.cohorts["weak"].rate)
    assert (np.diff(curve.rates) >= 0).all()
    assert curve.rates[0] < plain.rate < curve.rates[-1]


@pytest.mark.parametrize(
    "level",
    [
        GAME.with_stars(LEVEL, (9000, 20000, 30000)),
        GAME.parse_level("bomb", TEXT.replace("F2 F2", "B7 F2")),
    ],
    ids=["first star", "bomb"],
)
def test_an_agent_blind_to_the_limit_is_judged_as_if_it_had_played_each(tmp_path, level):
    blind = random_forecaster(tmp_path, GAME, 100)
    judged = {str(limit): GAME.with_move_limit(level, limit) for limit in (4, 6, 10)}
    table = play_limits(blind, level, judged, blind.manifest.agents, seed=0)["bot"]
    assert 0 < table["won"].mean() < 1
    for name, each in judged.items():
        played = simulate(GAME, replace(each, id=""), blind.agent, attempts=100, seed=0, overtime=2)
        rebuilt = table[table["level"] == name]
        for column in ("goals_left", "goals_met_at"):
            expected = played[column].to_numpy(float, na_value=np.nan)
            np.testing.assert_array_equal(rebuilt[column].to_numpy(float), expected)
        # What a spare move's blast earns is left to chance, and can decide the first star.
        exact = each.move_limit == level.move_limit or level.stars == LEVEL.stars
        assert (rebuilt["won"].to_numpy() != played["won"].to_numpy()).sum() <= (0 if exact else 3)


def test_a_score_level_is_won_at_a_shorter_limit_by_those_who_would_win_it_there(tmp_path):
    blind = random_forecaster(tmp_path, GAME, 100)
    level = GAME.parse_level("score", TEXT.replace("blue: 12, jelly: all", "score: 1500"))
    judged = {str(limit): GAME.with_move_limit(level, limit) for limit in (4, 6)}
    table = play_limits(blind, level, judged, blind.manifest.agents, seed=0)["bot"]
    played = simulate(GAME, replace(level, id=""), blind.agent, attempts=100, seed=0)
    shorter, own = (table["won"][table["level"] == name].tolist() for name in judged)
    assert own == played["won"].tolist()
    at_four = simulate(GAME, replace(judged["4"], id=""), blind.agent, attempts=100, seed=0)
    assert shorter == at_four["won"].tolist()
    assert 0 < sum(shorter) < sum(own)


def test_a_game_whose_answer_is_known(coin):
    tuning = tune(coin, Pile("coin", 1, 1), 0.65)
    assert (tuning.moves, tuning.level.move_limit, tuning.reachable) == (3, 3, True)
    assert tuning.rate == pytest.approx(1 - 0.7**3, abs=0.04)
    assert tuning.rate != tuning.curve.overall[2].rate  # fresh seeds
    assert tuning.extra_moves.overall == pytest.approx(0.7**3 - 0.7**8, abs=0.04)
    assert (tuning.stars, tuning.suggestions) == (None, [])


@pytest.mark.parametrize(
    ("target", "allowed", "moves", "reachable"),
    [(0.9, (1, 2), 2, False), (0.1, None, 1, False), (0.36, None, 1, True)],
)
def test_reach_needs_an_allowed_limit_on_each_side(coin, target, allowed, moves, reachable):
    tuning = tune(coin, Pile("coin", 1, 4), target, locks=Locks(moves=allowed))
    assert (tuning.moves, tuning.reachable) == (moves, reachable)


def test_locks_hold_and_edits_come_nearer(forecaster):
    locks = Locks(cells=("C6", "d3"), goals=("blue",), moves=(5, 6))
    tuning = tune(forecaster, LEVEL, 0.7, locks=locks)
    assert (tuning.moves, tuning.limit_reaches) == (6, False)
    assert tuning.nearest.rate > tuning.rate + 0.1
    assert len(tuning.suggestions) >= 2  # a colour, and the frosting on D6
    for level in (each.level for each in tuning.suggestions):
        assert (level.board[5][2], level.board[2][3]) == (LEVEL.board[5][2], LEVEL.board[2][3])
        assert level.goals[0] == LEVEL.goals[0]
        assert level.move_limit in (5, 6)


@pytest.mark.parametrize("path", sorted(STARTERS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_edit_is_a_new_level_that_survives_saving(path):
    level = GAME.load_level(path)
    edited = [edit.level for edit in GAME.small_edits(level, (), ())]
    assert len({level, *edited}) == 1 + len(edited) > 1
    assert [GAME.parse_level(level.id, GAME.level_text(each)) for each in edited] == edited


def test_no_edit_is_further_from_the_target_than_the_level_is(forecaster):
    level = GAME.parse_level("open", TEXT.replace("blue: 12, jelly: all", "blue: 12"))
    target = forecaster.forecast(level).rate + 0.06  # which a colour fewer overshoots by far
    tuning = tune(forecaster, level, target, locks=Locks(goals=("blue",), moves=(6, 6)))
    assert all(abs(each.rate - target) < 0.06 for each in tuning.suggestions)
    assert not any("colours" in each.description for each in tuning.suggestions)
    assert (tuning.moves, tuning.helps) == (6, False)


def test_an_edit_is_made_to_measure_where_no_small_one_reaches(forecaster):
    level = GAME.parse_level("far", TEXT.replace("blue: 12, jelly: all", "blue: 60"))
    tuning = tune(forecaster, level, 0.5, locks=Locks(moves=(6, 6)))
    edit, *_, stars = tuning.chosen.changes
    assert edit == f"blue goal of {tuning.chosen.level.goals[0][1]} instead of 60"
    assert stars.startswith(f"stars at {tuning.chosen.level.stars[0]:,} / ")
    judged = forecaster.forecast(tuning.chosen.level, seed=9, attempts=1000)
    assert judged.rate == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("moves", [None, (1, 50)])
def test_no_limit_is_above_the_most_moves(coin, moves):
    tuning = tune(coin, Pile("coin", 1, 2), 0.95, locks=Locks(moves=moves), most_moves=3)
    assert (tuning.moves, tuning.helps, tuning.changes) == (3, True, ["3 moves instead of 2"])


def test_a_first_star_that_blocks_wins_is_lowered(forecaster):
    target = forecaster.forecast(LEVEL).rate
    blocked = GAME.with_stars(LEVEL, (900_000, 950_000, 990_000))
    tuning = tune(forecaster, blocked, target, edits=False, locks=Locks(moves=(6, 6)))
    assert tuning.before.rate == pytest.approx(forecaster.forecast(blocked).rate)
    assert (tuning.helps, [change[:8] for change in tuning.changes]) == (True, ["stars at"])
    assert forecaster.forecast(tuning.level).rate == pytest.approx(target, abs=0.02)


def test_stars_are_earned_by_nearly_all_half_and_few():
    assert star_thresholds(np.arange(10_000, 110_001, 100)) == (11_000, 60_000, 95_000)


def test_leftovers_lie_only_where_there_was_something_to_clear(forecaster):
    shares = np.array(leftovers(forecaster, LEVEL))
    assert np.argwhere(shares).tolist() == [[2, 2], [2, 3], [5, 2], [5, 3]]
    assert shares[2, 2] < shares[2, 3]


def test_tuning_can_be_stopped(forecaster):
    with pytest.raises(Stopped):
        tune(forecaster, LEVEL, 0.3, stop=lambda: True)


@pytest.fixture
def run(forecaster, tmp_path):
    (tmp_path / "small.yaml").write_text(TEXT)
    usual = {"forecaster": forecaster.folder, "lock_cells": [], "lock_goals": [], "moves": None}
    usual |= {"out": None, "force": False, "seed": 0, "as_json": True}
    return lambda target, **changes: tune_file(tmp_path / "small.yaml", target, **usual | changes)


def test_a_file_is_written_only_when_asked(run, forecaster, tmp_path, capsys):
    run("99%", moves="1-2", as_json=False)
    assert "out of reach" in capsys.readouterr().out
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"small.yaml": TEXT}

    with pytest.raises(LevelcastError, match="--force"):
        run("0.5", out=tmp_path / "small.yaml")
    run("50%", out=tmp_path / "small.yaml", force=True)
    result, saved = json.loads(capsys.readouterr().out), GAME.load_level(tmp_path / "small.yaml")
    assert (saved.move_limit, list(saved.stars)) == (result["moves"], result["stars"])
    assert 0 < saved.stars[0] < saved.stars[1] < saved.stars[2]
    assert forecaster.forecast(saved, seed=9, attempts=600).rate == pytest.approx(0.5, abs=0.1)


def test_the_edit_that_is_named_is_written_under_the_files_comments(run, tmp_path, capsys):
    (tmp_path / "small.yaml").write_text(f"# Ice world\n{TEXT}")
    run("45%", moves="6", out=tmp_path / "new.yaml", as_json=False)
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].endswith(lines[-1].partition("new.yaml: ")[2])
    assert (tmp_path / "new.yaml").read_text().startswith("# Ice world\n")


@pytest.mark.parametrize(
    ("target", "options", "complaint"),
    [
        ("30", {}, "0.3 or 30%"),
        ("30%,40%", {}, "one rate"),
        (None, {}, "one rate"),
        ("nan", {}, "0.3 or 30%"),
        ("0.3", {"moves": "9-5"}, "lower first"),
        ("0.3", {"moves": "few"}, "20-30"),
        ("0.3", {"lock_cells": ["Z9"]}, "no cell Z9"),
        ("0.3", {"lock_goals": ["jely"]}, "Did you mean 'jelly'"),
    ],
)
def test_bad_options_are_explained(run, target, options, complaint):
    with pytest.raises(LevelcastError, match=complaint):
        run(target, **options)
