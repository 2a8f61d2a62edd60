import pandas as pd

from levelcast.forecast.predictors import cross_fitted
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.splits import split_levels, split_named


def test_no_level_is_played_by_a_network_that_saw_it_or_a_held_out_level():
    levels, params = list("abcdefghijkl"), SplitParams(folds=4)
    splits = split_levels(levels, params, seed=0)
    tables = {
        name: pd.DataFrame({"level": [*levels, "new"], "network": name})
        for name in params.names + params.inner_names
    }
    for name, table in cross_fitted(tables, splits).items():
        assert sorted(table["level"]) == [*levels, "new"]
        for level, network in table.to_numpy():
            seen = split_named(splits, network).train
            assert not {level, *splits[name].held_out} & set(seen)
            assert len(seen) >= 6
