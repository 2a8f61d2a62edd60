import numpy as np
import pytest
from scipy import stats

from levelcast.forecast.scores import mean_score, paired_ratio


def boards(random, count):
    """Two contenders whose true means are 300 and 200, and who share most of their luck."""
    luck = random.poisson(random.gamma(16, 12.5, count))
    return luck + random.poisson(100, count), luck


def test_a_mean_has_students_interval():
    scores = [3, 9, 4, 12, 7]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()
    assert list(mean_score(scores).values()) == pytest.approx([7, *expected])


def test_a_ratios_interval_agrees_with_a_paired_bootstrap():
    random = np.random.default_rng(0)
    ours, theirs = boards(random, 500)
    picks = random.integers(500, size=(2000, 500))
    ends = np.percentile(ours[picks].mean(axis=1) / theirs[picks].mean(axis=1), [2.5, 97.5])
    ratio = paired_ratio(ours, theirs)
    assert [ratio["low"], ratio["high"]] == pytest.approx(ends, abs=0.002)


def test_a_ratios_interval_holds_the_truth_19_times_in_20():
    random = np.random.default_rng(1)
    ratios = [paired_ratio(*boards(random, 100)) for _ in range(400)]
    assert 0.92 < np.mean([ratio["low"] < 1.5 < ratio["high"] for ratio in ratios]) < 0.98


def test_luck_that_both_share_cancels():
    assert paired_ratio([2, 40, 600], [1, 20, 300]) == {"value": 2, "low": 2, "high": 2}


def test_nothing_is_divided_by_a_score_of_zero():
    assert paired_ratio([1, 2], [0, 0]) is None
