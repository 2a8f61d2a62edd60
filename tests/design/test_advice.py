from dataclasses import replace

import pytest
from designer import made_up_forecaster

from levelcast.design import advice
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import load_game

BOARD = ["  . . . . . ."] * 5 + ["  . . F2 F2 . ."]
TEXT = "\n".join(["moves: 6", "colours: 5", "goals: {blue: 25}", "board: |", *BOARD])
LEVEL = load_game("match3").parse_level("small", TEXT)


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    return Forecaster.load(made_up_forecaster(tmp_path_factory.mktemp("advice")))


def row(level, rate, spread=0.02):
    return {"level": level, "rate": rate, "low": rate - spread, "high": rate + spread}


def test_clear_cases_come_first_and_the_bands_ends_are_inside():
    rates = {"near": 0.09, "low": 0.1, "easy": 0.9, "hard": 0.05, "high": 0.6, "worst": 0.02}
    found = advice.outside([row(*each) for each in rates.items()], (0.1, 0.6))
    assert [(it["level"], it["verdict"], it["is_clear"]) for it in found] == [
        ("worst", "hard", True),
        ("hard", "hard", True),
        ("easy", "easy", True),
        ("near", "hard", False),
    ]


@pytest.mark.parametrize(("moves", "easier"), [(4, True), (60, False)])
def test_a_suggested_limit_holds_on_other_seeds(forecaster, moves, easier):
    level, (low, high) = replace(LEVEL, move_limit=moves), (0.2, 0.6)
    assert not low <= forecaster.forecast(level).rate <= high
    found = advice.suggest_limit(forecaster, level, (low, high), easier=easier)
    assert (found["moves"] > moves) == easier
    again = forecaster.forecast(replace(level, move_limit=found["moves"]), seed=7, attempts=2000)
    assert low <= again.rate <= high
    assert again.rate == pytest.approx(found["rate"], abs=0.09)  # 2.5 standard errors


def test_no_limit_is_suggested_where_none_would_do(forecaster):
    hopeless = replace(LEVEL, move_limit=1, goals=((LEVEL.goals[0][0], 900),))
    assert advice.suggest_limit(forecaster, hopeless, (0.2, 0.6), easier=True) is None
    assert advice.suggest_limit(forecaster, hopeless, (0.2, 0.6), easier=False) is None


def test_only_the_worst_are_played_and_none_is_dropped(forecaster, monkeypatch):
    monkeypatch.setattr(advice, "MOST_EXAMINED", 1)
    rows = [row("b", 0.06), row("a", 0.03), row("fine", 0.3)]
    worst, other = advice.advice_on(forecaster, rows, {"a": LEVEL}, (0.1, 0.6))
    assert (other["level"], "losses" in other) == ("b", False)
    assert sum(worst["losses"].values()) == pytest.approx(1)
    assert worst["board"]["board"][5][2:4] == ["F2", "F2"]


def test_no_limit_is_suggested_for_what_only_first_players_have_shown(forecaster):
    level, band = replace(LEVEL, move_limit=4), (0.2, 0.6)
    moves = advice.suggest_limit(forecaster, level, band, easier=True)["moves"]
    levels = {"short": level, "fine": replace(level, move_limit=moves)}
    rows = [row(name, 0.03) | {"provisional": True} for name in levels]
    short, fine = advice.advice_on(forecaster, rows, levels, band)
    assert short["suggestion"]["moves"] == moves
    assert fine["suggestion"] is None
    assert fine["rate_without_players"] == forecaster.forecast(levels["fine"]).rate
