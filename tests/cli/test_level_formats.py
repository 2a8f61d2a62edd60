"""Level files from elsewhere: each is read as what it is, or refused as what it is."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import levelcast
from levelcast.cli.app import app

FILES = Path(__file__).with_name("level_files")  # model-written, in the shapes of real files
KING = json.loads((FILES / "never-spawns.json").read_text())
BOARD = "oooooooooBooAAoBooooCCCooooooooooooo"


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"])
    return result.exit_code, json.loads(result.stdout)


def refusal_of(path):
    status, (row,) = run("check", path)
    assert (status, row["ok"]) == (2, False)
    assert row["errors"][0].startswith(str(path))
    return row["errors"][0]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("dreamworld.json", "the Dreamworld owl is not supported"),
        ("rush-walls.yaml", "can never reach the exit"),
        ("king-pack.json", "is a pack of 2 Candy Crush levels"),
        ("king-old-protocol.json", "protocol version 0.1 is not supported"),
        ("foreign-level.json", "no level format that levelcast knows"),
    ],
)
def test_check_names_the_cause(name, message):
    assert message in refusal_of(FILES / name)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", json.dumps([KING] * 3), "pack of 3"),
        ("a.json", json.dumps({"levels": [{"gameData": json.dumps(KING)}] * 2}), "pack of 2"),
        ("a.json", f"{json.dumps(KING)}\n" * 2, "pack of 2"),
        ("a.txt", f"02 {BOARD} 99\n" * 4, "pack of 4 Rush Hour levels"),
        ("a.txt", BOARD[:-1], "board: has 35 cells"),
        ("a.txt", BOARD.replace("CCC", "CoC"), "board row 4: car C"),
        ("a.txt", f"0 {BOARD}", "moves: found 0"),
        ("a.txt", f"1 {BOARD}", "takes 2 moves, but the limit is 1"),
        ("a.json", '{"tileMap": [[1, 2]], "moves": 9}', "no level format"),
        ("a.json", "[[1, 2], [2, 1]]", "no level format"),
        ("a.txt", "#####\n#@$.#\n#####\n", "no level format"),
        ("a.yaml", "width: 5\nheight: 5\nmoves: 9\ntiles: [1, 2]", "no level format"),
        ("a.json", json.dumps(KING)[:-9], "not valid JSON"),
        ("a.txt", "\n", "is empty"),
    ],
)
def test_check_names_other_files_of_those_kinds(write, name, text, message):
    assert message in refusal_of(write(name, text))


def test_a_level_that_never_spawns_plays_as_one_without_spawns(write):
    plain = {key: value for key, value in KING.items() if not key.startswith("licorice")}
    same = write("never-spawns.json", json.dumps(plain))
    assert run("check", FILES / "never-spawns.json")[0] == 0
    assert run("simulate", FILES / "never-spawns.json") == run("simulate", same)


def test_the_rush_hour_notation_is_read():
    path = FILES / "rush-notation.txt"
    assert run("check", path)[0] == 0
    level = levelcast.load_level(path)
    assert (level.optimal, level.move_limit) == (2, 2)


@pytest.mark.parametrize(
    "text",
    [
        BOARD,
        BOARD.replace("o", "."),
        BOARD.replace("B", "R"),
        f"# An easy one\n2,{BOARD},99\n",
        "\n".join(BOARD[start : start + 6] for start in range(0, 36, 6)),
    ],
)
def test_each_form_of_the_notation_is_the_level_that_yaml_draws(write, text):
    rows = ("......", "...B..", "RR.B..", "..CCC.", "......", "......")
    drawn = "format: 1\ngame: Rush Hour\nmoves: 2\nboard: |\n  " + "\n  ".join(rows)
    assert levelcast.load_level(write("a.txt", text)) == levelcast.load_level(write("a.yml", drawn))


def test_a_published_puzzle_with_a_wall_takes_its_published_moves(write):
    # The hardest in Michael Fogleman's database of Rush Hour puzzles.
    level = levelcast.load_level(write("a.txt", "IBBxooIooLDDJAALooJoKEEMFFKooMGGHHHM"))
    assert level.optimal == 60


def test_the_notation_in_a_folder_is_no_note(tmp_path):
    for name in ("rush-notation.txt", "never-spawns.json"):
        shutil.copy(FILES / name, tmp_path)
    status, rows = run("check", tmp_path)
    assert (status, [row["level"] for row in rows]) == (0, ["never-spawns", "rush-notation"])
