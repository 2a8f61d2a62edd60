import pytest
from drawn import GAME, level_of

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


def test_check_finds_a_goal_that_nothing_can_supply():
    (error,) = GAME.check(level_of(". . . .\n. . . .\n. . . F2", goals={"frosting": 3})).errors
    assert "goals.frosting: asks for 3, and the level can supply 2" in error
