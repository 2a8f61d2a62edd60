"""Tetris and the shooter, played by keyboard in headless Chromium against a real server."""

import json
import re

import pytest
from playwright.sync_api import expect

from levelcast.adapt.shooter import ShooterRecord
from levelcast.adapt.tetris import TetrisRecord
from levelcast.core.errors import LevelcastError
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
LEFT, RIGHT, DROP = 1, 2, 32
ONE_PIECE = [DROP]
# Pieces to the left, the right and the middle in turn, which lasts until help has begun.
HEAPS = [keys for side in [LEFT, RIGHT, 0] * 20 for keys in [side, 0] * 4 + [DROP, 0]]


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


def card(page, title):
    return page.get_by_role("form", name=title, exact=True)


def begin(page, name="Start"):
    button(page, name).click()
    expect(button(page, "Pause")).to_be_enabled()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def counter(page, name):
    return page.locator(f"#counters dt:text-is('{name}') + dd")


def drop_a_piece(page):
    press(page, "Space")
    expect(counter(page, "Score")).not_to_have_text("0")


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
    drop_a_piece(page)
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
    expect(card(page, "Interrupted")).to_contain_text("Lost on the way")
    page.unroute("**/ticks")
    with page.expect_response("**/ticks"):
        begin(page, "Resume")
    press(page, "Escape")
    button(page, "End the game").click()
    expect(card(page, "Game over")).to_contain_text("from 2 pieces")


def test_the_blind_study_from_its_welcome_to_its_debrief(page, tmp_path):
    page.get_by_role("link", name="Tetris study").click()
    for number, words in enumerate(["2 Bad", "4 Good", "1 Very bad", "5 Very good"], start=1):
        expect(card(page, f"Game {number} of 4")).to_be_visible()
        begin(page)
        if number == 2:
            drop_a_piece(page)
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
    expect(card(page, "Thank you")).to_be_visible()

    games = sorted((each.number, each.helped, each.rating) for each in saved(tmp_path))
    assert games == [(1, False, 2), (2, True, 4), (3, False, 1), (4, True, 5)]
    (participant,) = {record.participant for record in saved(tmp_path)}
    button(page, "New participant").click()
    expect(card(page, "Game 1 of 4")).not_to_contain_text(participant)


def click_again(page, control):
    """The second half of a double-click, which finds `control` under the pointer."""
    control.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


@pytest.mark.parametrize("game", ["Tetris", "Shooter"])
def test_a_double_click_on_end_the_game_records_no_rating(page, tmp_path, game):
    page.goto(f"{page.url}?play={game.lower()}")
    with page.expect_response("**/ticks") as first:
        begin(page)
    press(page, "p")
    button(page, "Resume").wait_for()
    page.request.post(first.value.url, data={"tick": 0, "keys": [0] * (MOST_TICKS - 1) + [DROP]})
    button(page, "End the game").click()
    click_again(page, page.get_by_text("Very good"))
    assert page.locator("input:checked").count() == 0
    click_again(page, button(page, "Play again"))
    assert card(page, "Game over").is_visible()
    (file,) = tmp_path.glob("data/arcade/*/*.json")
    assert json.loads(file.read_text())["rating"] is None

    page.get_by_text("Neither").dblclick()  # which begins on this card
    expect(page.get_by_role("status")).to_contain_text("Rated 3")
    button(page, "Play again").click()
    click_again(page, button(page, "Start"))
    assert card(page, game).is_visible()


def test_a_second_or_held_enter_presses_nothing_on_the_next_card(page):
    card(page, "Tetris").wait_for()
    press(page, "Enter")
    expect(button(page, "Pause")).to_be_enabled()
    press(page, "p")
    button(page, "End the game").press("Enter")
    card(page, "Game over").wait_for()
    for _ in range(3):  # pressed again, and held
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert card(page, "Game over").is_visible()
    expect(button(page, "Play again")).to_be_focused()
    press(page, "Enter")
    expect(card(page, "Tetris")).to_be_visible()


def open_study(page):
    """Returns the id that it shows."""
    page.get_by_role("link", name="Tetris study").click()
    return re.search(r"the id (\w+)", card(page, "Game 1 of 4").inner_text())[1]


