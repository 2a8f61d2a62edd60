import json

import numpy as np
import pytest
from typer.testing import CliRunner

from levelcast import Ending, LevelcastError
from levelcast.cli.app import app
from levelcast.games.conformance import check_game
from levelcast.games.registry import load_game
from levelcast.games.sokoban.level import STEPS, parse_board

GAME = load_game("sokoban")
BOARD = """\
 #####
##  .#
# $$ #
#@  .#
######
"""
OTHER = "#####\n#@$.#\n#####\n"


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.xsb").write_bytes(text.encode(encoding))
        return GAME.load_level(tmp_path / "a.xsb")

    return read


def pushed(level, *cells):
    batch = GAME.reset(level, np.zeros(1, np.uint64))
    for each in cells:
        moves = GAME.legal_moves(batch)
        GAME.step(batch, moves.codes[[GAME.move_cells(batch, moves).tolist().index(list(each))]])
    return batch


def test_the_player_walks_to_a_box_and_pushes_it(load):
    batch = pushed(load(BOARD), (2, 3, 1, 3))
    rows = GAME.draw(batch, 0).replace(" ", "").split()
    assert rows == ["######", "##-$.#", "#-$@-#", "#---.#", "######"]


@pytest.mark.parametrize(
    ("board", "pushes", "ending"),
    [
        (OTHER, [(1, 2, 1, 3)], Ending.WON),
        (BOARD, [(2, 2, 1, 2)], Ending.NO_LEGAL_MOVE),  # into a corner
        (BOARD, [(2, 3, 1, 3)], Ending.PLAYING),
        ("#######\n# $ ..#\n#  $  #\n#  @  #\n#######", [(2, 3, 1, 3)], Ending.NO_LEGAL_MOVE),
    ],
)
def test_an_attempt_ends_with_a_win_or_a_stuck_box(load, board, pushes, ending):
    assert GAME.outcome(pushed(load(board), *pushes)).ending == [ending]


def fewest_pushes(level):
    """A step at a time, with no idea of a stuck box."""
    costs, queue = {(start := (level.player, level.boxes)): 0}, [start]
    for player, boxes in queue:
        for down, right in STEPS:
            to, beyond = ((player[0] + n * down, player[1] + n * right) for n in (1, 2))
            if to not in level.floor or (
                to in boxes and (beyond in boxes or beyond not in level.floor)
            ):
                continue
            state = to, boxes - {to} | {beyond} if to in boxes else boxes
            if (cost := costs[player, boxes] + (to in boxes)) < costs.get(state, 99):
                costs[state] = cost
                queue.append(state)
    return min((cost for (_, boxes), cost in costs.items() if boxes == level.goals), default=-1)


def test_the_fewest_pushes_are_those_of_a_slow_solver():
    random, found = np.random.default_rng(0), []
    for _ in range(300):
        inside = random.permutation(list("@$$..#" + " " * 14)).reshape(4, 5)
        try:
            level = parse_board("a", ["#" * 7, *(f"#{''.join(it)}#" for it in inside), "#" * 7])
        except LevelcastError:
            continue
        found.append(GAME.searches.of(level).graph.distances[0])
        assert found[-1] == fewest_pushes(level)
    assert sum(each > 0 for each in found) > 15


@pytest.mark.parametrize(
    "text",
    [
        BOARD.replace("\n", "\r\n"),
        BOARD.replace(" ", "-"),
        BOARD.replace(" ", "_").replace("$", "b").replace("@", "p"),
        f":: a note #1 ::\n; 12\n\n{BOARD}Title: One\nAuthor: A. B.\n",
        "".join(f"    {row}   \n" for row in BOARD.splitlines()),
        f"# My collection #\n\n##########\n\n#1\n{BOARD}\x1a",
        BOARD.replace("$ #", "$ #  ; easy"),
        "-5#|2#2-.#|#-2$-#|#@2-.#|6#",
    ],
)
def test_the_usual_ways_to_write_a_level_give_the_same_one(load, text):
    assert load(text).version == load(text, "utf-16").version == load(BOARD).version


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title: none", "holds no board"),
        (BOARD.replace("@", " "), "line 1: the board has 0 players"),
        (BOARD.replace("$$", "$ "), "1 boxes and 2 goals"),
        (BOARD.replace("# $$ #", "# $$x#"), "line 3: the board has the mark 'x'"),
        (BOARD.replace("# $$ #", "# $$"), "can walk off the board"),
        (f"{BOARD}\n{OTHER}", "holds 2 levels.*levelcast convert"),
        (BOARD.replace("$", "*").replace(".", " "), "solved already"),
        ("#@99#", "more than 64"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(load, text, message):
    with pytest.raises(LevelcastError, match=message):
        load(text)


def test_it_keeps_to_the_interface(load, tmp_path):
    load(BOARD)
    assert [each.fault for each in check_game(GAME, [tmp_path / "a.xsb"]) if each.fault] == []


def test_commands_take_each_level_of_a_collection(tmp_path):
    def run(*words):
        return json.loads(CliRunner().invoke(app, [*map(str, words), "--json"]).stdout)

    (tmp_path / "pack.sok").write_text(f"1\n{OTHER}\n2\n{BOARD}\n3\n#@$#")
    *rows, faulty = run("simulate", tmp_path, "--agent", "planner")
    assert (faulty["level"], "line 14" in faulty["error"]) == ("pack-3", True)
    assert [(row["level"], row["rate"]) for row in rows] == [("pack-1", 1), ("pack-2", 1)]
    run("convert", tmp_path / "pack.sok", "--out", tmp_path / "out")
    assert (tmp_path / "out/pack-1.xsb").read_text() == OTHER
