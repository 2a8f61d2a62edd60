import numpy as np
import pytest

from levelcast.core.files import atomic, natural_order
from levelcast.core.seeds import derive, streams


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with atomic(tmp_path / "result") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_folder_is_replaced_whole(tmp_path):
    for name in ("old", "new"):
        with atomic(tmp_path / "result") as draft:
            draft.mkdir()
            (draft / name).touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["new", "result"]


def test_natural_order():
    assert sorted(["b1", "a10", "a9", "10", "9"], key=natural_order) == [
        "9",
        "10",
        "a9",
        "a10",
        "b1",
    ]


def test_derived_seeds_are_splitmix64s_published_outputs():
    outputs = derive(np.zeros(2, np.uint64), np.arange(2))
    assert outputs.tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_each_part_of_a_streams_key_matters():
    keys = [(0, "a", "1"), (1, "a", "1"), (0, "b", "1"), (0, "a", "2")]
    assert len({seed for key in keys for seed in streams(*key, range(50))}) == 200


@pytest.mark.parametrize("index", [0, 7, 1 << 42, -1])
def test_a_child_is_the_same_by_number_as_by_array(index):
    seeds = streams(0, "test", "level", range(3))
    assert derive(seeds, index).tolist() == derive(seeds, np.full(3, index)).tolist()


def test_children_follow_splitmix64():
    assert derive(np.zeros(1, np.uint64), np.arange(2)).tolist() == [
        0xE220A8397B1DCDAF,
        0x6E789E6AA1B965F4,
    ]
