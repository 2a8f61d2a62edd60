import numpy as np
import pytest

from levelcast import LevelcastError, SkillHelp, SkillModel, fit_shortfall_model

TRACES = [[[1, 0]] * 3, [[1, 0], [1, 5], [1, 5]], [[1, 5]] * 3, []]
MODEL = fit_shortfall_model(TRACES, [9, 5, 1, 0], decay=0.5, lead=9, wait=2)


def test_tables_and_evidence_are_those_of_a_worked_example():
    """Each tier's three moves fall in four bins, which start with a count of one."""
    assert np.exp(MODEL.log_likelihoods(1, 0)) == pytest.approx(np.array([1, 2, 4]) / 7)
    helper, tiers = SkillHelp(MODEL), []
    for shortfall in (0, 0, 5, 5):
        helper = SkillHelp.from_json(helper.to_json(), MODEL)
        helper.observe([1, shortfall])
        tiers.append(helper.tier)
    assert tiers == [None, "expert", "average", "newbie"]


def test_a_repeated_tier_is_refused():
    with pytest.raises(LevelcastError, match="each pair of bins and tier"):
        SkillModel.from_json(MODEL.to_json() | {"tiers": ["a", "a", "b"]})


def test_tiers_are_found_though_the_merits_are_mostly_luck():
    random, tiers = np.random.default_rng(0), np.arange(90) % 3
    traces = [np.c_[np.ones(200), random.random(200) > (1 + tier) / 4] for tier in tiers]
    model = fit_shortfall_model(traces, random.normal(tiers, 2))
    assert np.exp(model.log_likelihoods(1, 0)) == pytest.approx([0.25, 0.5, 0.75], abs=0.02)


@pytest.mark.parametrize("change", [{"stake_edges": [1, 2]}, {"shortfall_edges": [5, 0]}])
def test_tables_that_do_not_fit_their_edges_are_refused(change):
    with pytest.raises(LevelcastError, match="Fit the model again"):
        SkillModel.from_json(MODEL.to_json() | change)
