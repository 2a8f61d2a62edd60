"""Tuning a level, in headless Chromium."""

import re

import pytest
import yaml
from playwright.sync_api import expect
from studio_page import SMALL, cell, press, shown_rate

pytestmark = pytest.mark.xdist_group("tuning-page")


def test_a_tweak_is_applied_with_one_click(page, opened):
    opened(moves=1, goals={"blue": 14})
    before = shown_rate(page)
    page.get_by_label("Target").fill("60")
    press(page, "Suggest tweaks")
    tweak = page.locator("#tweaks button").first
    moves = re.search(r"(\d+) moves instead of 1", tweak.inner_text())[1]
    expect(tweak).to_contain_text("stars at")
    tweak.click()
    expect(page.get_by_label("Moves", exact=True)).to_have_value(moves)
    assert abs(shown_rate(page) - 60) < abs(before - 60)


def test_the_current_limit_is_not_offered(page, opened):
    opened(goals={"blue": 14})
    page.get_by_text("Leave alone").click()
    for end in ("fewest", "most"):
        page.locator(f"#tune [name={end}]").fill("3")
    page.get_by_label("Target").fill("95")
    press(page, "Suggest tweaks")
    expect(page.locator("#tweaks button").first).to_contain_text("goal of")
    for text in page.locator("#tweaks button").all_inner_texts():
        assert "moves" not in text
        assert text.startswith("Blue goal of")


def test_locks_stay_with_their_level(page, opened, studio):
    (studio.levels / "twin.yaml").write_text(yaml.safe_dump(SMALL))
    opened()
    page.get_by_text("Leave alone").click()
    page.locator("#goal-locks input").check()
    page.locator("#tune [name=most]").fill("4")
    page.get_by_text("twin", exact=True).click()
    expect(page.locator("#name")).to_have_text("twin")
    expect(page.locator("#goal-locks input")).not_to_be_checked()
    expect(page.locator("#tune [name=most]")).to_have_value("")
    expect(page.locator("#locked-cells")).to_contain_text("lock brush")


def test_a_painted_lock_is_named_and_drops_the_tweaks(page, opened):
    opened(moves=1, goals={"blue": 14})
    press(page, "Suggest tweaks")
    expect(page.locator("#tweaks button").first).to_be_visible()
    page.get_by_label("tuning lock").click()
    cell(page, "B2").click()
    expect(page.locator("#locked-cells")).to_have_text("Locked cells: B2")
    expect(page.locator("#tweaks li")).to_have_count(0)
