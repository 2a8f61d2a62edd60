"""Tuning a level, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect
from studio_page import press, shown_rate

pytestmark = pytest.mark.xdist_group("tuning-page")


def test_a_tweak_is_applied_with_one_click(page, opened):
    opened(moves=1, goals={"blue": 14})
    before = shown_rate(page)
    page.get_by_label("Target").fill("60")
    press(page, "Suggest tweaks")
    tweak = page.locator("#tweaks button").first
    moves = re.search(r"limit to (\d+)", tweak.inner_text())[1]
    tweak.click()
    expect(page.get_by_label("Moves", exact=True)).to_have_value(moves)
    assert abs(shown_rate(page) - 60) < abs(before - 60)