def skip_to_the_last_rating(page, participant, games):
    api = page.url.split("/arcade")[0] + "/api/v1/arcade"
    for number, keys in enumerate(games, start=1):
        play = page.request.post(f"{api}/studies/{participant}/plays").json()["id"]
        page.request.post(f"{api}/plays/{play}/ticks", data={"tick": 0, "keys": keys})
        page.request.post(f"{api}/plays/{play}/end")
        if number < 4:
            page.request.put(f"{api}/studies/{participant}/ratings/{number}", data={"rating": 3})
    page.reload()
    rate(page, "4 Good")


def test_the_debrief_and_id_outlast_more_enters_a_double_click_and_a_reload(page):
    participant = open_study(page)
    skip_to_the_last_rating(page, participant, [ONE_PIECE] * 4)
    press(page, "Enter")
    card(page, "Thank you").wait_for()
    press(page, "Enter", "Enter", "Space", "Enter")
    assert card(page, "Thank you").is_visible()
    click_again(page, button(page, "New participant"))
    page.reload()
    expect(card(page, "Thank you")).to_contain_text(participant)
    press(page, "Enter")
    assert card(page, "Thank you").is_visible()


@pytest.mark.parametrize(
    ("second", "fourth", "helped", "claim"),
    [
        (ONE_PIECE, ONE_PIECE, [], "None of your games had help."),
        (ONE_PIECE, HEAPS, [4], "Game 4 had help."),
        (HEAPS, HEAPS, [2, 4], "Games 2 and 4 had help."),
    ],
)
def test_the_debrief_claims_only_help_that_was_given(page, tmp_path, second, fourth, helped, claim):
    skip_to_the_last_rating(page, open_study(page), [HEAPS, second, ONE_PIECE, fourth])
    button(page, "Next").click()
    told = card(page, "Thank you").inner_text()
    given = [game.number for game in saved(tmp_path) if any(step.chosen for step in game.steps)]
    assert sorted(given) == helped
    assert claim in told
    assert ("were then chosen" in told) == bool(helped)


def test_the_study_and_free_play_never_share_an_id(page, tmp_path):
    def play_freely():
        page.goto(page.url.split("?")[0])
        begin(page)
        build_a_tower(page)
        return {record.participant for record in saved(tmp_path)}

    before = play_freely()
    assert open_study(page) not in before
    assert play_freely() == before


def test_the_study_links_to_nothing_that_tells_of_help(page):
    open_study(page)
    assert page.get_by_role("link").count() == 0


@pytest.mark.parametrize("play", ["tetris", "study"])
def test_a_save_that_fails_at_a_pause_is_shown_and_retried(page, tmp_path, monkeypatch, play):
    def refuse(path, document):
        raise LevelcastError("the disk is full")

    page.goto(f"{page.url}?play={play}")
    begin(page)
    drop_a_piece(page)
    with monkeypatch.context() as broken:
        broken.setattr("levelcast.adapt.records.write_json", refuse)
        press(page, "p")
        expect(page.get_by_role("alert")).to_contain_text("the disk is full")
        with page.expect_response("**/save"):
            button(page, "Save again").click()
        expect(page.get_by_role("alert")).to_contain_text("the disk is full")
    assert not saved(tmp_path)
    button(page, "Save again").click()
    expect(card(page, "Paused")).to_be_visible()
    assert [(record.finished, len(record.steps)) for record in saved(tmp_path)] == [(False, 1)]
    begin(page, "Resume")
    build_a_tower(page)
    assert [record.finished for record in saved(tmp_path)] == [True]


def test_leaving_a_pause_that_could_not_be_saved_tries_once_more(page):
    page.route("**/save", lambda route: route.fulfill(status=409, json={"error": "Lost"}))
    page.reload()  # so that the route applies from the first request
    begin(page)
    drop_a_piece(page)
    press(page, "p")
    expect(page.get_by_role("alert")).to_have_text("Lost")
    with page.expect_request("**/save"):
        page.evaluate("dispatchEvent(new Event('pagehide'))")
