"""The list of levels, their files and the pack view, in headless Chromium."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from designer import made_up_forecaster
from own_games import copy_example
from playwright.sync_api import expect
from studio_page import SMALL, cell, drawing, press, type_in

from levelcast.design.pack_file import read_slots
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import load_game
from levelcast.studio.app import create_app, running

pytestmark = pytest.mark.xdist_group("pack-page")

LEVEL_FILES = Path(__file__).parents[1] / "cli/level_files"


def moves_in(file):
    return yaml.safe_load(file.read_text())["moves"]


def replace(file, text):
    """In one step, or the page could see the file half written."""
    (draft := file.with_name(".draft")).write_text(text)
    draft.replace(file)


def listed(page):
    return page.locator("#levels button > span:first-child")


def row(page, name):
    return page.locator(f"tr[data-level='{name}']")


@pytest.fixture
def pack(page, studio):
    """Opens the pack view on levels a, b, c…, which ask for so many blue candies."""

    def open_pack(*goals):
        for name, blue in zip("abcdefghi", goals, strict=False):
            level = SMALL | {"goals": {"blue": blue}}
            (studio.levels / f"{name}.yaml").write_text(f"# {name}\n{yaml.safe_dump(level)}")
        page.goto(studio.url)
        expect(page.locator("#name")).to_have_text("a")
        press(page, "Pack")
        expect(page.locator("#pack-chart .point")).to_have_count(len(goals))
        return studio.levels

    return open_pack


@pytest.mark.parametrize("theirs", [yaml.safe_dump(SMALL | {"moves": 9}), "<<<<<<< a bad merge"])
def test_both_versions_are_kept_when_the_file_changed_or_broke(page, opened, studio, theirs):
    file = opened()
    type_in(page, "Moves", "4")
    replace(file, theirs)
    expect(page.get_by_role("status")).to_contain_text("on disk")
    press(page, "Save")
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_contain_text("Not saved")
    press(page, "Save")
    press(page, "Keep both")
    expect(page.locator("#name")).to_have_text("small-mine")
    assert (file.read_text(), moves_in(studio.levels / "small-mine.yaml")) == (theirs, 4)


def test_overwriting_keeps_the_version_that_was_never_seen(page, opened, studio):
    file = opened()
    type_in(page, "Moves", "4")
    replace(file, "theirs")
    press(page, "Save")
    press(page, "Overwrite it")
    expect(page.locator("#unsaved")).to_be_hidden()
    kept = re.search(r"kept in (\S+)", page.get_by_role("status").inner_text())[1]
    assert (moves_in(file), (studio.study / kept).read_text()) == (4, "theirs")


def test_the_list_and_the_open_level_follow_the_disk(page, opened, studio):
    file = opened()
    replace(file, yaml.safe_dump(SMALL | {"moves": 9}))
    (studio.levels / "next.yaml").write_text(yaml.safe_dump(SMALL))
    expect(listed(page)).to_have_text(["next", "small"])
    expect(page.get_by_label("Moves", exact=True)).to_have_value("9")
    file.unlink()
    expect(page.locator("#unsaved")).to_be_visible()  # the page has the only copy
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert moves_in(file) == 9


def test_a_file_that_breaks_and_is_mended_is_followed_again(page, opened):
    file = opened()
    replace(file, "<<<<<<< a bad merge")
    expect(page.locator("#unsaved")).to_be_visible()
    replace(file, yaml.safe_dump(SMALL | {"moves": 9}))
    expect(page.get_by_label("Moves", exact=True)).to_have_value("9")
    expect(page.locator("#unsaved")).to_be_hidden()


def test_a_change_on_disk_waits_until_the_attempt_is_left(page, opened):
    file = opened()
    press(page, "Play")
    expect(page.get_by_role("status")).to_contain_text("0 moves made")
    replace(file, yaml.safe_dump(SMALL | {"moves": 9}))
    expect(page.get_by_role("status")).to_contain_text("Saving can keep this version too")
    press(page, "Edit")
    expect(page.get_by_label("Moves", exact=True)).to_have_value("9")


def test_the_only_level_is_deleted_restored_and_saved(page, pack):
    folder = pack(6)
    press(page, "Delete")
    expect(listed(page)).to_have_count(0)
    press(page, "Undo")
    expect(page.locator("#status")).to_contain_text("changed on disk")
    press(page, "Open")
    type_in(page, "Moves", "4")
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert moves_in(folder / "a.yaml") == 4


def test_unsaved_edits_are_asked_about_before_their_file_is_used(page, opened, studio):
    opened()
    type_in(page, "Moves", "4")
    press(page, "Pack")
    for answer, count, moves in (("Use the saved version", 2, 3), ("Save", 3, 4)):
        press(page, "Duplicate")
        press(page, answer)
        expect(listed(page)).to_have_count(count)
        assert moves_in(studio.levels / f"{listed(page).nth(1).inner_text()}.yaml") == moves


def test_a_new_level_is_of_the_open_level_s_game(page, studio):
    shutil.copy(LEVEL_FILES / "rush-walls.yaml", studio.levels)
    page.goto(studio.url)
    expect(page.locator("#name")).to_have_text("rush-walls")
    type_in(page, "Name of a new level", "jam")
    expect(page.locator("#name")).to_have_text("jam")
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert yaml.safe_load((studio.levels / "jam.yaml").read_text())["game"] == "rush_hour"


def test_a_broken_file_opens_with_its_error_and_is_mended_there(page, opened, studio):
    text = yaml.safe_dump(SMALL) + "fuse: 9  # short\n"
    (file := studio.levels / "torn.yaml").write_text(text.replace("moves: 3", "moves: many"))
    opened()
    page.locator("#levels button").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("found 'many'")
    page.get_by_label("The file's text").fill(text.replace("moves: 3", "moves: few"))
    press(page, "Save the text")
    expect(page.get_by_role("dialog")).to_contain_text("found 'few'")
    page.get_by_label("The file's text").fill(text)
    press(page, "Save the text")
    expect(page.locator("#name")).to_have_text("torn")
    assert file.read_text() == text


@pytest.mark.parametrize(("name", "why"), [("World 2: Ice", "cannot name"), ("SMALL", "is taken")])
def test_a_name_that_could_not_be_saved_is_refused_at_once(page, opened, name, why):
    opened()
    type_in(page, "Name of a new level", name)
    expect(page.get_by_role("status")).to_contain_text(why)
    expect(page.locator("#name")).to_have_text("small")


def test_a_click_on_the_open_level_leaves_the_attempt_alone(page, opened):
    opened(goals={"blue": 99})
    with page.expect_response(re.compile("/plays$")) as reply:
        press(page, "Play")
    expect(page.locator("#caption")).to_contain_text("0 moves made")
    for made in ("1 move made", "2 moves made"):
        swap = reply.value.json()["frame"]["legal"][0]["cells"]
        page.locator("#levels button").click()
        with page.expect_response(re.compile("/moves$")) as reply:
            for down, across in swap:
                cell(page, f"{'ABCDEF'[across]}{down + 1}").click()
        expect(page.locator("#caption")).to_contain_text(made)


def test_levels_are_managed_and_every_change_is_undone(page, pack):
    folder = pack(6, 12, 18)
    before = {file.name: file.read_bytes() for file in folder.glob("[!.]*")}
    row(page, "a").click()
    press(page, "Duplicate")
    expect(listed(page)).to_have_text(["a", "a-copy", "b", "c"])
    press(page, "Rename…")
    type_in(page, "New name", "B")
    expect(page.get_by_role("dialog")).to_contain_text("'b' is taken")
    type_in(page, "New name", "z")
    expect(listed(page)).to_have_text(["z", "a-copy", "b", "c"])
    row(page, "c").drag_to(row(page, "a-copy"))
    expect(listed(page)).to_have_text(["z", "c", "a-copy", "b"])
    row(page, "z").click()
    page.keyboard.press("Delete")
    expect(listed(page)).to_have_text(["c", "a-copy", "b"])
    assert not (folder / "z.yaml").exists()
    for names in ("z c a-copy b", "z a-copy b c", "a a-copy b c", "a b c"):
        press(page, "Undo")
        expect(listed(page)).to_have_text(names.split())
    assert {file.name: file.read_bytes() for file in folder.glob("[!.]*")} == before


def test_a_drawn_band_marks_the_levels_which_are_then_filtered_and_sorted(page, pack):
    folder = pack(1, 1, 400, 300, 1, 1)
    half = page.evaluate(  # in one step, as the chart may be drawn anew at any time
        "document.querySelectorAll('#pack-chart .rule')[2].getBoundingClientRect().toJSON()"
    )
    page.mouse.move(half["left"] + 9, half["y"] + half["height"] / 2)
    page.mouse.down()
    page.mouse.move(half["right"] - 9, half["y"] + half["height"] / 2)  # in one leap
    page.mouse.up()
    expect(page.locator("#pack-summary")).to_have_text("6 levels · 2 hard · 4 easy · 2 in a wall")
    assert [slot.band for slot in read_slots(folder)] == [(0.45, 0.55)] * 6

    names = page.locator("#pack td:nth-child(2)")
    page.get_by_label("Show", exact=True).select_option("hard")
    expect(names).to_have_text(["c", "d"])
    for _ in range(2):
        press(page, "Level")
    expect(names).to_have_text(["d", "c"])
    press(page, "Make this the order of play")
    expect(listed(page)).to_have_text([*"abdcef"])
    page.get_by_label("Filter the levels").fill("C")
    expect(names).to_have_text(["c"])


def test_a_fit_is_shown_before_it_is_applied_and_can_be_undone(page, pack):
    folder = pack(40, 40)
    before = (folder / "a.yaml").read_text()
    press(page, "Shape the band…")
    press(page, "Set the band")
    expect(row(page, "b")).to_contain_text("25–35%")
    press(page, "Fit to the band…")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("2 of 2 done")
    expect(dialog.locator("tbody tr").first).to_contain_text("instead of")
    assert (folder / "a.yaml").read_text() == before
    dialog.get_by_label("Apply b").uncheck()
    press(page, "Apply those ticked")
    expect(page.locator("#status")).to_contain_text("changed on disk")
    expect(page.locator("#pack-status")).to_contain_text("Changed 1 level")
    assert before in [file.read_text() for file in folder.parent.glob(".deleted-levels/*/a.yaml")]
    assert (folder / "a.yaml").read_text() != before
    assert (folder / "a.yaml").read_text().startswith("# a\n")
    assert yaml.safe_load((folder / "b.yaml").read_text()) == yaml.safe_load(before)
    press(page, "Undo")
    expect(page.locator("#pack-status")).to_contain_text("Undone")
    assert (folder / "a.yaml").read_text() == before


def test_a_fitted_level_takes_the_place_of_a_file_that_cannot_be_written(page, studio):
    top, row, none = ([tile] * 5 + ["000"] * 4 for tile in ("002005", "002", "000"))
    level = {"gameModeName": "Classic moves", "moveLimit": 9, "numberOfColours": 4}
    level |= {"scoreTargets": [8000, 9000, 9900], "tileMap": [top, *[row] * 4, *[none] * 4]}
    (source := studio.levels / "a.json").write_text(json.dumps(level | {"protocolVersion": "0.3"}))
    before = source.read_bytes()
    page.goto(f"{studio.url}#pack")
    expect(listed(page)).to_have_text(["a"])
    press(page, "Shape the band…")
    press(page, "Set the band")
    press(page, "Fit to the band…")
    expect(page.get_by_role("dialog")).to_contain_text("1 of 1 done")
    press(page, "Apply those ticked")
    expect(page.locator("#pack-status")).to_contain_text("Changed 1 level")
    assert [file.name for file in studio.levels.glob("[!.]*")] == ["a.yaml"]
    assert [(it.level, it.band) for it in read_slots(studio.levels)] == [("a", (0.55, 0.65))]
    press(page, "Undo")
    expect(page.locator("#pack-status")).to_contain_text("Undone")
    assert [file.read_bytes() for file in studio.levels.glob("[!.]*")] == [before]


def test_generated_levels_are_added_once_they_are_accepted(page, pack):
    folder = pack(12)
    press(page, "Generate…")
    page.get_by_label("Count").fill("2")
    page.get_by_label("As variations of a").check()
    press(page, "Generate")
    expect(page.get_by_role("dialog")).to_contain_text("2 of 2 done")
    assert len(list(folder.glob("[!.]*"))) == 1
    press(page, "Add those ticked")
    expect(listed(page)).to_have_text(["a", "new", "new-2"])


def test_names_stay_text_and_unsaved_work_is_asked_about(page, opened, studio):
    opened("<script>")
    expect(page.locator("#levels button")).to_contain_text("<script>")
    cell(page, "B2").click()
    type_in(page, "Name of a new level", "fresh")
    expect(page.get_by_role("dialog")).to_contain_text("<script> has unsaved changes")
    expect(page.locator("body script")).to_have_count(0)
    press(page, "Discard")
    expect(page.get_by_role("gridcell")).to_have_count(64)
    press(page, "Save")
    expect(page.locator("#levels button")).to_have_count(2)
    assert len(drawing(studio.levels / "fresh.yaml", "board")) == 8
    assert drawing(studio.levels / "<script>.yaml", "board")[1][1] == "."


def test_without_a_forecaster_the_page_shows_a_reference_player(page, tmp_path):
    (tmp_path / "small.yaml").write_text(yaml.safe_dump(SMALL | {"goals": {"blue": 99}}))
    with running(create_app(tmp_path, tmp_path)) as url, page:
        page.goto(url)
        expect(page.locator("#measure")).to_have_text("Pass rate of typical player")
        expect(page.locator("#findings")).to_contain_text("not a calibrated forecast")
        expect(page.locator(".loss").first).to_contain_text("blue goal")
        expect(page.locator(".cohort")).to_have_text([re.compile("novice"), re.compile("expert")])
        expect(page.locator("#tune")).to_be_visible()


def test_a_game_that_cannot_be_edited_has_its_list_and_forecasts(page, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_example("flood", tmp_path))
    forecaster = made_up_forecaster(tmp_path, load_game("flood"))
    with running(create_app(tmp_path, None, forecaster)) as url, page:
        page.goto(url)
        expect(page.locator("#levels button")).to_have_text([re.compile(r"\d%")] * 2)
        expect(page.locator("#caption")).to_contain_text("needs LevelText and Drawable")
        expect(page.locator("#save")).to_be_hidden()
        expect(page.locator("#tune")).to_be_hidden()
        page.locator("#levels button").last.click()
        expect(page.locator("#name")).to_have_text("pond")
        replace(pond := tmp_path / "levels/pond.flood", "9\n123")
        loaded = Forecaster.load(forecaster)
        rate = f"{loaded.forecast(loaded.game.load_level(pond)).rate:.0%}"
        expect(page.locator("#rate")).to_have_text(rate)
        expect(page.locator("#levels button").last).to_contain_text(rate)
