import json

import numpy as np
import pandas as pd
import pytest
from drawn import open_level
from scipy import stats

from levelcast import SkillHelp, SkillModel, fit_shortfall_model
from levelcast.experiments.adaptive.match3 import (
    Helper,
    Recorder,
    estimates,
    fit_weights,
    journeys_of,
    logging_errors,
    run_experiment,
    steps_of,
    terms_of,
)
from levelcast.experiments.adaptive.page import write_experiments
from levelcast.experiments.adaptive.plan import Match3Params

SMALL = Match3Params(levels=2, fitting_players=24, players=60, most_attempts=3, moves=10)
LEVEL = open_level(moves=15, goals={"red": 55})
JOURNEYS = journeys_of("test", 150, [LEVEL], SMALL, 0)


@pytest.fixture(scope="module")
def past():
    table = JOURNEYS.play(recorder := Recorder())
    weights = fit_weights(*recorder.choices()[:3])
    traces = recorder.traces(np.append(weights, 0), 150)
    model = fit_shortfall_model(traces, table.groupby("player")["won"].mean(), wait=5)

    def helper(rates):
        return Helper([SkillHelp(model, seed=seed, rates=rates) for seed in range(150)], weights)

    return table, traces, helper


def test_stakes_shortfalls_and_weights_match_worked_examples():
    steps = steps_of(np.log([1, 3, 2, 2]), np.array([2, 2]), np.array([1, 0, 0, 1], bool))
    assert steps.ravel() == pytest.approx([np.log(3) / 4, np.log(3), 0, 0])
    chosen = np.array([1, 0] * 3000 + [0, 1] * 1000, bool)
    weights = fit_weights(np.array([[1.0], [0.0]] * 4000), np.full(4000, 2), chosen)
    assert weights == pytest.approx([np.log(3)], abs=0.01)


def test_watching_changes_nothing_and_sees_talent(past):
    plain, traces, helper = past
    pd.testing.assert_frame_equal(JOURNEYS.play(helper([0, 0, 0])), plain)
    spared = [np.mean(trace @ [1, -1]) for trace in traces]
    assert stats.spearmanr(spared, JOURNEYS.population.talent).statistic > 0.25


def test_a_player_retries_until_a_win_or_the_last_attempt_and_may_quit_only_after_a_loss(past):
    table = past[0]
    histories = set(table.groupby("player")["won"].agg(tuple))
    assert histories == {(True,), (False, True), (False, False, True), (False, False, False)}
    assert ((table["quitting"] > 0) == ~table["won"]).all()


def test_help_goes_to_the_tiers_that_have_a_rate_and_wins_them_levels(past):
    plain, _, helper = past
    eased = JOURNEYS.play(newbies_only := helper([1, 0, 0])).groupby("player")["eased_moves"].sum()
    by_tier = eased.groupby([each.tier for each in newbies_only.helps]).mean()
    assert by_tier["newbie"] > 3 * by_tier["expert"]
    assert JOURNEYS.play(helper([1, 1, 1]))["won"].mean() > plain["won"].mean() + 0.15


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
    assert SkillModel.from_json(findings["model"]).wait == SMALL.moves

    write_experiments("demo", {"match3": findings}, tmp_path / "adapt.html")
    headline = f"<b>{findings['metrics']['pass_rate_struggling_skill']:.1%}</b>of struggling"
    assert headline in (tmp_path / "adapt.html").read_text("utf-8")
