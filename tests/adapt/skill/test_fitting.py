import numpy as np
import pytest

from levelcast.adapt.skill import CaseShape, SkillModel, fit_skill_model
from levelcast.core.errors import LevelcastError

FEATURES = ("holes", "seconds", "lives")


def games(seed, count=30):
    """Holes tell the tier. The other features are in far larger units, or never change."""
    random, tiers = np.random.default_rng(seed), np.arange(count) % 3
    means = [(8 - 3 * tier, 1000 - 100 * tier, 3) for tier in tiers]
    return [random.normal(mean, (0.5, 100, 0), (35, 3)) for mean in means], tiers


def test_cases_are_joined_or_averaged_and_a_part_of_one_is_dropped():
    def cases_of(trace, **shape):
        return CaseShape(features=["a", "b"], **shape).cases(trace)

    trace = [[1, 10], [3, 30], [5, 50], [7, 70], [9, 90]]
    assert cases_of(trace, steps=2, stride=2, case="joined") == [[1, 10, 3, 30], [5, 50, 7, 70]]
    assert cases_of(trace, steps=3, stride=1, case="mean") == [[3, 30], [5, 50], [7, 70]]
    assert cases_of(trace, steps=6, stride=1, case="mean") == []


def test_centroids_are_those_of_a_worked_example_and_merits_name_them():
    traces = [[[0], [2]], [[10], [12]], [[20], [22]], []]
    model = fit_skill_model(traces, [50, 900, 7, 0], features=["x"], steps=1)
    assert model.centre == (11,)
    assert model.scale == pytest.approx([(406 / 6) ** 0.5])
    assert np.ravel(model.centroids) * model.scale[0] + 11 == pytest.approx([21, 1, 11])
    assert list(map(model.nearest, [[17], [5], [7]])) == [0, 1, 2]


@pytest.mark.parametrize("case", ["joined", "mean"])
def test_new_games_are_put_in_the_tiers_that_made_them(case):
    model = fit_skill_model(*games(0), features=FEATURES, case=case)
    traces, tiers = games(1)
    votes = [list(map(model.nearest, model.cases(trace))) for trace in traces]
    assert votes == [[tier] * 3 for tier in tiers]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"merits": [1, 2]}, "not 3 finite numbers"),
        ({"merits": [1, 2, np.nan]}, "not 3 finite numbers"),
        ({"merits": ["low", "high", "high"]}, "not 3 finite numbers"),
        ({"traces": [[[1]], [[2], [3, 4]], [[5]]]}, "trace 1"),
        ({"traces": [[[1]], [[2]], [[np.inf]]]}, "trace 2"),
        ({"traces": [[[1]], [[1]], [[2]]]}, "2 different cases"),
        ({"traces": [], "merits": []}, "0 different cases"),
        ({"features": ["x", "y"]}, "trace 0"),
        ({"features": "x"}, "features"),
        ({"steps": 5}, "longer ones"),
        ({"steps": 0}, "steps"),
        ({"stride": 0}, "stride"),
        ({"case": "median"}, "case"),
    ],
)
def test_bad_input_is_named(change, message):
    sound = {"traces": [[[1]], [[2]], [[3]]], "merits": [1, 2, 3], "features": ["x"], "steps": 1}
    with pytest.raises(LevelcastError, match=message):
        fit_skill_model(**sound | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2, "novelty": 1}, "Upgrade levelcast"),
        ({"steps": 2}, "centre has 1 numbers, and a case has 2"),
        ({"centroids": [[0], [1], [2, 3]]}, "centroids.2 has 2 numbers"),
        ({"tiers": ["a", "b", "b"]}, "a name of its own"),
        ({"scale": [0]}, "scale.0"),
    ],
)
def test_a_bad_model_is_refused(change, message):
    model = fit_skill_model([[[1]], [[2]], [[3]]], [1, 2, 3], features=["x"], steps=1)
    with pytest.raises(LevelcastError, match=message):
        SkillModel.from_json(model.to_json() | change)


def test_equal_merits_cannot_name_the_clusters():
    traces = ([[level]] * 10 for level in range(6))
    with pytest.raises(LevelcastError, match="merits are all the same"):
        fit_skill_model(traces, [1] * 6, features=["holes"])
