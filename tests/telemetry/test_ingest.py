import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from countdown import Countdown, Pile
from telemetry.walk import Corridor, Walk, moves_along, write_moves

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry
from levelcast.telemetry.params import QualityParams
from levelcast.telemetry.replay import observation_of, state_columns
from levelcast.telemetry.tables import read_arrow, read_table

LEVELS = {name: Corridor(name) for name in ("007", "8", "unplayed")}
ATTEMPTS = """attempt,level,player,won,level_version,moves_used,censored
01,007,ann@example.org,1,v2,3,
02,8,ann@example.org,1,,4,
03,8,bob,1,v1,3,
04,8,bob,0,v2,1,yes
"""


@pytest.fixture
def run(tmp_path):
    def run(moves, attempts=ATTEMPTS, game=None, levels=LEVELS):
        (tmp_path / "attempts.csv").write_text(attempts)
        if moves:
            write_moves(moves, tmp_path / "moves.parquet")
        ingest_telemetry(IngestConfig(game or Walk(), levels), tmp_path, tmp_path / "out")
        return tmp_path / "out"

    return run


def good_moves(states=True):
    return [
        *moves_along("01", [0, 1, 2, 3], states=states),
        *moves_along("02", [0, 1, 0, 1, 2], states=states),
        *moves_along("03", [0, 3], states=states),  # legal only on the old version
        *moves_along("04", [0, 1], states=states),
    ]


@pytest.mark.parametrize("states", [True, False])
def test_rates_and_moves_belong_to_the_current_version(run, states):
    out = run(good_moves(states)[::-1])
    rates = read_table(out / "rates.parquet")
    assert rates[["level", "attempts", "wins"]].values.tolist() == [["007", 1, 1], ["8", 1, 0]]
    moves = read_table(out / "moves" / "8.parquet")
    second, _, fourth = read_table(out / "attempts.parquet").attempt[1:]
    assert moves.groupby("attempt").step.agg(list).to_dict() == {second: [0, 1, 2, 3], fourth: [0]}


@pytest.mark.parametrize("form", ["parts", "lists", "csv"])
def test_every_form_of_moves_gives_the_same_tables(run, tmp_path, form):
    expected = read_arrow(run(good_moves()) / "moves" / "8.parquet")
    (tmp_path / "moves.parquet").unlink()
    listed = [{**move, "layer_token": list(move["layer_token"])} for move in good_moves()]
    if form == "parts":
        write_moves(good_moves()[::2], tmp_path / "moves" / "even.parquet")
        write_moves(listed[1::2], tmp_path / "moves" / "odd.parquet")
    elif form == "lists":
        write_moves(listed, tmp_path / "moves.parquet")
    else:
        pd.DataFrame(listed).to_csv(tmp_path / "moves.csv", index=False)
    assert read_arrow(run([]) / "moves" / "8.parquet") == expected


@pytest.mark.parametrize(
    ("states", "change", "message"),
    [
        (True, {"step": -1}, "row 2, column step"),
        (True, {"layer_token": bytes(5)}, "row 2, column layer_token: .* the 4 cells"),
        (True, {"layer_token": bytes([0, 2, 0, 0])}, "row 2, .* outside 0 to 1"),
        (True, {"to_column": 3}, "row 2, level '007': step 1: .* to_column 3"),
        (True, {"to_column": 258}, "row 2, level '007': step 1: .* to_column 258"),
        (False, {"step": 7}, "row 3, level '007': step 2 follows a missing step"),
    ],
)
def test_a_bad_move_is_refused_and_nothing_is_written(run, tmp_path, states, change, message):
    moves = good_moves(states)
    moves[1] |= change
    with pytest.raises(LevelcastError, match=f"moves.parquet, {message}"):
        run(moves)
    assert not (tmp_path / "out").exists()


def test_threads_change_no_byte_and_no_message(tmp_path):
    levels, game = {name: Corridor(name) for name in "abcdefgh"}, Walk()
    game.thread_safe = True
    rows = [f"{level}{n},{level},1\n" for level in levels for n in range(3)]
    (tmp_path / "attempts.csv").write_text("attempt,level,won\n" + "".join(rows))
    config = IngestConfig(game, levels, quality=QualityParams().tolerating(1.0))

    def write(level, **change):
        paths = [0, 1, 2, 3], [0, 1, 3], [0, 1]  # the second has an illegal move
        moves = [it for n, path in enumerate(paths) for it in moves_along(f"{level}{n}", path)]
        write_moves([move | change for move in moves], tmp_path / f"moves/{level}.parquet")

    def run(threads):
        ingest_telemetry(config, tmp_path, out := tmp_path / "out", threads=threads)
        return {path: path.read_bytes() for path in out.rglob("*.*")}

    for level in levels:
        write(level)
    assert run(3) == run(1)
    assert "to_column 3" in (tmp_path / "out/quality.json").read_text()

    write("c", step=-1)  # which a worker finds
    write("d", counter_moves_left="many")  # which the thread that reads finds
    for threads in (1, 3):
        with pytest.raises(LevelcastError, match=r"c\.parquet"):
            run(threads)


def test_unknown_names_get_a_suggestion(run):
    with pytest.raises(LevelcastError, match=r"row 2, level '07': .* Did you mean '007'"):
        run([], "level,won\n07,1\n")
    with pytest.raises(LevelcastError, match="Did you mean 'layer_token'"):
        run([move | {"layer_tokn": bytes(4)} for move in good_moves()])


def test_a_game_without_cells_logs_numbers_and_cannot_restore(run):
    study = {"attempts": "attempt,level,won\nx,p,1\n", "game": Countdown()}
    study["levels"] = {"p": Pile("p", 2, 3)}
    move = {"attempt": "x", "step": 0, "move": 1}
    assert len(read_table(run([move], **study) / "moves" / "p.parquet")) == 1
    with pytest.raises(LevelcastError, match="not legal"):
        run([move | {"move": 2}], **study)
    with pytest.raises(LevelcastError, match=r"moves.parquet: .*Restorable"):
        run([move | {"counter_moves_left": 3}], **study)


def test_states_survive_being_stored():
    seen = Walk().observe(np.array([[0, 3], [2, 1], [3, 2]]))
    stored = observation_of(pa.table(state_columns(Walk(), seen)).slice(1), (1, 4))
    assert stored.layers["token"].tolist() == [[[0, 0, 1, 0]], [[0, 0, 0, 1]]]
    assert stored.counters["moves_left"].tolist() == [1, 2]


def test_a_table_without_the_format_version_is_refused(tmp_path):
    pd.DataFrame({"level": ["a"]}).to_parquet(tmp_path / "other.parquet")
    with pytest.raises(LevelcastError, match=r"has format None.*Run the step"):
        read_table(tmp_path / "other.parquet")
