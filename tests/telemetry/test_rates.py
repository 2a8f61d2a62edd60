import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint
from telemetry.faulty import rates_of

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.params import TelemetryParams


@pytest.fixture
def rates(tmp_path):
    def read(text, encoding="utf-8", **params):
        path = tmp_path / "attempts.csv"
        path.write_bytes(text.encode(encoding))
        return rates_of(path, TelemetryParams(**params))

    return read


def counts(result):
    return {row.level: (row.attempts, row.wins) for row in result[0].itertuples()}


HISTORY = """level,player,won,time,extra_moves,source,assisted,censored
a,ann,1,2024-01-03,0,,,
a,ann,0,2024-01-01,0,,,
a,ann,1,2024-01-02T23:59:59,0,,,
a,bob,1,2024-01-02,5,player,,
a,bob,0,2024-01-03,0,player,,
a,cat,1,2024-01-03,0,Designer,,
a,dan,0,2024-01-03,0,tester,,
a,eve,1,2024-01-03,0,,yes,
a,fay,,2024-01-03,0,,,TRUE
"""


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, (3, 1)),
        ({"until_first_win": False}, (5, 2)),
        ({"extra_moves_lose": False}, (3, 2)),
        ({"count_designers": True}, (4, 2)),
        ({"count_testers": True}, (4, 1)),
        ({"count_assisted": True}, (4, 2)),
        ({"first_day": "2024-01-02"}, (2, 1)),
        ({"last_day": "2024-01-02", "until_first_win": False}, (3, 1)),
    ],
)
def test_each_part_of_the_definition_can_be_switched(rates, params, expected):
    assert counts(rates(HISTORY, **params)) == {"a": expected}


def test_without_times_rows_give_the_order_and_anonymous_attempts_all_count(rates):
    text = "level,player,won\na,07,0\na,07,1\na,07,0\na,7,0\na,,1\na,,1\n"
    assert counts(rates(text)) == {"a": (5, 3)}


def test_unix_seconds_and_milliseconds_order_attempts(rates):
    text = "level,player,won,time\na,p,1,1704067260\na,p,0,1704067200000\n"
    assert counts(rates(text, first_day="2024-01-01")) == {"a": (2, 1)}


def test_a_seed_is_not_read_where_no_move_can_need_it(rates):
    assert counts(rates("level,won,seed\na,1,spring\n")) == {"a": (1, 1)}


def test_only_the_last_version_counts(rates):
    result = rates("level,won,level_version\na,1,old\na,0,new\na,1,\n")
    assert counts(result) == {"a": (2, 1)}
    assert "another version" in result[1][0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("level,won\n007,1\n007,0\n7,1\nNA,0\né,1\n", "utf-8-sig"),
        (
            "Level ID; Success\r\n007; yes\r\n007; No\r\n\r\n7;TRUE\r\nNA;0\r\né;1\r\n;\r\n",
            "cp1252",
        ),
        ("Export\n\nlevelId\twon\n007\t1\n007\t0\nlevelId\twon\n7\t1\nNA\t0\né\t1", "utf-16"),
        ("level,num_attempts,num_success\n007,2.0,1\n7,1e+00,1\nNA,1,0\né,1,1\n", "utf-8"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(rates, text, encoding):
    assert counts(rates(text, encoding)) == {"007": (2, 1), "7": (1, 1), "NA": (1, 0), "é": (1, 1)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        ("level,won\n", "has no rows"),
        ("level,score\na,1\n", "header: there is no column 'won'"),
        ("level,won,Won\na,1,0\n", "could both stand for 'won'"),
        ("level,won\na,1\n\na,maybe\n", "row 4, column won: 'maybe'"),
        ("level,won\na,1\na\n", "row 3, column won: an empty value"),
        ("level,won\n,1\n", "row 2, column level"),
        ("level,won\na,1,2\n", "line 2"),
        ("level,won,attempt\na,1,x\nb,1,x\n", "row 3, .* other values under the id of row 2"),
        ("level,player,won,time\na,p,1,01/02/2024\n", "year first"),
        ("level,won,source\na,1,qa\n", "who played"),
        ("level,won,source\na,1,tester\n", "none of its attempts counts"),
        ("level,attempts,wins\na,1.000,1\n", "thousands separator"),
        ("level,attempts,wins\na,-1,0\n", "whole number"),
        ("level,attempts,wins\na,2,9\n", "swapped"),
        ("level,attempts,wins\na,2,1\nTotal,2,1\n", "row of totals"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(rates, text, message):
    with pytest.raises(LevelcastError, match=message) as error:
        rates(text)
    assert "attempts.csv" in str(error.value)
    assert error.value.remedy


def test_a_misspelt_optional_column_is_pointed_out(rates):
    assert "'extra_moves'" in rates("level,won,extra_move\na,1,5\n")[1][0]


def test_level_ids_that_look_alike_are_pointed_out(rates):
    assert "'CAVE' and 'cave'" in rates("level,won\ncave,1\nCAVE,0\n")[1][0]


@pytest.mark.parametrize("wins", [0, 7, 40])
def test_independent_attempts_get_wilsons_interval(rates, wins):
    row = rates(f"level,attempts,wins\na,40,{wins}\n")[0].iloc[0]
    assert (row.low, row.high) == pytest.approx(proportion_confint(wins, 40, method="wilson"))


def test_intervals_cover_the_true_rate_when_players_differ(rates):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"level": np.repeat(range(300), 60), "player": np.tile(range(60), 300)})
    table = table.assign(attempts=20, wins=random.binomial(20, random.beta(1, 2, len(table))))
    found = rates(table.to_csv(index=False))[0]
    assert 0.92 < ((found.low < 1 / 3) & (found.high > 1 / 3)).mean() < 0.98
    low, high = proportion_confint(found.wins, found.attempts, method="wilson")
    assert ((low < 1 / 3) & (high > 1 / 3)).mean() < 0.7


def test_a_real_export_is_summed_as_given(real_data):
    path = real_data / "candy_crush_attempts" / "candy_crush.csv"
    found, warnings = rates_of(path)
    sums = pd.read_csv(path).groupby("level")[["num_attempts", "num_success"]].sum()
    assert list(found.rate) == list(sums.num_success / sums.num_attempts)
    assert [warning.split()[0] for warning in warnings] == ["124", "91"]
    assert [found.rate[0], found.rate[14]] == pytest.approx([0.619, 0.038], abs=0.001)


def test_rates_need_no_compiler_and_no_torch():
    code = "import sys, levelcast.telemetry.rates; assert not {'numba', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
