import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from levelcast.experiments.eisen.analysis import (
    Levels,
    Regression,
    difference,
    errors_by_part,
    mean_part,
    normality,
    points_of,
    scale_of,
    shared_traits,
)


def training(top1, **settings):
    scores = {"top1": top1, "random": 0.1, "moves": 100}
    accuracy = {} if top1 is None else {"validation": scores, "test": scores}
    return {"settings": settings, "accuracy": accuracy, "train_moves": 10, "seconds": 1.0}


def levels(agent, players):
    return pd.DataFrame({"agent_rate": agent, "wins": np.multiply(players, 1e6), "attempts": 1e6})


def test_the_best_setting_is_the_best_on_average_and_never_one_that_diverged():
    results = {1: (0.9, None), 2: (0.5, 0.1), 3: (0.3, 0.4)}
    points = points_of([training(top1, batch=key) for key in results for top1 in results[key]])
    assert [point["settings"]["batch"] for point in points] == [3, 2, 1]
    assert points[0]["validation"]["mean"] == pytest.approx(0.35)
    assert points[0]["validation"]["deviation"] == pytest.approx(math.sqrt(0.005))
    assert points[2]["validation"] is None


def test_the_difference_between_two_groups_of_seeds():
    (best,) = points_of([training(top1) for top1 in (0.52, 0.53, 0.54)])
    (everyone,) = points_of([training(top1) for top1 in (0.49, 0.50, 0.51)])
    gap = difference(best, everyone)
    assert gap["gain"] == pytest.approx(0.03)
    assert gap["p_seeds"] == pytest.approx(0.0213, abs=1e-4)  # t = 3.674, with 4 degrees of freedom
    assert gap["p_moves"] == pytest.approx(0.673, abs=1e-3)  # z = 0.03 / sqrt(0.004991 + 0.000067)


def test_one_seed_has_no_test_over_seeds():
    gap = difference(*(points_of([training(top1)])[0] for top1 in (0.6, 0.5)))
    assert gap["p_seeds"] is None
    assert gap["p_moves"] == pytest.approx(2 * stats.norm.sf(0.1 / 0.07))


def test_the_regression_and_its_errors_in_log10_of_the_scaled_rate():
    # 0.1 either side of the line y = x / 2 − 0.5, and three levels around 10⁻² under the cutoff.
    players = 10 ** np.array([-1.4, -1.6, -0.9, -1.1, -1.7, -2.0, -2.3])
    table = levels([0.01, 0.01, 0.1, 0.1, 0, 0, 0.005], players)
    regression = Regression(table, cutoff=0.01, scale=0.1)
    line, scored = regression.line, regression.score(table)
    assert (line["slope"], line["intercept"], line["r2"]) == pytest.approx((0.5, 0.5, 0.25 / 0.29))
    errors = errors_by_part(scored)
    assert (errors["linear"]["mae"], errors["linear"]["rmse"]) == pytest.approx((0.1, 0.1))
    assert (errors["mean"]["mae"], errors["mean"]["rmse"]) == pytest.approx((0.2, math.sqrt(0.06)))
    assert (errors["total"]["levels"], errors["total"]["mae"]) == pytest.approx((7, 1 / 7))
    part = mean_part(scored)
    assert (part["mean"], part["deviation"], part["standard_error"]) == pytest.approx(
        (-1, 0.3, 0.3 / 3**0.5)
    )
    half_width = 4.3027 * math.sqrt(0.02 * 1.5)  # t with 2 degrees, s² = 0.02 and a leverage of 0.5
    assert regression.predict([0.01]).ravel() == pytest.approx(
        [-0.5, -0.5 - half_width, -0.5 + half_width], 1e-3
    )


@pytest.mark.parametrize(("players", "scale"), [([0.1, 0.3, 0.6], 0.5), ([0.2, 0.2, 0.2], 1)])
def test_the_scale_is_the_range_of_the_rates(players, scale):
    assert scale_of(levels(0.1, players)) == pytest.approx(scale)


def test_anderson_darling_tells_normal_residuals_from_skewed_ones():
    def p_of(residuals):
        return normality(pd.DataFrame({"residual": residuals, "linear": True}))

    shares = np.linspace(0.01, 0.99, 50)
    assert p_of(stats.norm.ppf(shares)) > 0.9
    assert p_of(stats.expon.ppf(shares)) < 0.001
    assert p_of(shares[:7]) is None
    assert p_of(np.zeros(20)) is None


def test_traits_of_the_never_won_levels():
    never_won = {name: name in "abcd" for name in "abcdefgh"}
    elements = {name: {"board"} | ({"ice"} if lost else set()) for name, lost in never_won.items()}
    for name in "abef":
        elements[name].add("jelly")
    features = {
        name: {"moves": moves, "rows": 9}
        for name, moves in zip(never_won, [1, 2, 3, 5, 4, 6, 7, 8], strict=True)
    }
    known = Levels(None, None, elements, features)
    ice, moves, jelly = shared_traits(never_won, known)
    # Of the 70 ways to choose four levels, 2 are as lopsided as the ice and 4 as the moves.
    assert (ice["name"], ice["never_won"], ice["others"]) == ("ice", 1, 0)
    assert (ice["p"], ice["corrected_p"]) == pytest.approx((2 / 70, 3 * 2 / 70))
    assert (moves["never_won"], moves["others"], moves["corrected_p"]) == pytest.approx(
        (2.75, 6.25, 2 * 4 / 70)
    )
    assert jelly["corrected_p"] == 1
    assert shared_traits(dict.fromkeys(never_won, False), known) == []
