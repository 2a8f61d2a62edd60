import pytest

from levelcast.core.errors import LevelcastError
from levelcast.games.rush_hour import graph

TEXT = """\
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


@pytest.fixture
def read(game, tmp_path):
    def read_text(text, encoding="utf-8"):
        path = tmp_path / "jam.yaml"
        path.write_bytes(text.encode(encoding))
        return game.load_level(path)

    return read_text


def test_a_level_is_read(read):
    level = read(TEXT)
    assert (level.id, level.move_limit, level.optimal) == ("jam", 8, 3)


def test_the_version_follows_only_what_is_playable(read):
    version = read(TEXT).version
    for same in (TEXT.replace("A", "Z"), TEXT.lower(), "# Hard?\n" + TEXT.replace(". ", ".")):
        assert read(same).version == version
    assert read(TEXT.replace("\n", "\r\n"), "utf-16").version == version
    assert read(TEXT.replace("1", '"1"').replace("8", '"8"')).version == version
    assert read(TEXT.replace("8", "9")).version != version
    assert read(TEXT.replace("C C .", ". C C")).version != version


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "has format 2"),
        ("rush_hour", "match3", "game: found 'match3'"),
        ("moves: 8", "moves: 0", "moves: found 0"),
        ("moves: 8", "moves: yes", "moves: .*Give a whole number"),
        ("moves: 8", "moves: true", "moves: .*Give a whole number"),
        ("moves: 8\n", "", "moves: this key is missing"),
        ("moves:", "mvoes:", "Did you mean 'moves'"),
        ("board: |", "board: >", r"board: has 1 row. Write `board: \|`"),
        ("B B .", "B B", "board row 5: the row has 5 cells"),
        ("  . . . B B .", "\n  . . . B B #", "board row 5: '#' is not a cell"),
        ("  . . . B B .\n", "", "board: has 5 rows"),
        ("B B", "B .", "board row 5: car B"),
        (". . . B B", ". B B B B", "board row 5: car B.*column 5"),
        ("B B", "C C", "board row 5: car C.*column 4"),
        ("R R", "X X", "no red car"),
        ("R R .", "R R R", "board row 3: the red car"),
        ("R R . A . .", ". . . A R R", "board row 3: the red car"),
    ],
)
def test_a_fault_is_reported_at_its_place(read, old, new, message):
    with pytest.raises(LevelcastError, match=rf"jam\.yaml.*{message}"):
        read(TEXT.replace(old, new))


def test_walls_are_part_of_the_level_and_a_capital_x_is_a_car(game, read):
    walled = read(TEXT.replace("C C", "x x"))
    assert (len(walled.cars), walled.walls) == (3, ((0, 0), (0, 1)))
    assert walled.version != read(TEXT.replace("C C", ". .")).version
    assert read(game.level_text(walled)) == walled
    assert read(TEXT.replace("C C", "X X")).version == read(TEXT).version


def test_too_many_states_are_refused(read, monkeypatch):
    monkeypatch.setattr(graph, "MOST_STATES", 20)
    graph.graph_of.cache_clear()
    with pytest.raises(LevelcastError, match=r"jam\.yaml, board: .*more than 20 ways"):
        read(TEXT)
