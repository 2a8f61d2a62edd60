import json
import math
from collections import Counter

import numpy as np
import pytest

from levelcast.adapt.skill import ClusterModel, SkillModel
from levelcast.adapt.skill_help import SkillHelp, majority
from levelcast.core.errors import LevelcastError

NEWBIE, AVERAGE, EXPERT = [9.0], [5.0], [1.0]
MODEL = ClusterModel(
    features=("holes",),
    steps=10,
    stride=10,
    case="mean",
    centre=[5],
    scale=[4],
    tiers=("newbie", "average", "expert"),
    centroids=[[1], [0], [-1]],
)


def after(steps, *, ready=True, **options):
    helper = SkillHelp(MODEL, **options)
    for step in steps:
        helper.observe(step, ready=ready)
    return helper


def test_nobody_is_classified_or_helped_before_a_whole_case():
    helper = after([NEWBIE] * 9, rates=(1, 1, 1))
    assert (helper.tier, helper.should_help()) == (None, False)
    helper.observe(NEWBIE)
    assert (helper.tier, helper.should_help()) == ("newbie", True)


def test_the_verdict_waits_until_the_game_is_ready_and_then_every_case_votes():
    helper = after([EXPERT] * 20 + [NEWBIE] * 13, ready=False)
    assert helper.tier is None
    helper.observe(NEWBIE, ready=True)
    assert helper.tier == "expert"


@pytest.mark.parametrize(
    ("votes", "winner"), [([0, 0, 2], 0), ([0, 2], 2), ([2, 0], 0), ([1, 0, 0, 1, 2], 1)]
)
def test_a_tied_vote_goes_to_the_latest(votes, winner):
    assert majority(votes) == winner


def test_the_first_verdict_stands_unless_recent_cases_vote_again():
    improving = [NEWBIE] * 50 + [EXPERT] * 20
    assert after(improving).tier == "newbie"
    assert after(improving[:60], reclassify=3).tier == "newbie"
    assert after(improving, reclassify=3).tier == "expert"


@pytest.mark.parametrize(("step", "rate"), [(NEWBIE, 0.5), (AVERAGE, 0.3), (EXPERT, 0.1)])
def test_each_tier_is_helped_as_often_as_in_the_paper(step, rate):
    helper = after([step] * 10)
    assert np.mean([helper.should_help() for _ in range(10_000)]) == pytest.approx(rate, abs=0.015)


@pytest.mark.parametrize(
    ("merits", "shares"),
    [
        ([3, 9, -math.inf, 7, 1], {0: 1 / 3, 1: 1 / 3, 3: 1 / 3}),
        ([5, 2, 2, 2, 2, 0], {0: 1 / 3, 1: 1 / 6, 2: 1 / 6, 3: 1 / 6, 4: 1 / 6}),
        ([1, 2], {0: 1 / 2, 1: 1 / 2}),
        (np.array([0, 4, 5, 6], np.uint8), {1: 1 / 3, 2: 1 / 3, 3: 1 / 3}),
    ],
)
def test_a_pick_is_one_of_the_three_best_and_ties_share_alike(merits, shares):
    helper = SkillHelp(MODEL)
    counts = Counter(helper.pick(merits) for _ in range(4000))
    assert {option: n / 4000 for option, n in counts.items()} == pytest.approx(shares, abs=0.025)


@pytest.mark.parametrize("reclassify", [None, 2])
def test_a_game_that_is_saved_and_loaded_at_every_step_goes_as_one_that_is_not(reclassify):
    random = np.random.default_rng(0)
    steady, resumed = (SkillHelp(MODEL, seed=-3, reclassify=reclassify) for _ in range(2))
    for number, step in enumerate(np.linspace(10, 0, 80)):
        resumed = SkillHelp.from_json(json.loads(json.dumps(resumed.to_json())), MODEL)
        merits, decisions = random.integers(3, size=7), []
        for helper in (steady, resumed):
            helper.observe([step], ready=number > 24)
            decisions.append((helper.tier, helper.should_help(), helper.pick(merits)))
        assert decisions[0] == decisions[1]
    assert resumed.tier == ("expert" if reclassify else "newbie")


def test_the_model_and_the_state_come_back_from_their_files(tmp_path):
    helper = after([AVERAGE] * 12, seed=5, reclassify=4)
    MODEL.save(str(tmp_path / "model.json"))
    helper.save(str(tmp_path / "game.json"))
    model = SkillModel.load(tmp_path / "model.json")
    assert model == MODEL
    assert SkillHelp.load(tmp_path / "game.json", model).to_json() == helper.to_json()


@pytest.mark.parametrize(
    "step", [[], [1, 2], [math.nan], [math.inf], ["many"], [None], 3, [10**400], {0: 3}, "7"]
)
def test_a_bad_step_is_refused_and_changes_nothing(step):
    helper = after([NEWBIE] * 3)
    before = helper.to_json()
    with pytest.raises(LevelcastError, match="one for each of: holes"):
        helper.observe(step)
    assert helper.to_json() == before


@pytest.mark.parametrize("merits", [[], [1, math.nan], [1, None], [[1, 2], [3, 4]], {0: 9, 1: 2}])
def test_options_need_numbers(merits):
    with pytest.raises(LevelcastError, match="cannot rank"):
        SkillHelp(MODEL).pick(merits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rates": (50, 30, 10)}, "rates.0"),
        ({"rates": (0.5, 0.1)}, "2 numbers for 3 tiers"),
        ({"rates": 0.5}, "rates"),
        ({"rates": {0.5, 0.3, 0.1}}, "rates: a set has no order"),
        ({"seed": None}, "seed: found None"),
        ({"reclassify": 0}, "reclassify"),
        ({"reclassify": True}, "reclassify"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(LevelcastError, match=message):
        SkillHelp(MODEL, **options)


def test_a_path_is_no_model():
    with pytest.raises(LevelcastError, match=r"SkillModel\.load"):
        SkillHelp("skill-model.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2, "novelty": 1}, "Upgrade levelcast"),
        ({"stream": 12}, "stream.*quotes"),
        ({"stream": str(2**64)}, "stream.*below 2"),
        ({"tier": "wizard"}, "tier: does not fit the model"),
        ({"votes": [3]}, "votes: does not fit the model"),
        ({"recent": [[1, 2]] * 3}, "recent: does not fit the model"),
        ({"seen": 7}, "recent: does not fit the model"),
    ],
)
def test_a_bad_state_is_refused_with_its_file_and_key(tmp_path, change, message):
    (file := tmp_path / "game.json").write_text(json.dumps(after([NEWBIE] * 3).to_json() | change))
    with pytest.raises(LevelcastError, match=f"game.json.*{message}"):
        SkillHelp.load(file, MODEL)
