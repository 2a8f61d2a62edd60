"""Tetris and the shooter, played by keyboard in headless Chromium against a real server."""

import pytest
from playwright.sync_api import expect

from levelcast.adapt.shooter import ShooterRecord
from levelcast.adapt.tetris import TetrisRecord
from levelcast.studio.app import create_app, running
from levelcast.studio.arcade_routes import MOST_TICKS

pytestmark = pytest.mark.xdist_group("studio-page")

# How many pixels of the canvas have exactly this colour.
COUNT_PIXELS = """(canvas, colour) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const wanted = new Uint32Array(Uint8Array.of(...colour, 255).buffer)[0];
  return new Uint32Array(data.buffer).filter((pixel) => pixel === wanted).length;
}"""
ORB_COLOUR = [0xC4, 0x8B, 0xFF]


@pytest.fixture
def page(tmp_path, monkeypatch, tab):
    monkeypatch.setattr("secrets.randbits", lambda bits: 7)
    tab.set_viewport_size({"width": 1000, "height": 560})
    with running(create_app(tmp_path)) as url:
        tab.goto(f"{url}/arcade")
        yield tab
        tab.close()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def begin(page, name="Start"):
    button(page, name).click()
    expect(button(page, "Pause")).to_be_enabled()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def counter(page, name):
    return page.locator(f"#counters dt:text-is('{name}') + dd")


def build_a_tower(page):
    """More drops than it takes, as a person's would be: the last must press no button."""
    press(page, *["Space"] * 20)
    expect(page.get_by_text("How was that game?")).to_be_visible()


def rate(page, words):
    page.get_by_label(words).check()


def saved(study):
    records, faults = TetrisRecord.read_folder(study / "data/arcade/tetris")
    assert not faults
    return records


def test_tetris_is_played_and_rated(page, tmp_path):
    begin(page)
    # Far quicker than the ticks, and yet none may be lost.
    press(page, *["ArrowLeft"] * 5, "Space", "ArrowUp", "ArrowUp", "z", "Space")
    press(page, *["ArrowRight"] * 2, "Space")
    build_a_tower(page)
    rate(page, "5 Very good")
    expect(page.get_by_role("status")).to_contain_text("Rated 5")

    (record,) = saved(tmp_path)
    left, turned, right = record.steps[:3]
    assert (left.column, turned.rotation, right.column) == (0, 1, 6 if right.piece == "O" else 5)
    assert [step.presses for step in record.steps[:4]] == [6, 4, 3, 1]
    assert (record.finished, record.helped, record.rating) == (True, True, 5)
    expect(counter(page, "Score")).to_have_text(str(record.score))


def hold_until(page, key, holds):
    """Returns the route of the ticks."""
    with page.expect_response(lambda answer: holds(answer.json()["frame"])) as awaited:
        page.keyboard.down(key)
    page.keyboard.up(key)
    return awaited.value.url


def test_the_shooter_is_flown_and_rated(page, tmp_path):
    page.get_by_role("link", name="Shooter").click()
    page.get_by_label("A fixed script").check()
    assert page.locator("#screen").evaluate(COUNT_PIXELS, ORB_COLOUR) == 0
    begin(page)
    press(page, "3")
    expect(counter(page, "Weapon")).to_have_text("orb")
    hold_until(page, "Space", lambda frame: "orb" in [shot["weapon"] for shot in frame["shots"]])
    hold_until(page, "ArrowRight", lambda frame: frame["ship"]["x"] > 130)
    ticks = hold_until(page, "w", lambda frame: frame["ship"]["y"] < 150)
    assert page.locator("#screen").evaluate(COUNT_PIXELS, ORB_COLOUR) > 100

    view = {"tick": 0, "result": None}
    while not view["result"]:  # minutes of standing still, without the wait
        view = page.request.post(
            ticks, data={"tick": view["tick"], "keys": [0] * MOST_TICKS}
        ).json()
    rate(page, "2 Bad")
    expect(page.get_by_role("status")).to_contain_text("Rated 2")

    (record,), _ = ShooterRecord.read_folder(tmp_path / "data/arcade/shooter")
    assert (record.trace.finished, record.source, record.rating) == (True, "fixed", 2)
    expect(counter(page, "Lives")).to_have_text("0")
    expect(counter(page, "Score")).to_have_text(str(record.trace.score))
    expect(page.locator("#waves rect")).to_have_count(len(record.trace.waves))


def test_a_pause_saves_the_game_and_a_lost_answer_loses_no_key(page, tmp_path):
    page.get_by_label("No help").check()
    begin(page)
    press(page, "Space")
    expect(counter(page, "Score")).not_to_have_text("0")
    with page.expect_response("**/save"):
        press(page, "p")
    assert [(record.finished, len(record.steps)) for record in saved(tmp_path)] == [(False, 1)]
    button(page, "Resume").wait_for()
    press(page, "p")
    expect(button(page, "Pause")).to_be_enabled()

    def lose_the_drops_answer(route):
        answer = route.fetch()
        if not any(route.request.post_data_json["keys"]):
            return route.fulfill(json=answer.json(), headers={"x-routed": "yes"})
        return route.fulfill(status=409, json={"error": "Lost on the way"})

    # A busy Chromium applies a route some time after the call returns.
    with page.expect_response(lambda answer: "x-routed" in answer.headers):
        page.route("**/ticks", lose_the_drops_answer)
    press(page, "Space")
    expect(page.get_by_role("form", name="Interrupted")).to_contain_text("Lost on the way")
    page.unroute("**/ticks")
    with page.expect_response("**/ticks"):
        begin(page, "Resume")
    press(page, "Escape")
    button(page, "End the game").click()
    expect(page.get_by_role("form", name="Game over")).to_contain_text("from 2 pieces")


def test_the_blind_study_from_its_welcome_to_its_debrief(page, tmp_path):
    page.get_by_role("link", name="Tetris study").click()
    for number, words in enumerate(["2 Bad", "4 Good", "1 Very bad", "5 Very good"], start=1):
        expect(page.get_by_role("form", name=f"Game {number} of 4")).to_be_visible()
        begin(page)
        if number == 2:
            press(page, "Space")
            expect(counter(page, "Score")).not_to_have_text("0")
            page.reload()
            begin(page, "Resume")
        build_a_tower(page)
        assert "help" not in page.content().lower()
        button(page, "Next").click()  # which does nothing without a rating
        rate(page, words)
        if number == 3:  # a slip of the mouse loses neither the rating nor the study
            button(page, "New participant").click()
            button(page, "Stay").click()
        else:
            button(page, "Next").click()
    expect(page.get_by_role("form", name="Thank you")).to_contain_text("Games 2 and 4 had help")

    games = sorted((each.number, each.helped, each.rating) for each in saved(tmp_path))
    assert games == [(1, False, 2), (2, True, 4), (3, False, 1), (4, True, 5)]
    (participant,) = {record.participant for record in saved(tmp_path)}
    button(page, "New participant").click()
    expect(page.get_by_role("form", name="Game 1 of 4")).not_to_contain_text(participant)
