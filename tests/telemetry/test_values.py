from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from telemetry.reading_back import read_back

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.params import TableLayout


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "t.parquet"

    def read(role, cells, **layout):
        pq.write_table(pa.table({role: cells}), path)
        return read_back(path, TableLayout(**layout))[0][role]

    return read


@pytest.mark.parametrize(
    ("cells", "layout", "expected"),
    [
        (["3", "+3", "3.0", "3,00", "3e0", "\N{FULLWIDTH DIGIT THREE}"], {}, [3] * 6),
        (["1e+05", "1,2E+03", "1234.000", "0,000"], {}, [100_000, 1200, 1234, 0]),
        (["1 200", "1\N{NARROW NO-BREAK SPACE}200", "1'200", "1.200,0"], {}, [1200] * 4),
        (["1,200", "1,234,567"], {}, [1200, 1_234_567]),
        (["1,000", "0,000"], {}, [1, 0]),
        (["1.000"], {"decimal": "comma"}, [1000]),
        (["1.000"], {"decimal": "point"}, [1]),
        ([2.0, 2e9], {}, [2, 2 * 10**9]),
    ],
)
def test_counts_are_read_as_each_country_writes_them(read, cells, layout, expected):
    assert list(read("score", cells, **layout)) == expected


def test_a_level_typed_in_full_width_joins_its_plain_form_and_otherwise_keeps_its_name(read):
    one, two = "\N{FULLWIDTH DIGIT ONE}", "\N{FULLWIDTH DIGIT TWO}"
    assert list(read("level", [one, "1", two])) == ["1", "1", two]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "1.200"], "row 2.*'1.200' may have a decimal mark or a thousands separator"),
        (["1,000", "1.0", "1,0"], "tables.decimal"),
        *(([cell], "not a whole number") for cell in ["1,5", "-1", "1e99", "12,34,5", "inf", "²x"]),
        ([1.5], "not a whole number"),
        ([2**63 - 1], "not a whole number"),
        ([[1]], "not a whole number"),
    ],
)
def test_what_is_no_certain_count_is_refused(read, cells, message):
    with pytest.raises(LevelcastError, match=message):
        read("score", cells)


def test_flags_are_read_in_the_words_that_spreadsheets_use(read):
    assert read("won", ["1", "1,0", "TRUE", "Yes", "WAHR", "vrai", "win", "1.000"]) == [True] * 8
    assert read("won", ["0", "0.0", "False", "n", "FALSCH", "fail"]) == [False] * 6
    assert read("won", ["", "NULL", "1"]) == [None, None, True]


def test_ids_stored_as_floats_keep_their_digits(read):
    assert list(read("player", [7.0, 123456789012345.0, None])) == ["7", "123456789012345", None]


def test_seeds_keep_all_their_bits(read):
    top = 2**64 - 1
    assert read("seed", [str(top), "-1", "0xFF", "5.0"]) == [top, top, 255, 5]
    assert read("seed", [-1, 2**53 + 1]) == [top, 2**53 + 1]
    for cell in (str(top + 1), "1.8E+19", 2.0**53):
        with pytest.raises(LevelcastError, match="64 bits"):
            read("seed", [cell])


SPELLINGS = [
    *("2024-01-31T18:05:00Z", "2024-01-31 19:05:00+01:00", "2024-01-31 18:05"),
    *(
        "2024-01-31 18:05:00.000000 UTC",
        "2024-01-31T18:05:00.000000001",
        "2024-01-31 20:05:00 +0200",
    ),
    *("2024/01/31 18:05:00", "2024.1.31 6:05 pm", "2024年1月31日 18:05", "2024-01-31 18:05:00,000"),
    *("31/01/2024 18:05", "31.01.24 18:05:00", "31-01-2024 18.05", "31 Jan 2024 18:05"),
    *("31-Jan-24 18:05", "January 31st, 2024 at 6:05 PM", "Wed, 31 Jan 2024 18:05:00 GMT"),
    *("1706724300", "1706724300000", "1706724300000000", "1706724300000000000", "1706724300,0"),
    *("20240131180500", "20240131T180500Z", "45322.7534722222", "45322,7534722222"),
]


def test_times_are_read_in_any_spelling_alone_or_mixed(read):
    instant = datetime(2024, 1, 31, 18, 5, tzinfo=UTC)
    for cell in [*SPELLINGS, "1/31/2024 6:05:00 PM", "1/31/24 18:05", 1706724300000.0]:
        assert read("time", [cell])[0] == instant, cell
    assert set(read("time", SPELLINGS)) == {instant}


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_parquets_timestamps_are_read_in_any_unit_and_zone(read, unit, zone):
    instant = datetime(2024, 1, 31, 18, 5, tzinfo=UTC)
    assert read("time", pa.array([instant], pa.timestamp(unit, zone)))[0] == instant


@pytest.mark.parametrize(
    ("cells", "layout", "first"),
    [
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01"),
        (["01/02/2024", "02/13/2024"], {}, "2024-01-02"),
        (["01.02.2024"], {}, "2024-02-01"),
        (["02/02/2024"], {}, "2024-02-02"),
        (["01/02/2024"], {"dates": "day_first"}, "2024-02-01"),
        (["01/02/24 12:30 AM"], {"dates": "month_first"}, "2024-01-02 00:30"),
        (["20240201"], {}, "2024-02-01"),
        (["45323"], {}, "2024-02-01"),
    ],
)
def test_the_other_dates_or_the_user_settle_what_a_date_means(read, cells, layout, first):
    assert read("time", cells, **layout)[0] == pd.Timestamp(first, tz="UTC")


@pytest.mark.parametrize(
    ("cells", "layout", "message"),
    [
        (["01/02/2024", "03/02/2024"], {}, "row 1.* may have its day or its month"),
        (["13/01/2024", "01/13/2024"], {}, "tables.dates"),
        (["24/01/13"], {}, "tables.dates"),
        (["13/01/2024"], {"dates": "month_first"}, "not a time"),
        (["2024-01-31", "5"], {}, "row 2.*not a time"),
        *(([cell], {}, "not a time") for cell in ["now", "18:05", "2024-02-30", "2024-01", ""]),
        (["2024-01-31 18:05 CST"], {}, "not a time"),
    ],
)
def test_what_is_no_certain_time_is_refused(read, cells, layout, message):
    with pytest.raises(LevelcastError, match=message):
        read("time", cells, **layout)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)), min_size=1),
    st.sampled_from(["%d/%m/%Y %H:%M:%S.%f", "%b %d, %Y %I:%M:%S.%f %p", "%Y/%m/%d %H:%M:%S,%f"]),
)
def test_a_written_time_reads_back(read, times, spelling):
    found = read("time", [time.strftime(spelling) for time in times], dates="day_first")
    assert list(found) == [time.replace(tzinfo=UTC) for time in times]
