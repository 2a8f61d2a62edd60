"""How moves and endings are shown, and what survives a failed request, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect
from studio_page import cell, press, type_in

from levelcast.studio.plays import MOST_PLAYS

pytestmark = pytest.mark.xdist_group("playing-page")

# No spawner, so nothing is left to chance. C2 with C3 clears three reds, and then three blues.
# E3 with F3 clears three greens.
DRAWN = {
    "board": "b g o # g p\nr r g # g y\nb o r # p g\nb g o # y p\n",
    "spawners": ". . . # . .\n" * 4,
    "colours": 6,
    "moves": 2,
    "goals": {"red": 3, "blue": 5},
}
FIRST, SECOND = "C2 C3", "E3 F3"
FIRST_GAIN = "+780 points · 1 cascade · 3 blue (2 to go) · 3 red (done)"  # 60 + 120 + 6 × 100


@pytest.fixture
def tab(context):
    """These tests make requests fail, which the console reports."""
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    assert faults == []


@pytest.fixture
def playing(page, opened):
    def start(**changes):
        opened(**DRAWN | changes)
        press(page, "Play")
        made(page, "0 moves made")

    return start


def made(page, text):
    expect(page.locator("#caption")).to_contain_text(text)


def swap(page, places):
    for place in places.split():
        cell(page, place).click()


def freeze_animations(page):
    """They then begin, and never end by themselves."""
    page.emulate_media(reduced_motion="no-preference")
    session = page.context.new_cdp_session(page)
    session.send("Animation.enable")
    session.send("Animation.setPlaybackRate", {"playbackRate": 0})


def lose_the_answer(route):
    route.fetch()
    route.abort()


def recordings(studio):
    return set((studio.study / "data/studio").glob("studio-*"))


def test_without_motion_a_move_is_told(page, playing):
    playing()
    swap(page, "A1 B1")
    expect(page.locator("#gain")).to_have_text("A1 to B1 is not a legal move")
    swap(page, FIRST)
    expect(page.locator("#gain")).to_have_text(FIRST_GAIN)
    assert page.locator(".motion").count() == 0
    expect(page.locator("#ending")).to_be_hidden()


def test_a_move_is_animated_stage_by_stage(page, playing):
    playing()
    page.emulate_media(reduced_motion="no-preference")
    page.evaluate("""() => {
        window.stages = [];
        new MutationObserver((changes) => stages.push(changes[0].target.dataset.stage))
            .observe(board, {subtree: true, attributeFilter: ["data-stage"]});
    }""")
    swap(page, FIRST)
    made(page, "1 move made")
    expect(page.locator(".motion")).to_have_count(0)
    stages = list(filter(None, page.evaluate("stages")))
    assert stages[:4] == ["swap", "clear", "fall", "clear"]


def test_playing_on_during_an_animation_loses_no_input(page, playing):
    playing()
    freeze_animations(page)
    swap(page, "A1 B1")
    expect(page.locator(".motion")).to_have_attribute("data-stage", "bounce")
    held = []
    page.route("**/moves", lambda route: held.append(route), times=1)
    with page.expect_request("**/moves"):
        swap(page, FIRST)
    swap(page, SECOND)  # before the first is even answered
    held[0].continue_()
    made(page, "2 moves made")
    expect(page.locator(".motion")).to_have_attribute("data-stage", "swap")
    expect(page.locator("#ending")).to_be_hidden()
    cell(page, "A1").click()
    expect(page.locator(".motion")).to_have_count(0)
    expect(page.locator("#ending")).to_have_text("Lost: out of moves Short by 2 blue.")


def test_stepping_during_an_animation_shows_the_right_board(page, opened):
    opened(goals={"blue": 99})
    press(page, "Watch")
    made(page, "Move 1 of 3")
    for _ in range(2):
        press(page, "Forward")
    expect(page.locator("#gain")).to_contain_text("points")
    shown = page.locator(".stage").aria_snapshot()
    page.locator("#step").fill("0")
    freeze_animations(page)
    for button in ("Forward", "Forward", "Forward"):
        press(page, button)
        expect(page.locator(".motion")).to_have_attribute("data-stage", "swap")
    press(page, "Back")
    expect(page.locator(".motion")).to_have_count(0)
    assert page.locator(".stage").aria_snapshot() == shown


def test_the_probabilities_can_be_hidden(page, opened):
    opened(goals={"blue": 99})
    press(page, "Watch")
    expect(page.locator(".chance.chosen")).to_contain_text("%")
    page.locator("#chances").uncheck()
    expect(page.locator(".chance")).to_have_text([""])


@pytest.mark.parametrize(
    ("changes", "ending"),
    [
        (
            {"board": DRAWN["board"].replace("y p\n", "y pB1\n")},
            r"a bomb went off The purple bomb at F4 reached zero\. Short by 2 blue\.",
        ),
        (
            {"moves": 1, "goals": {"red": 3}, "stars": [1000, 2000, 3000]},
            r"first star The goals are met, but 480 is 520 points short of 1,000\.",
        ),
        ({"moves": 1, "goals": {"score": 1000}}, r"out of moves Short by 820 points\."),
        ({"moves": 1, "goals": {"red": 3}, "stars": [1, 480, 481]}, r"Won 480 points, 2 stars\."),
    ],
)
def test_the_ending_names_its_cause(page, playing, changes, ending):
    playing(**changes)
    swap(page, FIRST)
    expect(page.locator("#ending")).to_have_text(re.compile(ending))
    press(page, "Edit")
    expect(page.locator("#ending")).to_be_hidden()


def test_a_shuffle_is_told(page, playing):
    # Once the reds are gone, the three greens can only be brought together by a shuffle.
    board = "r r b # g p o y b g p g\n# # r # # # # # # # # #\n"
    playing(board=board, spawners=re.sub("[a-z]", ".", board))
    swap(page, "C1 C2")
    expect(page.locator("#gain")).to_contain_text("the board was shuffled")


def test_the_attempt_goes_on_until_the_level_changes(page, playing):
    playing()
    swap(page, FIRST)
    made(page, "1 move made")
    for mode in ("Play", "Edit", "Watch", "Play"):
        press(page, mode)
    made(page, "1 move made")
    expect(page.locator("#gain")).to_have_text(FIRST_GAIN)
    press(page, "Edit")
    type_in(page, "Moves", "5")
    press(page, "Play")
    made(page, "0 moves made")


@pytest.mark.parametrize("fail", [lambda route: route.abort(), lose_the_answer])
def test_a_failed_request_is_tried_again_and_plays_once(page, playing, studio, fail):
    playing()
    earlier = recordings(studio)
    for move, after in ((FIRST, "1 move made"), (SECOND, "2 moves made. Recorded")):
        page.route("**/moves", fail, times=1)
        swap(page, move)
        made(page, "does not answer")
        page.locator("#retry").click()
        made(page, after)
        expect(page.locator("#retry")).to_be_hidden()
    assert len(recordings(studio) - earlier) == 1


def test_another_move_after_a_lost_answer_catches_up(page, playing):
    playing()
    page.route("**/moves", lose_the_answer, times=1)
    swap(page, FIRST)
    made(page, "does not answer")
    swap(page, SECOND)
    expect(page.locator("#gain")).to_contain_text(f"this one was not. {FIRST_GAIN}")
    swap(page, SECOND)
    made(page, "2 moves made")


def test_an_attempt_that_the_server_forgot_goes_on(page, playing, studio):
    playing()
    swap(page, FIRST)
    made(page, "1 move made")
    for _ in range(MOST_PLAYS):
        assert page.request.post(f"{studio.url}/api/v1/plays", data={"document": DRAWN}).ok
    swap(page, SECOND)
    expect(page.locator("#ending")).to_contain_text("Short by 2 blue")


def test_a_failed_recording_is_tried_again(page, playing, studio, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    playing(moves=1)
    earlier = recordings(studio)
    with monkeypatch.context() as patch:
        patch.setattr("levelcast.telemetry.recordings.write_arrow", full_disk)
        swap(page, FIRST)
        made(page, "Not recorded: No space left")
    expect(page.locator("#ending")).to_be_visible()
    assert recordings(studio) == earlier
    page.locator("#retry").click()
    made(page, "Recorded in")
    assert len(recordings(studio) - earlier) == 1
