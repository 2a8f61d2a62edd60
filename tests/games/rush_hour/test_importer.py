import contextlib
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import WAIT, Ending
from levelcast.games.registry import load_levels
from levelcast.games.rush_hour.importer import import_study

CARS = [
    {"id": "0", "position": 9, "length": 2, "orientation": "vertical", "player": False},
    {"id": "r", "position": 12, "length": 2, "orientation": "horizontal", "player": True},
]
LEVELS = json.dumps({"easy": {"optimal": 2, "cars": CARS}})
ATTEMPTS = """\
player,seq,level,outcome,n_moves,moves
ann,10,easy,win,7,r@13 r@12 r@13 r@12 r@13 0@3 r@16
ann,2,easy,win,8,r@13 r@12 r@13 r@12 r@13 r@12 0@3 r@16
ann,3,easy,restart,0,
bo,1,easy,log_ends,1,0@27
"""


def write_source(folder, levels=LEVELS, attempts=ATTEMPTS):
    (folder / "levels.json").write_text(levels)
    (folder / "attempts.csv").write_text(attempts)


def test_a_small_study(game, tmp_path):
    write_source(tmp_path)
    game.import_study(tmp_path, tmp_path / "raw")
    assert load_levels(game, tmp_path / "raw" / "levels")["easy"].move_limit == 7
    assert pd.read_csv(tmp_path / "raw" / "attempts.csv").to_dict("list") == {
        "attempt": ["ann-2", "ann-10", "bo-1"],
        "player": ["ann", "ann", "bo"],
        "level": ["easy"] * 3,
        "won": [False, True, False],
        "moves_used": [8, 7, 1],
        "censored": [False, False, True],
    }
    assert pd.read_parquet(tmp_path / "raw" / "moves.parquet").tail(2).to_numpy().tolist() == [
        ["ann-10", 6, 2, 1, 2, 4],
        ["bo-1", 0, 1, 3, 4, 3],
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"optimal": 2', '"optimal": 3', "level easy: optimal is 3, but the solver finds 2"),
        ('"position": 9', '"position": 7', "level easy: car 'r'"),
        ('"position": 9', '"position": 33', "level easy: car '0'"),
        ('{"easy"', '{"../easy"', r"levels\.json.*\.\./easy"),
        ("0@27", "r@16", r"line 5: move 1 \(r@16\) is illegal"),
        ("bo,1,easy", "bo,1,hard", "line 5: .*no level 'hard'"),
        ("bo,1", "ann,2", "line 5: .*twice"),
        ("bo,1", "bo,first", "line 5 seq"),
        ("log_ends,1", "log_ends,2", "line 5: n_moves is 2"),
        ("log_ends", "win", "line 5: .*outcome"),
        ("outcome", "result", "no column 'outcome'"),
    ],
)
def test_a_faulty_study_writes_nothing(game, tmp_path, old, new, message):
    write_source(tmp_path, LEVELS.replace(old, new), ATTEMPTS.replace(old, new))
    with pytest.raises(LevelcastError, match=message):
        game.import_study(tmp_path, tmp_path / "raw")
    assert not (tmp_path / "raw").exists()


def test_every_real_move_replays(game, real_data, tmp_path):
    game.import_study(real_data / "rush_hour", tmp_path)
    levels = load_levels(game, tmp_path / "levels")
    attempts = pd.read_csv(tmp_path / "attempts.csv")
    moves = pd.read_parquet(tmp_path / "moves.parquet")
    assert (len(levels), (~attempts.censored).sum(), len(moves)) == (70, 3022, 70_368)
    logs = {name: log.iloc[:, 2:].to_numpy() for name, log in moves.groupby("attempt")}
    for name, played in attempts.groupby("level"):
        level, lengths = levels[name], played.moves_used.to_numpy()
        logged = np.full((len(played), lengths.max(), 4), -1)
        for row, attempt in enumerate(played.attempt):
            logged[row, : lengths[row]] = logs[attempt]
        batch = game.reset(level, np.zeros(len(played), np.uint64))
        game.add_moves(batch, lengths)
        for step in range(lengths.max()):
            legal, codes = game.legal_moves(batch), np.full(len(played), WAIT, np.int32)
            chosen = (game.move_cells(batch, legal) == logged[legal.owners, step]).all(axis=1)
            codes[legal.owners[chosen]] = legal.codes[chosen]
            game.step(batch, codes)
        assert (game.observe(batch).counters["moves_made"] == lengths).all()
        solved = game.outcome(batch).ending == Ending.WON
        assert (played.won == (solved & (lengths <= level.move_limit))).all()


def test_a_name_like_a_formula_is_guarded_and_still_finds_its_moves(game, tmp_path):
    write_source(tmp_path, attempts=ATTEMPTS.replace("bo,", "=bo,"))
    game.import_study(tmp_path, tmp_path / "raw")
    attempts = set(pd.read_csv(tmp_path / "raw" / "attempts.csv")["attempt"])
    assert "'=bo-1" in attempts
    assert attempts == set(pd.read_parquet(tmp_path / "raw" / "moves.parquet")["attempt"])


@given(data=st.data())
def test_a_damaged_source_ends_in_a_study_or_our_own_error(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("source")
    words = re.findall(r"\w+|\W", f"{LEVELS}|{ATTEMPTS}")
    place = data.draw(st.sampled_from([n for n, word in enumerate(words) if word != "|"]))
    words[place] = data.draw(st.sampled_from(["", "-1", "35", "true", "null", '"', "\0", "../a"]))
    write_source(folder, *"".join(words).split("|"))
    with contextlib.suppress(LevelcastError):
        import_study(folder, folder / "raw")
    written = {path.name for path in folder.glob("raw/*")}
    assert written in (set(), {"levels", "attempts.csv", "moves.parquet"})
