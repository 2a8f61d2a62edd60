"""Watching and playing attempts, in headless Chromium."""

import re
import textwrap

import pytest
from designer import made_up_forecaster
from playwright.sync_api import expect
from studio_page import cell, press, shown_rate, type_in

from levelcast.games.registry import load_game
from levelcast.studio.app import create_app, running

pytestmark = pytest.mark.xdist_group("playing-page")


def test_an_agent_is_watched_step_by_step(page, opened):
    opened(goals={"blue": 99})
    press(page, "Watch")
    caption = page.locator("#caption")
    expect(caption).to_contain_text("Move 1 of 3")
    expect(page.locator(".chance.chosen")).to_contain_text("%")
    start = page.locator("#board").aria_snapshot()
    press(page, "Forward")
    expect(caption).to_contain_text("Move 2 of 3")
    assert page.locator("#board").aria_snapshot() != start
    press(page, "Back")
    assert page.locator("#board").aria_snapshot() == start
    press(page, "Run")
    expect(caption).to_have_text("Lost: out of moves")


def test_a_played_attempt_ends_and_is_recorded(page, opened, studio):
    opened(moves=2, goals={"blue": 99})
    with page.expect_response(re.compile("/plays$")) as reply:
        press(page, "Play")
    for made in ("0 moves made", "1 move made"):
        expect(page.locator("#caption")).to_have_text(made)
        swap = reply.value.json()["frame"]["legal"][0]["cells"]
        with page.expect_response(re.compile("/moves$")) as reply:
            for row, column in swap:
                cell(page, f"{'ABCDEF'[column]}{row + 1}").click()
    expect(page.locator("#caption")).to_contain_text("Lost: out of moves. 2 moves made. Recorded")
    assert (studio.study / reply.value.json()["recorded"]).exists()


def test_rush_hour_has_a_plain_board_a_move_limit_and_a_forecast(page, tmp_path):
    board = ". . . . . .\n" * 2 + "R R . A . .\n. . . A . .\n" + ". . . . . .\n" * 2
    (tmp_path / "levels").mkdir()
    (tmp_path / "levels" / "jam.yaml").write_text(
        f"format: 1\ngame: rush_hour\nmoves: 30\nboard: |\n{textwrap.indent(board, '  ')}"
    )
    forecaster = made_up_forecaster(tmp_path, load_game("rush_hour"), temperature=1)
    with running(create_app(tmp_path, tmp_path / "levels", forecaster)) as url, page:
        page.goto(url)
        expect(cell(page, "D3")).to_have_text("A")
        expect(page.locator("#palette")).to_be_hidden()
        before = shown_rate(page)
        type_in(page, "Moves", "2")
        assert shown_rate(page) < before
        expect(page.locator("#details[aria-busy=false] #curve")).to_contain_text("now 2")
        expect(page.locator("#levels button")).to_have_text(f"jam{before}%")

        press(page, "Play")
        for made, move in (("0 moves made", "D3 D1"), ("1 move made", "A3 E3")):
            expect(page.locator("#caption")).to_have_text(made)
            for place in move.split():
                cell(page, place).click()
        expect(page.locator("#caption")).to_contain_text("Won")

        press(page, "Watch")
        expect(page.locator("#caption")).to_contain_text("Move 1 of")
        page.emulate_media(reduced_motion="no-preference")
        press(page, "Forward")
        page.locator("#step").press("End")
        expect(page.locator("#ending")).to_contain_text(re.compile("Won|Lost"))
