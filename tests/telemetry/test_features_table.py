import numpy as np
import pytest

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.features import read_features
from levelcast.telemetry.params import INFERRED, SplitParams
from levelcast.telemetry.splits import bundles_of, extend_splits, split_levels


def read(tmp_path, text):
    (tmp_path / "features.csv").write_text(text, encoding="utf-8")
    return read_features([tmp_path / "features.csv"], INFERRED)


def test_groups_and_numbers_are_read_as_a_spreadsheet_writes_them(tmp_path):
    found = read(
        tmp_path,
        "Our levels\n\nLevel ID;World;Max Slope;Boss;Author;Win rate\n"
        "007;Ice;-0,5;yes;Ann;0,3\n8;;;no;Bo;0,2\n9;2;1,25;no;Cy;0,1\nTotal;;0,75;;;\n",
    )
    assert list(found.table) == ["group", "max_slope", "boss"]
    assert found.table["group"].dropna().to_dict() == {"007": "Ice", "9": "2"}
    np.testing.assert_array_equal(found.table.iloc[:, 1:], [[-0.5, 1], [np.nan, 0], [1.25, 0]])
    assert ["'Author'" in found.notes[0], "from the players" in found.notes[1]] == [True, True]


def test_levels_that_are_numbered_within_episodes_are_named_as_in_attempts(tmp_path):
    found = read(tmp_path, "episode,level\n1,1\n1,2\n2,1\n")
    assert found.table["group"].to_dict() == {"1:1": "1", "1:2": "1", "2:1": "2"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("level,size\na,1\na,2\n", "row 3, column level.*listed twice"),
        ("level,size\na,1\n,2\n", "row 3.*not a level"),
        ("level,size\na,1\nb,2\nc,big\n", "row 4, column size.*'big' is not a number"),
        ("name,world\na,1\n", "no column 'level'"),
        ("level,author\na,Ann\n", "no column 'group'"),
        ("level,world,pack\na,1,2\n", "could both stand for 'group'"),
        ("level,size\nz,1\n", "names none of the levels"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(tmp_path, text, message):
    with pytest.raises(LevelcastError, match=message):
        read(tmp_path, text).of_levels(["a"])


def test_a_fold_holds_out_whole_groups_and_the_copies_of_their_levels():
    groups = {str(at): f"g{at // 3}" for at in range(30)}
    bundles = bundles_of({level: level for level in groups} | {"29": "0"}, groups)
    known = [level for level in groups if level != "4"]
    splits = split_levels(known, SplitParams(folds=4, by_group=True), 0, bundles)
    splits = extend_splits(splits, {level: level for level in groups}, 0, bundles)
    homes = {level: name for name, split in splits.items() for level in split.held_out}
    assert len({(groups[level], fold) for level, fold in homes.items()}) == 10
    assert homes["0"] == homes["29"]
    assert sorted(len(split.held_out) for split in splits.values()) == [0, 6, 6, 9, 9]
    with pytest.raises(LevelcastError, match="10 folds need as many groups, and there are 9"):
        split_levels(known, SplitParams(folds=10, by_group=True), 0, bundles)
