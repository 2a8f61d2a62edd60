import json

import numpy as np
import pandas as pd
import pytest
from drawn import GAME, Board, open_level
from scipy import stats

from levelcast.adapt.skill import SkillHelp, SkillModel, fit_skill_model
from levelcast.experiments.adaptive.match3 import (
    Helper,
    Recorder,
    Watcher,
    cohorts_of,
    estimates,
    gains_of,
    journeys_of,
    logging_errors,
    run_experiment,
    terms_of,
)
from levelcast.experiments.adaptive.page import write_experiments
from levelcast.experiments.adaptive.plan import Match3Params

SMALL = Match3Params(levels=2, fitting_players=24, players=60, most_attempts=3, moves=10)
LEVEL = open_level(moves=15, goals={"red": 55})
JOURNEYS = journeys_of("test", 150, [LEVEL], SMALL, 0)
TRACES = [[[gain]] * 3 for gain in (0.2, 0.5, 0.8)]
MODEL = fit_skill_model(TRACES, [1, 2, 3], features=["gain"], steps=3, case="mean")


def helper(rates):
    return Helper([SkillHelp(MODEL, seed=player, rates=rates) for player in range(150)])


def sign(board, first, second):
    codes = np.array([board.legal()[first, second]])
    return gains_of(GAME, board.batch, GAME.legal_moves(board.batch), codes)[0]


def test_a_move_is_placed_between_the_worst_and_the_best_on_offer():
    """Three wanted candies are worth 3, one jelly 1, and a bare match nothing."""
    rows, jelly = "r r b r / # # # # / g g b g / # # # # / o o b o", ". . . . /" * 2 + "1 . . . /"
    board = Board(rows, goals={"red": 9, "jelly": 1}, jelly=jelly + ". . . . / . . . .")
    assert [sign(board, (row, 2), (row, 3)) for row in (0, 2, 4)] == [1, 1 / 3, 0]
    board = Board("r r b r # g g b g", goals={"blue": 9})
    assert np.isnan(sign(board, (0, 2), (0, 3)))


def test_watching_changes_nothing_and_sees_talent():
    recorder, plain = Recorder(150, 30), JOURNEYS.play(Watcher())
    pd.testing.assert_frame_equal(JOURNEYS.play(recorder), plain)
    pd.testing.assert_frame_equal(JOURNEYS.play(helper([0, 0, 0])), plain)
    assert max(map(len, recorder.traces)) == 30
    gains = [np.mean(trace) for trace in recorder.traces]
    assert stats.spearmanr(gains, JOURNEYS.population.talent).statistic > 0.25


def test_a_player_retries_until_a_win_or_the_last_attempt_and_may_quit_only_after_a_loss():
    table = JOURNEYS.play(Watcher())
    histories = set(table.groupby("player")["won"].agg(tuple))
    assert histories == {(True,), (False, True), (False, False, True), (False, False, False)}
    assert ((table["quitting"] > 0) == ~table["won"]).all()


def test_help_goes_to_the_tiers_that_have_a_rate_and_wins_them_levels():
    newbies_only = helper([1, 0, 0])
    eased = JOURNEYS.play(newbies_only).groupby("player")["eased_moves"].sum()
    assert (eased > 0).tolist() == [each.tier == "newbie" for each in newbies_only.helps]
    plain, helped = (JOURNEYS.play(each)["won"].mean() for each in (Watcher(), helper([1, 1, 1])))
    assert helped > plain + 0.15


def test_cohorts_are_thirds_by_talent():
    cohorts, talent = cohorts_of(JOURNEYS.population), JOURNEYS.population.talent
    assert np.bincount(cohorts).tolist() == [50, 50, 50]
    assert (np.diff(cohorts[talent.argsort()]) >= 0).all()


def attempts(*histories, level="a"):
    """A word for each player: `w` is a win and `l` a loss, in capitals if it was eased."""
    rows = [(player, letter) for player, word in enumerate(histories) for letter in word]
    return pd.DataFrame(
        {"player": player, "level": level, "won": letter in "wW", "moves": 10}
        | {"eased_moves": 5 * letter.isupper(), "quitting": 0.1 * (letter in "lL")}
        for player, letter in rows
    )


def test_the_measures_match_a_worked_example():
    cohorts = np.array([0, 0, 1, 1, 2, 2])
    plain = terms_of(attempts("lll", "lw", "lw", "lw", "w", "w"), cohorts)
    helped = terms_of(attempts("LW", "lW", "lw", "lw", "w", "w"), cohorts)
    found, change = estimates(plain), estimates(helped, plain)
    rates = {group: each["value"] for group, each in found["pass_rate"].items()}
    assert rates == pytest.approx(
        {"struggling": 0.2, "middling": 0.5, "strong": 1, "all": 5 / 11, "gap": 0.8}
    )
    assert found["quitting"]["struggling"]["value"] == pytest.approx((0.271 + 0.1) / 2)
    assert change["eased"]["struggling"]["value"] == pytest.approx(15 / 40)
    assert change["pass_rate"]["gap"]["value"] == pytest.approx(-0.3)
    assert change["quitting"]["middling"] == {"value": 0, "low": 0, "high": 0}


def test_a_gaps_interval_is_as_wide_as_a_bootstrap_over_players():
    random, cohorts = np.random.default_rng(0), np.arange(300) % 3
    tries = random.geometric(random.beta(2 + 2 * cohorts, 4))
    gap = estimates(terms_of(attempts(*("l" * (n - 1) + "w" for n in tries)), cohorts))
    weak, strong = (random.choice(tries[cohorts == each], (4000, 100)) for each in (0, 2))
    spread = np.std(1 / strong.mean(axis=1) - 1 / weak.mean(axis=1))
    found = gap["pass_rate"]["gap"]
    assert found["high"] - found["value"] == pytest.approx(1.96 * spread, rel=0.1)


def test_dropping_only_the_eased_attempts_leaves_the_strong_players_rate():
    plain, helped = (
        pd.concat(attempts(*words, level=level) for level in "ab")
        for words in (["lllw"] * 5 + ["w"] * 5, ["LW"] * 5 + ["w"] * 5)
    )
    found = logging_errors(plain, helped)
    biases = [found[way]["bias"]["value"] for way in ("unmarked", "when_eased")]
    assert biases == pytest.approx([2 / 3 - 0.4, 0.6])


@pytest.mark.parametrize("rates", [(0.9, 0.3, 0), (0, 0, 0)])
def test_blind_help_is_as_much_and_the_findings_make_a_page(tmp_path, rates):
    findings = run_experiment(SMALL.model_copy(update={"rates": rates}), seed=1)
    findings = json.loads(json.dumps(findings, allow_nan=False))
    eased = {arm: each["eased"]["all"]["value"] for arm, each in findings["arms"].items()}
    assert eased["none"] == 0
    assert eased["blind"] == pytest.approx(eased["skill"], abs=0.02)
    assert (eased["skill"] > 0.1) == any(rates)
    assert SkillModel.from_json(findings["model"]).steps == SMALL.moves

    write_experiments("demo", {"match3": findings}, tmp_path / "adapt.html")
    headline = f"<b>{findings['metrics']['pass_rate_struggling_skill']:.1%}</b>of struggling"
    assert headline in (tmp_path / "adapt.html").read_text("utf-8")
