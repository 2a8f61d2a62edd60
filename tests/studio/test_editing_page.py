"""Painting a level and setting its fields, in headless Chromium."""

import re
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect
from studio_page import SMALL, cell, drawing, press, shown_rate, type_in

from levelcast import load_level

pytestmark = pytest.mark.xdist_group("editing-page")

JELLY = ". . . . . .\n" * 4 + "2 . . . . .\n"
EXITS = ". . . . . .\n" * 4 + "v v v . . .\n"
STARTERS = Path(__file__).parents[2] / "levels"


def paint(page, brush, *places):
    press(page, brush)
    for place in places:
        cell(page, place).click()


def drag(page, first, *onward):
    """The pointer is reported at the named cells only, as when it moves fast."""
    cell(page, first).hover()
    page.mouse.down()
    for place in onward:
        cell(page, place).hover()
    page.mouse.up()


def field(page, name):
    return page.get_by_label(name, exact=True)


def saved(page, file):
    page.keyboard.press("Control+s")
    expect(page.locator("#unsaved")).to_be_hidden()
    return yaml.safe_load(file.read_text())


def test_a_first_answer_shows_until_the_whole_forecast_comes(page, opened):
    opened()
    shown_rate(page)
    held = []
    page.route("**/api/v1/forecast", lambda route: held.append(route))
    with page.expect_request("**/api/v1/forecast"):
        paint(page, "chocolate spawner", "C3")
    expect(page.locator("#headline")).to_contain_text("A first answer, from 40 attempts")
    expect(page.locator("#headline")).to_have_css("opacity", "1")
    held[0].continue_()
    expect(page.locator("#headline")).to_contain_text("From 200 simulated attempts")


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


def test_losses_are_marked_and_a_level_that_does_not_parse_shows_why(page, opened):
    opened(goals={"jelly": "all"}, jelly=JELLY)
    expect(page.locator(".heat")).to_have_text(["100%"])  # every loss left the only jelly
    expect(page.locator(".heat rect")).to_have_css("fill", "none")  # the candy keeps its colour
    type_in(page, "First star", "900")
    type_in(page, "Third star", "800")
    expect(page.locator("#findings .bad")).to_contain_text("Stars: the scores fall")
    expect(page.locator("#rate, .heat")).to_have_count(0)


def test_solid_holes_and_cannons_without_candy_are_shown_kept_and_painted(page, opened):
    spawners = "v S! v v v v\n" + ". . . . . .\n" * 4
    file = opened(holes="solid", spawners=spawners, supply={"swirl": {"every": 2}})
    expect(field(page, "Holes")).to_have_value("solid")
    expect(cell(page, "B1")).to_have_accessible_name(re.compile("swirl,no candy"))
    expect(cell(page, "B1").locator(".no-candy")).to_have_count(1)
    press(page, "swirl cannon")
    for place in ("D1", "E1", "E1"):
        cell(page, place).click()
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert drawing(file, "spawners")[0] == ["v", "S!", "v", "S", "S!", "v"]
    assert yaml.safe_load(file.read_text())["holes"] == "solid"

    field(page, "Holes").select_option("open")
    press(page, "Save")
    expect(page.locator("#unsaved")).to_be_hidden()
    assert "holes" not in yaml.safe_load(file.read_text())
    press(page, "Undo")
    expect(field(page, "Holes")).to_have_value("solid")


