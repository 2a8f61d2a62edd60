import json
from types import SimpleNamespace

import numpy as np
import pytest

from levelcast.adapt.skill import TIERS, SkillModel
from levelcast.adapt.tetris import GAMES, TetrisRecord
from levelcast.adapt.tetris_bot import draw_players
from levelcast.core.errors import LevelcastError
from levelcast.experiments.adaptive.page import write_experiments
from levelcast.experiments.adaptive.plan import TetrisParams
from levelcast.experiments.adaptive.tetris import (
    Arm,
    compare_arms,
    judge,
    run_experiment,
    share_of,
    share_under,
    swap_speeds,
)

pytestmark = pytest.mark.xdist_group("tetris")

SMALLEST = {"fitting_players": 2, "players": 2, "changing_players": 2, "games": 1}


def run(folder, seed=0, **params):
    findings = run_experiment(TetrisParams(**SMALLEST | params), seed=seed, records_folder=folder)
    return json.loads(json.dumps(findings, allow_nan=False))


def page_of(findings, folder):
    write_experiments("test", {"tetris": findings}, folder / "page.html")
    page = (folder / "page.html").read_text("utf-8")
    return page[page.index('<section id="tetris">') : page.index("</main>")]


def arm_of(scores):
    """`scores` is by tier, then by player."""
    players = [SimpleNamespace(tier=tier) for tier in TIERS for _ in scores[0]]
    return Arm.of(players, [[(score, 1, 1, 0)] for score in np.ravel(scores)])


def test_verdicts_are_judged_on_a_worked_example():
    verdicts = [
        [("newbie", 10), ("average", 20)],
        [("average", 30), ("average", 50)],
        [("expert", 150), ("never", 90)],
    ]
    found = judge(TIERS, verdicts)
    assert found["accuracy"]["value"] == pytest.approx(4 / 6)
    assert found["never_classified"] == pytest.approx(1 / 6)
    assert found["tiers"]["expert"] == {
        "named": {"newbie": 0, "average": 0, "expert": 0.5, "never": 0.5},
        "median_wait": 120,
    }


def test_a_few_players_who_are_all_named_rightly_prove_little():
    assert share_of([1] * 6) == pytest.approx({"value": 1, "low": 0.61, "high": 1}, abs=0.005)


def test_the_interval_of_the_narrowing_holds_the_truth_nineteen_times_in_twenty():
    """Help that doubles only the newbies' scores takes a ratio of 8 to 4."""
    random, held = np.random.default_rng(0), 0
    for _ in range(400):
        ability = random.gamma(4, 1 / 4, (3, 100)) * [[1], [3], [8]]
        blind, skill = (
            arm_of(ability * random.gamma(4, 1 / 4, (3, 100)) * gain)
            for gain in (1, [[2], [1], [1]])
        )
        changes = skill.gaps()["ratio"] - blind.gaps()["ratio"]
        held += abs(changes.mean() + 4) < 1.984 * changes.std(ddof=1) / 10
    assert 0.92 < held / 400 < 0.98


def test_gaps_on_a_worked_example():
    blind, skill = arm_of([[1, 3], [5, 5], [10, 30]]), arm_of([[4, 6], [5, 5], [15, 25]])
    found = compare_arms({"none": blind, "blind": blind, "skill": skill})
    less = found["skill"]["less_blind"]
    assert (less["ratio"]["value"], less["difference"]["value"]) == pytest.approx((4 - 10, 15 - 18))
    assert found["skill"]["tiers"]["newbie"]["times_unhelped"]["value"] == 2.5


def test_the_share_of_later_pieces_under_a_tier():
    game = SimpleNamespace(pieces=70, verdicts=[(12, "newbie"), (50, "expert"), (60, "average")])
    assert [share_under(game, tier, 30) for tier in TIERS] == [0.5, 0.25, 0.25]


def test_speed_is_loosely_tied_to_skill_and_swapping_reverses_the_tie():
    players = draw_players(0, "test", 200)
    for group, low, high in ((players, 0.15, 0.4), (swap_speeds(players), 0.85, 1)):
        ties = np.corrcoef(np.log([(it.traits.misjudgement, it.traits.reaction) for it in group]).T)
        assert low < ties[0, 1] * (1 if group is players else -1) < high


def test_a_small_experiment_helps_each_tier_at_its_rate_and_as_much_blindly(tmp_path):
    findings = run(tmp_path / "missing", fitting_players=40, players=20)
    arms = findings["arms"]

    def chosen(arm):
        return [tier["chosen"] for tier in arms[arm]["tiers"].values()]

    assert chosen("none") == [0, 0, 0]
    assert chosen("skill") == pytest.approx([0.5, 0.3, 0.1], abs=0.1)
    assert chosen("blind") == pytest.approx([arms["skill"]["chosen"]] * 3, abs=0.04)
    assert SkillModel.from_json(findings["model"]).tiers == TIERS
    assert "No games of people" in page_of(findings, tmp_path)


def test_peoples_games_are_fitted_to_and_shown_without_their_names(tmp_path):
    players = draw_players(1, "people", 2)
    for player, number in ((player, number) for player in players for number in GAMES):
        record = TetrisRecord.of(player.play(number), participant=player.name, number=number)
        helped = number % 2 == 0
        record.model_copy(update={"helped": helped}).rated(2 + helped).write(tmp_path)
    (tmp_path / "<b>.json").write_text("{")
    findings = run(tmp_path, fit_to="people")
    unhelped = [player.play(number).score for player in players for number in (1, 3)]
    assert findings["past_scores"] == sorted(unhelped)
    assert findings["people"]["study"]["better"] == 6
    assert players[0].name not in json.dumps(findings)
    page = page_of(findings, tmp_path)
    assert "figure 6" in page
    assert "&lt;b&gt;.json" in page


def test_fitting_to_people_needs_their_games(tmp_path):
    with pytest.raises(LevelcastError, match=r"there are 0.*fit_to: simulated"):
        run(tmp_path, fit_to="people")


@pytest.mark.acceptance
def test_the_tier_is_named_and_the_gap_narrows_more_than_under_blind_help(tmp_path):
    metrics = run(tmp_path, seed=1, fitting_players=60, players=100, games=2)["metrics"]
    assert min(metrics["tier_accuracy"], metrics["tier_accuracy_swapped"]) >= 0.75
    assert metrics["tier_accuracy_speed"] < 0.5
    assert metrics["gap_less_blind_high"] < 0
