"""The studio's folder: its names, its order and band, and what it keeps."""

import pytest

from levelcast.core.errors import LevelcastError
from levelcast.design.pack_file import PACK_FILE, Slot, read_slots, write_slots
from levelcast.studio import pack_routes
from levelcast.studio.levels import read_draft
from levelcast.studio.store import LevelStore

TEXT = "moves: 3\ncolours: 4\ngoals: {blue: 6}\nboard: |\n" + "  . . . . .\n" * 5


@pytest.fixture
def store(tmp_path):
    (folder := tmp_path / "levels").mkdir()
    for name in ("l1", "l2", "l10"):
        (folder / f"{name}.yaml").write_text(TEXT)
    return LevelStore(tmp_path, folder)


def pack_of(store):
    return [(slot.level, slot.band) for slot in store.slots()]


def test_levels_move_along_a_band_that_stays(store):
    store.arrange([], {"l1": (0.5, 0.6), "l10": (0.1, 0.2)})
    store.arrange(["l10", "gone", "l1"], {})
    assert pack_of(store) == [("l10", (0.5, 0.6)), ("l1", None), ("l2", (0.1, 0.2))]


def test_a_level_keeps_its_place_and_band_through_a_rename_and_a_deletion(store):
    store.arrange([], {"l2": (0.5, 0.6)})
    store.rename("l2", "Ice")
    store.rename("Ice", "ice")
    key, kept = store.delete("ice")
    assert (store.folder.parent / kept).read_text() == TEXT
    store.restore(key)
    assert pack_of(store) == [("l1", None), ("ice", (0.5, 0.6)), ("l10", None)]


def test_a_deleted_level_does_not_come_back_over_a_new_one(store):
    key, _ = store.delete("l2")
    (store.folder / "L2.yml").write_text("new")
    with pytest.raises(LevelcastError, match="'L2' is taken"):
        store.restore(key)


def test_a_folder_in_natural_order_gets_no_pack_file(store):
    store.delete(store.duplicate("l1"))
    assert not (store.folder / PACK_FILE).exists()


def test_a_file_that_has_a_colon_already_is_listed_and_saved(store):
    (path := store.folder / "World 2: Ice.yaml").write_text(TEXT)
    store.save(read_draft(path.stem, TEXT.replace("3", "7")), store.stamp(store.path(path.stem)))
    assert "moves: 7" in path.read_text()


def test_any_name_comes_back_from_the_pack_file(tmp_path):
    names = ["010", "1e5", "1.000", "no", "a: b", "“Ice”", "x\u00a0y", "🍬", "#1", "w " * 80]
    write_slots(tmp_path, slots := [Slot(level=name, low=0.2, high=0.3) for name in names])
    assert read_slots(tmp_path) == slots


def test_a_broken_pack_file_is_reported_and_never_replaced(store):
    (file := store.folder / PACK_FILE).write_text("levels: [{level: l1, low: 60%, high: 20%}]")
    listing = pack_routes.Listing(store).as_json()
    assert (len(listing["levels"]), "this is no band" in listing["error"]) == (3, True)
    with pytest.raises(LevelcastError, match="no band"):
        store.arrange(["l2"], {})
    assert store.save_beside(read_draft("l1", TEXT)).path.name == "l1-mine.yaml"
    assert "60%" in file.read_text()


def test_a_listing_reads_few_files_and_each_only_once(store, monkeypatch):
    monkeypatch.setattr(pack_routes, "MOST_READ", 2)
    listing, read, own = pack_routes.Listing(store), [], store.read
    monkeypatch.setattr(store, "read", lambda path: read.append(path.stem) or own(path))
    moves = [[row["moves"] for row in listing.as_json()["levels"]] for _ in range(3)]
    assert (moves, read) == ([[3, 3, None], [3, 3, 3], [3, 3, 3]], ["l1", "l2", "l10"])
