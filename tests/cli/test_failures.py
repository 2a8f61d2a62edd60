"""A command that fails never exits with 1, which means "outside the band"."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from designer import made_up_forecaster
from safetensors import SafetensorError
from studies import REPOSITORY

from levelcast.cli import app, levels
from levelcast.core.files import atomic

LEVEL = next((REPOSITORY / "levels").glob("01-*"))
FULL = Path("/dev/full")
needs_a_full_device = pytest.mark.skipif(not FULL.exists(), reason="only Linux has /dev/full")


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["levelcast", *map(str, arguments)])
        monkeypatch.setattr(app, "collect_rarely", lambda: None)
        with pytest.raises(SystemExit) as stop:
            app.main()
        return stop.value.code, capsys.readouterr().err

    return run


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_a_level_outside_the_band_exits_with_1(run, tmp_path):
    options = "--forecaster", made_up_forecaster(tmp_path), "--attempts", 4, "--band", "0-0.001%"
    assert run("forecast", LEVEL, *options)[0] == 1


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (MemoryError(), "error: ran out of memory"),
        (pa.ArrowMemoryError("malloc failed"), "error: ran out of memory"),
        (ZeroDivisionError(), "Traceback"),
        (ModuleNotFoundError(name="their_game"), "Traceback"),
        (SystemExit("the game gave up"), "error: the game gave up"),
        (SystemExit(1), ""),
        (EOFError(), ""),
    ],
)
def test_a_crash_exits_with_3(run, monkeypatch, error, said):
    monkeypatch.setattr(levels, "for_each_level", raising(error))
    status, message = run("check", LEVEL)
    assert status == 3
    assert message.startswith(said)


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, "in another language"),
        OSError(errno.EDQUOT, "in another language"),
        SafetensorError("I/O error: No space left on device (os error 28)"),
        shutil.Error([("a", "b", "[Errno 28] No space left on device")]),
        RuntimeError("(sqlite3.OperationalError) database or disk is full"),
    ],
)
def test_a_full_disk_is_said_once(run, monkeypatch, tmp_path, error):
    monkeypatch.setattr(levels, "write_text", raising(error))
    status, message = run("convert", LEVEL.parent, "--out", tmp_path)
    (line,) = message.splitlines()
    assert (status, line.startswith("error: the disk is full")) == (2, True)


@needs_a_full_device
def test_pyarrows_own_error_for_a_full_disk_is_known(run, monkeypatch):
    monkeypatch.setattr(levels, "for_each_level", lambda *_: pa.OSFile(str(FULL), "wb").write(b"x"))
    assert "the disk is full" in run("check", LEVEL)[1]


def check_into(output):
    command = [sys.executable, "-c", "from levelcast.cli.app import main; main()"]
    command += ["check", str(LEVEL), "--json"]
    return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)


@needs_a_full_device
def test_printing_to_a_full_disk_is_said_once():
    with FULL.open("w") as full:
        done = check_into(full)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "the disk is full" in line) == (2, True)


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        done = check_into(pipe)
    assert (done.returncode, done.stderr) == (3, "")


def test_a_folder_survives_a_failure_to_replace_it(tmp_path, monkeypatch):
    (tmp_path / "out/old").mkdir(parents=True)
    monkeypatch.setattr(Path, "replace", raising(OSError(errno.ENOSPC, "No space")))
    with pytest.raises(OSError, match="No space"), atomic(tmp_path / "out") as draft:
        draft.mkdir()
    assert list(tmp_path.rglob("*")) == [tmp_path / "out", tmp_path / "out/old"]