def test_a_starter_with_portals_is_drawn_from_a_blank_board_and_given_conveyors(
    page, opened, studio, tmp_path
):
    opened()
    type_in(page, "Name of a new level", "drawn")
    expect(page.locator("#name")).to_have_text("drawn")
    for name, value in {"Moves": "35", "Columns": "9", "Rows": "9"}.items():
        type_in(page, name, value)
    press(page, "Remove blue goal")
    field(page, "Add a goal").select_option("jelly")
    paint(page, "hole", "A1", "I1", "A9", "I9")
    drag(page, "A5", "I5")
    paint(page, "chameleon", "C2", "G2", "C8", "G8")
    paint(page, "chameleon cannon", "E1")
    press(page, "jelly")
    for _ in range(2):
        drag(page, "A6", "I6", "I7", "A7", "A8", "I8", "H8", "H9", "B9")
    press(page, "portal")
    for entry, exit_ in zip("ABCDEFGHI", "IHGFEDCBA", strict=True):
        drag(page, f"{entry}4", f"{exit_}6")
    page.locator("#extras summary").click()
    type_in(page, "chameleon supply: moves between drops", "3")
    page.keyboard.press("Escape")
    file, starter = studio.levels / "drawn.yaml", STARTERS / "08-looking-glass.yaml"
    saved(page, file)
    assert load_level(file).version == load_level(starter).version

    press(page, "conveyor")
    drag(page, "B7", "D7", "D8", "B8", "B7")
    drag(page, "I3", "A3")
    saved(page, file)
    wanted = tmp_path / "wanted.yaml"
    belts = "conveyors: [B7 C7 D7 D8 C8 B8, I3 H3 G3 F3 E3 D3 C3 B3 A3]"
    wanted.write_text(starter.read_text() + belts)
    assert load_level(file).version == load_level(wanted).version


def test_links_are_drawn_extended_and_removed_with_the_keyboard(page, opened):
    file = opened(portals={"A1": "A5"}, conveyors=["A2 B2 C2"])
    cell(page, "A1").focus()
    portals = "n Delete ArrowRight Space ArrowRight ArrowRight Space"
    belt = "u ArrowDown ArrowLeft Shift+ArrowRight Space ArrowRight ArrowRight Space Delete"
    for key in f"{portals} {belt}".split():
        page.keyboard.press(key)
    level = saved(page, file)
    assert (level["portals"], level["conveyors"]) == ({"B1": "D1"}, ["A2 B2 C2 D2 E2"])
    expect(cell(page, "E2")).to_have_accessible_name("E2: candy, conveyor to A2")


def test_links_and_locks_go_with_their_cells(page, opened):
    file = opened(portals={"A1": "F5", "B1": "B5", "C1": "C5"}, conveyors=["A3 B3 C3 D3 E3 F3"])
    paint(page, "tuning lock", "A1", "B5", "F1")
    expect(page.locator("#board .locked")).to_have_count(3)
    type_in(page, "Columns", "5")
    paint(page, "hole", "B5")
    paint(page, "magic mixer", "A3")
    paint(page, "cake bomb", "D3")
    level = saved(page, file)
    assert (level["portals"], level["conveyors"]) == ({"C1": "C5"}, ["B3 C3"])
    expect(page.locator("#board .locked")).to_have_count(1)
    expect(cell(page, "A1")).to_have_accessible_name(re.compile("locked for tuning"))


def test_supplies_fuses_mixers_and_boosters_have_fields(page, opened):
    file = opened(mixers={"makes": ["swirl"]})
    press(page, "candy bomb")
    field(page, "This bomb's fuse").fill("12")
    cell(page, "B2").click()
    page.locator("#extras summary").click()
    field(page, "Add a supply").select_option("key")
    typed = {"key supply: moves between drops": "", "key supply: top up to": "2", "Fuse": "9"}
    typed |= {"key supply: pause at": "4", "Moves that a mixer takes": "5", "UFO boosters": "2"}
    for name, value in typed.items():
        field(page, name).fill(value)
    field(page, "Mixers make frosting 2").check()
    level = saved(page, file)
    assert level["supply"] == {"key": {"keep": 2, "most": 4}}
    assert level["mixers"] == {"makes": ["swirl", "frosting2"], "amount": 1, "every": 5}
    assert (level["fuse"], level["boosters"]) == (9, {"ufo": 2})
    assert drawing(file, "board")[1][1] == "B12"


def test_what_is_typed_is_kept_when_a_cell_is_clicked(page, opened):
    file = opened()
    field(page, "Moves").fill("35")
    cell(page, "A1").click()
    assert saved(page, file)["moves"] == 35


