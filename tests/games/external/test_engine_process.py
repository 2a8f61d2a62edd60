"""A real child process, which behaves or misbehaves as each test asks."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from levelcast.core.errors import LevelcastError
from levelcast.games import capabilities as can
from levelcast.games.external import game as engine
from levelcast.games.external import protocol
from levelcast.games.external.game import connect
from levelcast.games.interface import WAIT, Ending
from levelcast.games.own import EngineDefinition

UNLUCKY = 2**64 - 3
SEEDS = np.array([5, 6, UNLUCKY, 8, 9], np.uint64)
COMMAND = (sys.executable, "-I", "-S", str(Path(__file__).with_name("walk_engine.py")))


@pytest.fixture
def start(tmp_path):
    def start(fault="", timeout=30, level=b"8 4"):
        definition = EngineDefinition(kind="engine", command=(*COMMAND, fault), timeout=timeout)
        game = connect("walk", definition)
        (tmp_path / "007.walk").write_bytes(level)
        return game, game.load_level(tmp_path / "007.walk")

    return start


def walk(game, level, moves, seeds=SEEDS):
    batch = game.reset(level, seeds)
    for move in moves:
        game.step(batch, np.full(len(seeds), move, np.int32))
    return batch


def counter(game, level, name):
    return game.observe(game.reset(level, SEEDS[:1])).counters[name][0]


def is_running(process_id):
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("manner", ["", "windows", "noisy"])
def test_a_walk_worked_by_hand(start, manner):
    game, level = start(manner, level=b"3 2")
    assert (game.name, game.rules_version, game.level_suffixes) == ("walk", 3, (".walk",))
    assert (level.id, level.move_limit) == ("007", 2)
    batch = game.reset(level, SEEDS[:3])
    game.step(batch, np.array([1, 1, 0], np.int32))
    game.step(batch, np.array([0, WAIT, 0], np.int32))
    assert game.outcome(batch).ending.tolist() == [Ending.WON, Ending.PLAYING, Ending.OUT_OF_MOVES]
    assert game.observe(batch).layers["walker"].tolist() == [[[0, 0, 0, 1]], *[[[0, 0, 1, 0]]] * 2]
    moves = game.legal_moves(batch)
    assert (moves.codes.tolist(), moves.offsets.tolist()) == ([0], [0, 0, 1, 1])


def test_it_claims_no_capability_that_it_did_not_announce(start):
    game, _ = start()
    claims = [kind for kind in vars(can).values() if getattr(kind, "_is_runtime_protocol", False)]
    assert len(claims) > 10
    assert not [kind for kind in claims if isinstance(game, kind)]


def test_seeds_arrive_whole_and_large_batches_in_order(start, monkeypatch):
    monkeypatch.setattr(engine, "ATTEMPTS_AT_ONCE", 2)
    game, level = start()
    digits = game.observe(walk(game, level, [0])).counters["seed_digits"]
    assert digits.tolist() == [5, 6, 709_551_613, 8, 9]


def test_an_empty_batch(start):
    game, level = start()
    assert game.observe(walk(game, level, [0], SEEDS[:0])).layers["walker"].shape == (0, 1, 9)


def test_an_illegal_move_changes_no_attempt(start):
    game, level = start()
    batch = game.reset(level, SEEDS[:2])
    with pytest.raises(ValueError, match="not legal"):
        game.step(batch, np.array([0, 2], np.int32))
    game.step(batch, np.array([0, 0], np.int32))
    assert game.observe(batch).layers["walker"].argmax(axis=2).tolist() == [[1], [1]]


def test_dropped_batches_are_freed_and_held_ones_are_not(start):
    game, level = start()
    held = game.reset(level, SEEDS[:2])
    for _ in range(3):
        game.reset(level, SEEDS)
    assert counter(game, level, "held") == 3
    game.step(held, np.array([0, 0], np.int32))


def test_threads_share_one_engine(start):
    game, level = start()

    def place(moves):
        return game.observe(walk(game, level, moves)).layers["walker"].argmax(axis=2).ravel()

    plans = [[0, 0, 0], [1, 1, 1], [0, 1], [1]] * 10
    with ThreadPoolExecutor(8) as pool:
        places = [set(found) for found in pool.map(place, plans)]
    assert places == [{3}, {6}, {3}, {2}] * 10


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ("crash", r"exited with status 7\..* last wrote 'the walker \\x1b\[31mfell'"),
        ("hang", "gave no answer in 1 s"),
        ("chatter", "answered 'Debug: walking', which is not JSON"),
        ("twice", "answered request 5 with the id 1"),
        ("flood", "gave an answer of more than 1 MiB"),
        ("refuse", "reported 'no such path'"),
        ("range", "gave 2 in the layer 'walker', whose size is 2"),
    ],
)
def test_a_fault_names_its_level_seed_and_moves(start, monkeypatch, fault, says):
    monkeypatch.setattr(protocol, "LONGEST_ANSWER", 2**20)
    game, level = start(fault, timeout=1 if fault == "hang" else 30)
    with pytest.raises(LevelcastError, match=f"the engine of walk {says}") as caught:
        walk(game, level, [1, 0])
    assert (caught.value.file, caught.value.place) == (level.path, f"level 007, seed {UNLUCKY}")
    assert "reset, move 1, move 0." in str(caught.value)


def test_a_fault_that_needs_company_names_the_batch(start):
    game, level = start("crowd")
    with pytest.raises(LevelcastError, match="No attempt was seen to fail alone") as caught:
        walk(game, level, [1, 0], np.roll(SEEDS, -2))
    assert caught.value.place == f"level 007, seeds {UNLUCKY}, 8, 9 and 2 more"


def test_an_attempt_that_never_ends_is_a_fault(start):
    game, level = start("endless")
    with pytest.raises(LevelcastError, match=r"seed 5: .* playing when its moves were used up"):
        walk(game, level, [0] * 4)


def test_an_engine_that_stops_reading_is_a_hang(start):
    game, level = start("deaf", timeout=1, level=b"8 4" + b" " * 500_000)
    with pytest.raises(LevelcastError, match=r"seed 5: .* no answer in 1 s"):
        game.reset(level, SEEDS[:1])


def test_after_a_fault_new_attempts_work_and_old_ones_are_refused(start):
    game, level = start("chatter")
    old, first = game.reset(level, SEEDS[:1]), counter(game, level, "process")
    with pytest.raises(LevelcastError):
        walk(game, level, [0, 0])
    assert not is_running(first)
    assert game.outcome(walk(game, level, [1] * 4, SEEDS[:1])).ending.tolist() == [Ending.WON]
    with pytest.raises(LevelcastError, match="was restarted"):
        game.step(old, np.array([0], np.int32))


@pytest.mark.parametrize(
    ("text", "says", "survives"),
    [("eight 4", "refuses it: .*eight", True), ("crash", "status 1.*cannot cope", False)],
)
def test_a_bad_level_is_named_and_stops_no_other(start, tmp_path, text, says, survives):
    game, level = start()
    first = counter(game, level, "process")
    (tmp_path / "bad.walk").write_text(text)
    with pytest.raises(LevelcastError, match=rf"bad\.walk: .*{says}"):
        game.load_level(tmp_path / "bad.walk")
    assert (counter(game, level, "process") == first) == survives


def test_a_level_is_the_same_however_it_was_saved(start):
    saved = [b"8\n4\n", b"8\r\n4\r\n", "8\r\n4\r\n".encode("utf-16"), b"\xef\xbb\xbf8\r4\r"]
    assert len({start(level=data)[1].version for data in [*saved, b"7\n4\n"]}) == 2


def test_binary_levels_arrive_byte_for_byte(start):
    _, level = start("binary", level=b"\r\xff")
    assert (level.facts.columns, level.move_limit) == (14, 255)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (("no-such-engine --batch",), "cannot be started as 'no-such-engine --batch'"),
        ((*COMMAND, "future"), "speaks protocol 2, and this levelcast speaks 1"),
        ((sys.executable, "-Sc", "print('Usage: blast')"), "status 0.*Usage: blast"),
    ],
)
def test_an_engine_that_cannot_greet(command, says):
    with pytest.raises(LevelcastError, match=rf"games\.walk: .*{says}"):
        connect("walk", EngineDefinition(kind="engine", command=command))


@pytest.mark.parametrize("end", ["\n", ""])
def test_an_engine_gone_before_the_greeting_is_still_quoted(monkeypatch, end):
    class Finished(subprocess.Popen):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            self.wait()

    monkeypatch.setattr(subprocess, "Popen", Finished)
    command = (sys.executable, "-Sc", f"print('Usage: blast', end={end!r})")
    with pytest.raises(LevelcastError, match=r"exited with status 0.*'Usage: blast'"):
        connect("walk", EngineDefinition(kind="engine", command=command))


def test_dropping_the_game_ends_the_engine(start):
    game, level = start()
    child = counter(game, level, "process")
    assert is_running(child)
    del game
    assert not is_running(child)


def test_an_engine_that_lingers_is_ended_when_python_exits():
    script = f"""
from pathlib import Path
from levelcast.games.external import protocol
protocol._GRACE = 0.05
engine = protocol.Process({(*COMMAND, "linger")}, Path(), 30)
engine.exchange(b'{{"id": 1, "op": "hello"}}\\n')
print(engine._child.pid)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=50)
    assert (done.returncode, done.stderr) == (0, b"")
    assert not is_running(int(done.stdout))
