"""Painting a level and setting its fields, in headless Chromium."""

import re

import pytest
import yaml
from playwright.sync_api import expect
from studio_page import cell, drawing, press, shown_rate, type_in

pytestmark = pytest.mark.xdist_group("editing-page")

JELLY = ". . . . . .\n" * 4 + "2 . . . . .\n"


def test_painting_changes_the_forecast_and_survives_a_save_and_a_reload(page, opened):
    file = opened(portals={"F2": "F4"})
    before = shown_rate(page)
    expect(page.locator(".cohort")).to_have_text([re.compile("weak"), re.compile("strong")])
    expect(page.locator("#curve")).to_contain_text("now 3")

    press(page, "chocolate spawner")
    cell(page, "A3").hover()
    page.mouse.down()
    for column in "BCDE":
        cell(page, f"{column}3").hover()
    page.mouse.up()
    assert shown_rate(page) < before - 10

    press(page, "Undo")  # the whole stroke
    expect(cell(page, "A3")).to_have_accessible_name("A3: candy")
    assert shown_rate(page) == before
    press(page, "Redo")
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert drawing(file, "board")[2] == [*"XXXXX."]
    assert yaml.safe_load(file.read_text())["portals"] == {"F2": "F4"}
    page.reload()
    expect(cell(page, "E3")).to_have_accessible_name("E3: chocolate spawner")
    expect(page.locator("#levels button")).to_have_text(f"small{shown_rate(page)}%")


def test_a_level_can_be_painted_and_saved_with_the_keyboard_alone(page, opened):
    file = opened()
    cell(page, "A1").focus()
    keys = "ArrowDown f Space Space ArrowRight r Space l Space j Shift+ArrowDown ArrowRight h Space"
    for key in [*keys.split(), "Control+z", "Control+Shift+z", "ArrowDown", "Space", "Delete"]:
        page.keyboard.press(key)
    page.keyboard.press("Control+s")
    expect(page.get_by_role("status")).to_contain_text("Saved small.yaml")
    board = drawing(file, "board")
    assert [row[:3] for row in board[1:4]] == [["F2", "r+L", "."], [*"..#"], [*"..."]]
    assert drawing(file, "jelly")[2] == [*".1#..."]


def test_losses_are_shaded_and_a_level_that_does_not_parse_shows_why(page, opened):
    opened(goals={"jelly": "all"}, jelly=JELLY)
    expect(page.locator(".heat")).to_have_text(["100%"])  # every loss left the only jelly
    type_in(page, "First star", "900")
    expect(page.locator("#findings .bad")).to_contain_text("the scores fall")
    expect(page.locator("#rate, .heat")).to_have_count(0)


def test_solid_holes_and_cannons_without_candy_are_shown_kept_and_painted(page, opened):
    spawners = "v S! v v v v\n" + ". . . . . .\n" * 4
    file = opened(holes="solid", spawners=spawners, supply={"swirl": {"every": 2}})
    expect(page.get_by_label("Holes", exact=True)).to_have_value("solid")
    expect(cell(page, "B1")).to_have_accessible_name(re.compile("swirl,no candy"))
    expect(cell(page, "B1").locator(".no-candy")).to_have_count(1)
    press(page, "swirl cannon")
    for place in ("D1", "E1", "E1"):
        cell(page, place).click()
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert drawing(file, "spawners")[0] == ["v", "S!", "v", "S", "S!", "v"]
    assert yaml.safe_load(file.read_text())["holes"] == "solid"

    page.get_by_label("Holes", exact=True).select_option("open")
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert "holes" not in yaml.safe_load(file.read_text())
    press(page, "Undo")
    expect(page.get_by_label("Holes", exact=True)).to_have_value("solid")
