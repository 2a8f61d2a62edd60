import pytest
from drawn import GAME

from levelcast import LevelcastError
from levelcast.core.seeds import generator

TEXT = """\
moves: 20
colours: 4
goals: {jelly: all, red: 2}
board: |
  .  rW #
  F3 .  @
jelly: |
  .  2  #
  1  .  .
"""


def load(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "007.yaml"
    path.write_text(text, encoding)
    return GAME.load_level(path)


@pytest.mark.parametrize("seed", range(30))
def test_a_saved_level_loads_as_it_was(tmp_path, seed):
    level = GAME.generate("level", generator(seed))
    assert GAME.load_level(GAME.save_level(level, tmp_path)) == level
    assert not GAME.check(level).errors


def test_the_version_follows_what_is_played_and_nothing_else(tmp_path):
    level = load(tmp_path, TEXT)
    restyled = "# a note\n" + TEXT.replace("jelly: all, red: 2", "red: 2, jelly: 3")
    assert level.id == "007"
    assert load(tmp_path, restyled.replace("\n", "\r\n"), "utf-16").version == level.version
    for old, new in [("20", "21"), ("F3", "F2"), ("1  .", ".  1"), ("rW", "bW")]:
        assert load(tmp_path, TEXT.replace(old, new)).version != level.version


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("moves", "movs", "unknown key 'movs'. Did you mean 'moves'"),
        ("moves: 20", "moves: 0", "moves: found 0"),
        ("moves: 20", "moves: 20\nmoves: 21", "line 2: .*appears twice"),
        ("colours: 4\n", "", "colours: this key is missing"),
        ("red: 2", "rde: 2", "goals.rde: unknown goal. Did you mean 'red'"),
        ("jelly: all, red: 2", "", "goals: the level has no goal. Add one"),
        ("red: 2", "red: many", "goals.red: found 'many'"),
        ("F3", "F9", "board row 2, column 1: cannot read 'F9'. Frosting has 1 to 5 layers"),
        ("F3", "rF", "Frosting has no colour"),
        ("F3 .  @", "F3 .", "board row 2: has 2 cells. Draw 3"),
        ("2  #", "2  1", "jelly row 1, column 3: the board has no cell here"),
        ("moves: 20", "format: 2\nmoves: 20", "has format 2.*Upgrade"),
        ("{jelly", "[jelly", "line 3: not valid YAML"),
    ],
)
def test_an_error_names_the_file_the_place_and_the_remedy(tmp_path, old, new, message):
    with pytest.raises(LevelcastError, match=f"007.yaml.*{message}"):
        load(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("portals: {A1: C1}", "portals: the board has no cell C1"),
        ("portals: {A1: A3}", "portals: the board has no cell A3"),
        ("portals: {A1: 1B}", "portals: cannot read '1B'. Name a cell"),
        ("portals: {A1: B2, B1: B2}", "portals: B2 is used twice"),
        ("conveyors: [A1 B1, B1 B2]", "conveyors: B1 is used twice"),
        ("conveyors: [A1 Z9]", "conveyors: the board has no cell Z9"),
        ("supply: {swril: {keep: 1}}", "supply: unknown name 'swril'. Did you mean 'swirl'"),
        ("supply: {swirl: {kep: 1}}", "unknown key 'kep'"),
        ("supply: {swirl: {every: -1}}", "supply.swirl.every: found -1"),
        ("fuse: 0", "fuse: found 0"),
        ("mixers: {makes: [lok]}", "mixers.makes: unknown name 'lok'. Did you mean 'lock'"),
        ("mixers: {every: 0}", "mixers.every: found 0"),
        ("boosters: {fsh: 1}", "boosters: unknown name 'fsh'. Did you mean 'fish'"),
        ('spawners: "F . #\\n. . ."', "spawners row 1, column 1: cannot read 'F'"),
        ('exits: ". . #\\n. x ."', "exits row 2, column 2: cannot read 'x'"),
        ('exits: ". . #"', "exits: has 1 rows. Draw 2"),
    ],
)
def test_an_error_in_a_mechanics_key_is_named(tmp_path, key, message):
    with pytest.raises(LevelcastError, match=f"007.yaml.*{message}"):
        load(tmp_path, f"{TEXT}{key}\n")


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("Q", "row 2, column 1: this quarter of a cake bomb lacks the other three"),
        ("r+C6", "may be covered by"),
        ("_+L", "may be covered by"),
        ("B0", "Bomb has 1 to 250 moves"),
        ("S2", "Swirl has no layers"),
        ("M", "conveyors: A2 holds a cake bomb or a mixer"),
    ],
)
def test_a_piece_that_cannot_be_is_refused(tmp_path, word, message):
    with pytest.raises(LevelcastError, match=message):
        load(tmp_path, TEXT.replace("F3", word) + "conveyors: [A2 B2]\n" * (word == "M"))
