import json

import numpy as np
import pandas as pd
import pytest

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import WAIT, Ending
from levelcast.games.registry import load_levels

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
    attempts = pd.read_csv(tmp_path / "raw" / "attempts.csv")
    ann, bo = attempts["player"].unique()
    assert "ann" not in ann
    assert attempts.to_dict("list") == {
        "attempt": [f"{ann}-2", f"{ann}-10", f"{bo}-1"],
        "player": [ann, ann, bo],
        "level": ["easy"] * 3,
        "won": [False, True, False],
        "moves_used": [8, 7, 1],
        "censored": [False, False, True],
    }
    assert pd.read_parquet(tmp_path / "raw" / "moves.parquet").tail(2).to_numpy().tolist() == [
        [f"{ann}-10", 6, 2, 1, 2, 4],
        [f"{bo}-1", 0, 1, 3, 4, 3],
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
