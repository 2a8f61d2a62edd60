import shutil

import numpy as np
import pandas as pd
import pytest
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.examples import PARTS, best_players, read_examples, write_examples
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry
from levelcast.telemetry.params import SplitParams, TelemetryParams
from levelcast.telemetry.splits import Split, split_levels
from levelcast.telemetry.tables import read_table, write_table

LEVELS = {name: Corridor(name) for name in "abc"}
SPLIT = Split(["a", "b"], ["c"])
PARAMS = SplitParams(moves_per_level={"train": 20, "validation": 8, "test": 9})
# The column that the token goes to, by its column and the moves left. It runs two moves over.
WALK, NEXT = [0, 1, 2, 3, 2, 3], {(0, 3): 1, (1, 2): 2, (2, 1): 3, (3, 1): 2}


def make_tables(folder, *, states=True, backwards=False):
    """Of 80 players, the first 20 win the training levels and the rest win the held-out one."""
    attempts = [
        {"attempt": f"{level}-{n}", "level": level, "player": n, "won": (n < 20) != (level == "c")}
        for level in LEVELS
        for n in range(80)
    ]
    moves = [move for row in attempts for move in moves_along(row["attempt"], WALK, states=states)]
    for move in moves if backwards else ():
        move["from_column"], move["to_column"] = move["to_column"], move["from_column"]
    pd.DataFrame(attempts).to_csv(folder / "attempts.csv", index=False)
    write_moves(moves, folder / "moves.parquet")
    # Every walk runs past the limit, so by default no win would count.
    config = IngestConfig(Walk(), LEVELS, TelemetryParams(extra_moves_lose=False))
    ingest_telemetry(config, folder, folder / "tables")
    return folder / "tables"


def attempts_in(folder):
    """By the names that `make_tables` gave them, since the stored ids are numbers."""
    names = np.array([f"{level}-{n}" for level in LEVELS for n in range(80)], object)
    ids = read_table(folder.parents[1] / "tables/attempts.parquet")["attempt"]
    stored = dict(zip(ids, names, strict=True))
    return {stored[attempt] for path in folder.iterdir() for attempt in read_table(path).attempt}


@pytest.mark.parametrize("states", [True, False])
@pytest.mark.parametrize("backwards", [True, False])
def test_examples_are_equal_in_number_and_hold_the_moves_played(tmp_path, states, backwards):
    tables = make_tables(tmp_path, states=states, backwards=backwards)
    write_examples(tables, SPLIT, "all", PARAMS, 0, tmp_path / "examples")
    for part, sizes in zip(PARTS, ([20, 20], [8, 8], [9, 9], [9]), strict=True):
        examples = list(read_examples(Walk(), LEVELS, tmp_path / "examples", part))
        assert [len(chosen) for _, chosen in examples] == sizes
        for positions, chosen in examples:
            seen, played = positions.observation, positions.moves.offsets[:-1] + chosen
            before = zip(
                seen.layers["token"][:, 0].argmax(1), seen.counters["moves_left"], strict=True
            )
            expected = [NEXT[state] for state in before]
            assert list(positions.moves.codes[played]) == expected
            assert list(positions.cells[played, 3]) == expected


def test_parts_share_no_attempt_and_follow_the_seed(tmp_path):
    tables = make_tables(tmp_path)
    draws = []
    for seed in (0, 0, 1):
        write_examples(tables, SPLIT, "all", PARAMS, seed, tmp_path / "examples")
        draws.append([attempts_in(tmp_path / "examples" / part) for part in PARTS])
    assert draws[0] == draws[1] != draws[2]
    assert len(set().union(*draws[0])) == sum(map(len, draws[0]))
    levels = [{attempt[0] for attempt in part} for part in draws[0]]
    assert levels == [{"a", "b"}] * 3 + [{"c"}]


def test_the_best_are_judged_on_training_levels_only(tmp_path):
    write_examples(make_tables(tmp_path), SPLIT, "best", PARAMS, 0, tmp_path / "examples")
    attempts = set().union(*(attempts_in(tmp_path / "examples" / part) for part in PARTS))
    assert max(int(attempt[2:]) for attempt in attempts) < 20


def test_playing_only_easy_levels_does_not_make_a_player_best(tmp_path):
    rows = [("easy", "idler", 10, 9), ("easy", "other", 10, 9)]
    rows += [("hard", "expert", 20, 8), ("hard", "novice", 60, 2)]
    attempts = pd.DataFrame(rows, columns=["level", "player", "attempts", "passes"])
    write_table(attempts.assign(counted=True), tmp_path / "attempts.parquet")
    assert best_players(tmp_path, ["easy", "hard"]) == {"expert"}


@pytest.mark.parametrize("leftover", [None, ".keep"])
def test_a_folder_with_no_moves_may_be_absent_or_hold_a_placeholder(tmp_path, leftover):
    """DVC does not restore an empty folder, so the job runner puts a file in it."""

    def as_pulled(folder):
        shutil.rmtree(folder, ignore_errors=True)
        if leftover:
            folder.mkdir()
            (folder / leftover).touch()

    tables, examples, split = make_tables(tmp_path), tmp_path / "examples", Split(list("abc"), [])
    write_examples(tables, split, "all", PARAMS, 0, examples)
    as_pulled(examples / "unseen")
    assert not list(read_examples(Walk(), LEVELS, examples, "unseen"))

    as_pulled(tables / "moves")
    with pytest.raises(LevelcastError, match="no moves"):
        write_examples(tables, split, "all", PARAMS, 0, examples)

    (tmp_path / "moves.parquet").unlink()
    as_pulled(tmp_path / "moves")
    report = ingest_telemetry(IngestConfig(Walk(), LEVELS), tmp_path, tables)
    assert report["usable"]["moves"] is None


def test_training_levels_without_moves_are_an_error(tmp_path):
    with pytest.raises(LevelcastError, match="no moves"):
        write_examples(make_tables(tmp_path), Split(["z"], []), "all", PARAMS, 0, tmp_path / "x")


NAMES = [str(number) for number in range(1, 11)]


def test_the_later_levels_are_held_out():
    assert split_levels(NAMES, SplitParams(), 0) == {"main": Split(NAMES[:8], ["9", "10"])}
    assert split_levels(NAMES, SplitParams(first_held_out=4), 0)["main"].train == ["1", "2", "3"]
    assert split_levels(NAMES[:2], SplitParams(), 0)["main"] == Split(["1"], ["2"])


def test_folds_hold_each_level_out_once_and_main_trains_on_all():
    splits = split_levels(NAMES, SplitParams(folds=3), 0)
    assert list(splits) == ["fold0", "fold1", "fold2", "main"]
    assert splits.pop("main") == Split(NAMES, [])
    held_out = np.concatenate([split.held_out for split in splits.values()])
    assert sorted(held_out) == sorted(NAMES)
    assert all(sorted(split.train + split.held_out) == sorted(NAMES) for split in splits.values())


@pytest.mark.parametrize(
    "params", [{"folds": 11}, {"first_held_out": "1"}, {"first_held_out": "x"}]
)
def test_an_impossible_split_is_an_error(params):
    with pytest.raises(LevelcastError, match="split"):
        split_levels(NAMES, SplitParams(**params), 0)
