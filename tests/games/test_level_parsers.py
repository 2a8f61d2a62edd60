"""Whatever a level file holds, reading it ends in a level or in our own error."""

import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from levelcast.core.errors import LevelcastError
from levelcast.games.registry import load_game

MATCH3 = """\
format: 1
moves: 20
colours: 4
goals: {jelly: all, colour_bomb: 2, ingredients: 1}
stars: [10, 20, 30]
board: |
  . rW # Q Q
  F3 I M Q Q
  B7 . @+L . .
jelly: |
  . 2 # . .
  1 . . . .
  . . . . .
spawners: |
  v SK # v v
  . . . . .
  . . . . .
exits: |
  . . # . .
  . . . . .
  v v v v v
portals: {A1: D3}
conveyors: [A3 B3]
supply: {swirl: {every: 2, keep: 1, most: 3}}
fuse: 9
mixers: {makes: [lock], amount: 2, every: 2}
boosters: {fish: 1}
"""
CANDY_CRUSH = {
    "gameModeName": "Jelly Drop down",
    "moveLimit": 12,
    "numberOfColours": 4,
    "scoreTargets": [100, 200, 300],
    "tileMap": [["005002", "062", "005028"], ["002003", "004018", "002010"]],
    "portals": [[[0, 0, 14], [2, 1, 14]]],
    "gates": [[[0, 1], [1, 1], [0], [0]]],
    "ingredients": [1, 0],
    "_itemsToOrder": [{"item": 1, "quantity": 5}],
    "licoriceSpawn": 2,
    "evilSpawnerElements": [1, 2],
    "pepperCandyExplosionTurns": 5,
}
RUSH_HOUR = """\
format: 1
game: rush_hour
moves: 8
board: |
  C C . A . .
  . . . A . .
  R R . A . .
  . . . . . .
  . . . B B .
  . . . . . .
"""
SAMPLES = {
    "match3": ("match3", ".yaml", MATCH3),
    "candy_crush": ("match3", ".txt", json.dumps(CANDY_CRUSH)),
    "rush_hour": ("rush_hour", ".yaml", RUSH_HOUR),
    "notation": ("rush_hour", ".txt", "03 CCoBoo oooBoo AAoBox oooooo oooDDo oooooo 99\n"),
}
WORDS = st.sampled_from(
    [
        *"\n\t\r :,-#|>?[]{}'\"\\%`=~\x00\x85\u2028\ufeff\u201c\u00df\u0663\u00b2.RQM_",
        *("", "&a ", "*a", "<<", "<<: ", "!!int ", "!!str ", "! ", "---", "\\ud800", "null"),
        *("true", "all", "0", "-1", "007", "1.5", "1e999", ".nan", "1,000", "9" * 30, "9" * 5000),
        *("A1", "Z99", "000", "035", "036", "Order", "2025-13-01", "r+C5", "x" * 2000),
    ]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("aZ0 :#-\n\x00\xe9\U0001f36c", max_size=4)
    | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)
each_format = pytest.mark.parametrize("form", SAMPLES)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")

    def load(form, content):
        name, suffix, _ = SAMPLES[form]
        path = folder / f"007{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_game(name).load_level(path)

    return load


def assert_level_or_our_error(load, form, content):
    try:
        level = load(form, content)
    except LevelcastError as error:
        refusal = error
    else:
        game = load_game(SAMPLES[form][0])
        assert game.parse_level("007", game.level_text(level)).version == level.version
        return
    assert refusal.file.stem == "007"
    assert len(str(refusal)) < 1000


@each_format
@settings(max_examples=60)
@given(data=st.data())
def test_words_replaced(load, form, data):
    words = re.findall(r"\w+|\W", SAMPLES[form][2])
    places = st.sampled_from(range(len(words)))
    for place, word in data.draw(st.lists(st.tuples(places, WORDS), min_size=1, max_size=3)):
        words[place] = word
    assert_level_or_our_error(load, form, "".join(words))


def slots_in(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from slots_in(holder[key])


@pytest.mark.parametrize("form", ["match3", "candy_crush", "rush_hour"])
@settings(max_examples=60)
@given(data=st.data())
def test_a_value_replaced(load, form, data):
    document = yaml.safe_load(SAMPLES[form][2])
    holder, key = data.draw(st.sampled_from(list(slots_in(document))))
    holder[key] = data.draw(VALUES)
    text = json.dumps(document) if form == "candy_crush" else yaml.dump(document, default_style="|")
    # The block style marks each number with a tag, which would be refused before the value is seen.
    plain = re.sub(r"!!(?:int|float|bool|null) \|-\n *", "", text)
    assert_level_or_our_error(load, form, plain)


@each_format
@given(noise=st.binary(max_size=30), length=st.integers(0, 500))
def test_a_file_cut_short_or_of_other_bytes(load, form, noise, length):
    assert_level_or_our_error(load, form, SAMPLES[form][2].encode()[:length] + noise)


@each_format
def test_a_file_from_windows_is_the_same_level(load, form):
    text = SAMPLES[form][2]
    level = load(form, text.replace("\n", "\r\n").encode("utf-16"))
    assert (level.id, level.version) == ("007", load(form, text).version)


@pytest.mark.parametrize(
    ("form", "old", "new"),
    [
        ("match3", "moves: 20", "Moves: 020"),
        ("match3", "format: 1", "format: '1'\nGAME: Match3"),
        ("match3", "jelly: all, colour_bomb: 2", "Jelly: ALL, Colour Bomb: \u201c2\u201d"),
        ("match3", "swirl: {every", "Swirl: {Every"),
        ("match3", "lock", "Lock"),
        ("match3", "fish", "FISH"),
        ("match3", "\n  ", "\n\t"),
        ("rush_hour", "\n  ", "\n\t"),
        ("rush_hour", "rush_hour\nmoves: 8\nboard", "Rush Hour\nMoves: 08\nBoard"),
        ("candy_crush", "Jelly Drop down", " jelly drop down "),
        ("candy_crush", "12", '"12.0"'),
    ],
)
def test_another_spelling_is_the_same_level(load, form, old, new):
    text = SAMPLES[form][2]
    assert old in text
    assert load(form, text.replace(old, new)) == load(form, text)


def test_a_goal_in_two_spellings_is_refused(load):
    with pytest.raises(LevelcastError, match="goals: 'jelly' appears twice"):
        load("match3", MATCH3.replace("jelly: all", "jelly: all, Jelly: 1"))


@each_format
def test_a_level_file_has_a_largest_size(load, form):
    with pytest.raises(LevelcastError, match=r"007\..*limit of 1 MiB"):
        load(form, SAMPLES[form][2] + " " * 2**20)


@pytest.mark.parametrize(("rows", "columns"), [(13, 12), (12, 13), (400, 400)])
def test_a_board_has_a_largest_size(load, rows, columns):
    def drawn(rows, columns):
        return "moves: 5\ncolours: 4\ngoals: {red: 1}\nboard: |\n" + f"  {'. ' * columns}\n" * rows

    assert load("match3", drawn(12, 12)).shape == (12, 12)
    with pytest.raises(LevelcastError, match=f"board: has {rows} rows of {columns} cells"):
        load("match3", drawn(rows, columns))
    tiles = {"tileMap": [["002"] * min(columns, 100)] * rows}
    with pytest.raises(LevelcastError, match=r"tileMap.*at most 12"):
        load("candy_crush", json.dumps(CANDY_CRUSH | tiles))


def test_a_message_quotes_only_the_start_of_a_long_value(load):
    assert_level_or_our_error(load, "match3", MATCH3.replace("format: 1", "format: " + "x" * 2000))