def test_a_typed_value_is_read_or_the_save_is_refused(page, opened):
    file = opened(goals={"score": 100})
    field(page, "score goal").fill("25,000")
    assert saved(page, file)["goals"] == {"score": 25_000}

    before = file.read_text()
    field(page, "Colours").fill("7")
    cell(page, "A1").click()
    press(page, "Save")
    refusal = "Not saved: Colours must be a whole number from 2 to 6"
    expect(page.get_by_role("status")).to_have_text(refusal)
    expect(field(page, "Colours")).to_have_value("7")
    assert file.read_text() == before
    field(page, "Colours").fill("6")
    assert saved(page, file)["colours"] == 6


def test_a_cannon_or_a_hole_that_is_removed_leaves_the_level_as_it_was(page, opened):
    file = opened(
        board="F2 . . . . .\n" + ". Q Q . . .\n" * 2 + ". . . . . .\n" * 2,
        spawners="v v K v . v\n. . . . v .\n" + ". . . . . .\n" * 3,
        supply={"key": {"keep": 2}, "swirl": {"every": 7}},
        jelly=JELLY,
        exits=EXITS,
        portals={"A5": "F2"},
        conveyors=["A4 A5"],
    )
    before = load_level(file).version
    paint(page, "bomb cannon", *["A1", "E1", "E2", "C1"] * 3, "A5")
    cell(page, "A5").click(button="right")
    paint(page, "swirl cannon", "B1")
    paint(page, "eraser", "B1")
    paint(page, "hole", "A1", "A2", "C1", "A5", "B2")
    expect(cell(page, "A3")).to_have_accessible_name("A3: candy, spawner")
    paint(page, "hole", "A1", "A2", "C1", "B2")
    cell(page, "A5").click(button="right")
    saved(page, file)
    assert load_level(file).version == before


def test_exits_follow_the_last_row_and_a_row_that_returns_is_whole(page, opened):
    file = opened(jelly=JELLY, exits=EXITS, portals={"A5": "F2"})
    before = load_level(file).version
    type_in(page, "Rows", "4")
    saved(page, file)
    assert drawing(file, "exits")[3] == [*"vvv..."]
    type_in(page, "Rows", "5")
    saved(page, file)
    assert load_level(file).version == before


def test_a_fast_drag_skips_no_cell_and_cakes_stay_whole(page, opened):
    file = opened()
    press(page, "chocolate")
    drag(page, "A1", "F1")
    press(page, "cake bomb")
    drag(page, "A2", "F2")
    drag(page, "F5", "A5")
    paint(page, "eraser", "B3")
    paint(page, "red", "C2")
    paint(page, "hole", "A5")
    type_in(page, "Columns", "5")
    saved(page, file)
    rows = ["".join(row).replace("2", "") for row in drawing(file, "board")]
    assert rows == ["CCCCC", "..r..", ".....", "..QQ.", "#.QQ."]


def test_keys_after_adding_a_goal_add_no_more_and_shortcuts_work_in_fields(page, opened):
    file = opened()
    press(page, "hole")
    field(page, "Add a goal").focus()
    field(page, "Add a goal").select_option("red")
    for key in ("ArrowDown", "f"):
        page.keyboard.press(key)
    brush = page.locator("#palette [aria-pressed=true]")
    expect(brush).to_have_accessible_name("frosting")
    field(page, "Add a goal").press("j")
    expect(brush).to_have_accessible_name("jelly")
    assert saved(page, file)["goals"] == SMALL["goals"] | {"red": 30}
    field(page, "Moves").press("Control+z")
    expect(field(page, "red goal")).to_have_count(0)


def test_findings_and_losses_are_in_a_designers_words_and_long_scores_fit(page, opened):
    opened(goals={"blue": 600})
    expect(page.locator("#losses")).to_contain_text("Short of the blue goal")
    field(page, "Add a goal").select_option("popcorn")
    expect(page.locator("#findings .bad")).to_contain_text("Popcorn goal: asks for 1")
    for goal in ("blue", "popcorn"):
        press(page, f"Remove {goal} goal")
    expect(page.locator("#findings")).to_have_text("Goals: the level has no goal. Add one.")

    field(page, "Add a goal").select_option("score")
    for name in ("score goal", "First star"):
        type_in(page, name, "8888888")
        expect(field(page, name)).to_have_value("8,888,888")
        assert field(page, name).evaluate("input => input.scrollWidth <= input.clientWidth")
