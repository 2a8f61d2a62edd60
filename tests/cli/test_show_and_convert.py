"""`show`, `convert` and `--booster`, run in this process for speed."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from levelcast.agents.baselines import GreedyAgent
from levelcast.agents.simulation import simulate
from levelcast.cli.app import app
from levelcast.core.errors import LevelcastError
from levelcast.games.registry import load_game

GAME = load_game("match3")
STARTERS = Path(__file__).parents[2] / "levels"
DRAWN = """
moves: 3
colours: 4
goals: {jelly: all}
board: |
  b g  b F2
  g b  o #
  o bW g p+L
jelly: |
  1 . . .
  . . . #
  . 2 . .
exits: |
  . . . .
  . . . #
  v . . .
portals: {B3: D3}
"""
CANDY_CRUSH = {
    "gameModeName": "Light up",
    "moveLimit": 7,
    "numberOfColours": 4,
    "scoreTargets": [10, 20, 30],
    "tileMap": [["002005"] * 4, ["002003"] * 4, ["002"] * 4, ["002", "020006", "000", "002"]],
}
RUSH_HOUR = (
    "format: 1\ngame: rush_hour\nmoves: 8\nboard: |\n  ......\n  ...A..\n  RR.A..\n"
    + "  ......\n" * 3
)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("drawn.yaml").write_text(DRAWN)
    Path("cars.yaml").write_text(RUSH_HOUR)
    Path("king").mkdir()
    Path("king/one.txt").write_text(json.dumps(CANDY_CRUSH))


def test_show_is_readable_without_colour():
    text = run("show", "drawn.yaml").stdout
    assert [line.split() for line in text.splitlines()[3:7]] == [
        ["A", "B", "C", "D", "A", "B", "C", "D"],
        ["1", "(b)", "g", "b", "F2", "1", "+", "+", "+", "+"],
        ["2", "g", "b", "o", "2", ".", ".", "."],
        ["3", "o", "[bW]", "g", "p+L", "3", "E", "i1", ".", "o1"],
    ]
    for words in ("Moves left 3, jelly needed 3", "W wrapped", "+L lock", "[ ] double jelly"):
        assert words in text
    assert "conveyor" not in text


def test_show_uses_colour_on_a_terminal(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[38;5;33mb" in run("show", "drawn.yaml").stdout


@pytest.mark.parametrize("attempt", [0, 3])
def test_a_replay_is_the_attempt_that_simulate_plays(attempt):
    path = STARTERS / "09-carousel.yaml"
    table = simulate(GAME, GAME.load_level(path), GreedyAgent(GAME), attempts=4, seed=5)
    shown = run_json("show", path, "--agent", "greedy", "--seed", 5, "--attempt", attempt)
    assert [shown["ending"], len(shown["frames"]) - 1, shown["frames"][-1]["score"]] == list(
        table.loc[attempt, ["ending", "moves", "score"]]
    )


def test_show_replays_rush_hour():
    text = run("show", "cars.yaml", "--agent", "greedy").stdout
    assert "Move 2: A3 to E3" in text
    assert text.endswith("Won (move 2).\n")


def test_boosters_add_moves_and_specials():
    options = ["extra_moves=5", "colour_bomb", "colour-bomb"]
    (frame,) = run_json("show", "king/one.txt", *(f"--booster={o}" for o in options))["frames"]
    assert frame["counters"]["moves_left"] == 12
    assert sum(row.count("@") for row in frame["board"]) == 2


def test_extra_moves_win_more():
    command = ("simulate", STARTERS / "02-jelly-heart.yaml")
    (plain,), (helped,) = run_json(*command), run_json(*command, "--booster", "extra_moves=50")
    assert helped["wins"] > plain["wins"]


@pytest.mark.parametrize("booster", ["stripd", "fish=-1", "fish=101", "fish=", "=2"])
def test_a_bad_booster_stops_the_command(booster):
    with pytest.raises(LevelcastError, match=r"^--booster: "):
        run("simulate", "king", "--booster", booster)


def test_convert_goes_on_past_a_bad_file():
    Path("king/bad.txt").write_text("{damaged")
    result = run("convert", "king", "--out", "new/out")
    assert (result.exit_code, "bad.txt, line 1" in result.stderr) == (2, True)
    assert list(Path("new/out").iterdir()) == [Path("new/out/one.yaml")]
    assert GAME.load_level(Path("new/out/one.yaml")) == GAME.load_level(Path("king/one.txt"))


def test_convert_keeps_edits_unless_forced():
    command, target = ("convert", "king", "--out", "out"), Path("out/one.yaml")
    assert run_json(*command)[0]["status"] == "written"
    written = target.read_text()
    target.write_text(f"# A comment\n{written}")
    assert run_json(*command)[0]["status"] == "unchanged"
    target.write_text(edited := target.read_text().replace("moves: 7", "moves: 8"))
    assert "--force" in run_json(*command)[0]["error"]
    assert target.read_text() == edited
    assert edited.startswith("# A comment")
    assert run_json(*command, "--force")[0]["status"] == "replaced"
    assert target.read_text() == written


def test_convert_refuses_a_second_level_of_the_same_name():
    Path("one.yaml").write_text(DRAWN)
    _, second = run_json("convert", "king", "one.yaml", "--out", "out", "--force")
    assert "same name" in second["error"]


def test_a_note_among_yaml_levels_is_skipped_aloud():
    Path("notes.txt").write_text("Make these harder.")
    result = run("check", ".")
    assert (result.exit_code, "notes.txt: skipped" in result.stderr) == (0, True)
