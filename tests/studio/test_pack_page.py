"""The list of levels, their files and the pack view, in headless Chromium."""

import re

import pytest
import yaml
from designer import made_up_forecaster
from own_games import copy_example
from playwright.sync_api import expect
from studio_page import SMALL, cell, drawing, press, type_in

from levelcast.games.registry import load_game
from levelcast.studio.app import create_app, running

pytestmark = pytest.mark.xdist_group("pack-page")


def test_a_file_that_changed_on_disk_is_overwritten_only_on_request(page, opened):
    file = opened()
    file.write_text(yaml.safe_dump(SMALL | {"moves": 9}))
    type_in(page, "Moves", "4")
    press(page, "Save")
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_contain_text("Not saved")
    assert yaml.safe_load(file.read_text())["moves"] == 9
    file.write_text("<<<<<<< a merge went wrong")
    press(page, "Save")
    press(page, "Overwrite it")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert yaml.safe_load(file.read_text())["moves"] == 4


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
        expect(page.locator("#measure")).to_have_text("Pass rate of typical")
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
        (tmp_path / "levels/pond.flood").write_text("9\n123")
        with page.expect_response("**/pond/forecast") as answer:
            page.locator("#levels button").last.click()
        rate = f"{answer.value.json()['rate']:.0%}"
        expect(page.locator("#rate")).to_have_text(rate)
        expect(page.locator("#levels button").last).to_contain_text(rate)
