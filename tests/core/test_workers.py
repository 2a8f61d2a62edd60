"""Processes give what a loop would. Threads are tested with the simulation that uses them."""

import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor

import pytest

from levelcast import LevelcastError
from levelcast.core.errors import describe_failure
from levelcast.core.workers import share_of, spread_with_bar


def test_many_items_go_to_processes_that_have_a_thread_each():
    found = spread_with_bar("", lambda n: (n, os.getpid(), share_of(2)), range(20), 2, fork=True)
    numbers, processes, shares = zip(*found, strict=True)
    assert numbers == tuple(range(20))
    assert os.getpid() not in processes[1:]
    assert set(shares[1:]) == {1}


@pytest.mark.parametrize(("count", "fork"), [(15, True), (20, False)])
def test_a_few_stay_in_this_one_as_do_those_that_must(count, fork):
    found = spread_with_bar("", lambda _: os.getpid(), range(count), 2, fork=fork)
    assert found == [os.getpid()] * count


def test_the_first_error_comes_back_whole():
    def work(number):
        if number >= 7:
            raise LevelcastError(f"{number} is bad", file="a.yaml", place="moves", remedy="Mend it")

    with pytest.raises(LevelcastError) as caught:
        spread_with_bar("", work, range(20), 2, fork=True)
    assert str(caught.value) == "a.yaml, moves: 7 is bad. Mend it."
    assert caught.value.place == "moves"


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_no_process_outlives_a_command_that_is_stopped(ctrl_c):
    program = """
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
from levelcast.core.workers import spread_with_bar
def work(number):
    if number:
        os.write(1, b"working\\n")
        threading.Event().wait()
try:
    spread_with_bar("", work, range(20), 2, fork=True)
except KeyboardInterrupt:
    pass
"""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", program], **options) as command:
        assert command.stdout.readline() == command.stdout.readline() == b"working\n"
        os.killpg(command.pid, signal.SIGINT) if ctrl_c else command.kill()
        assert command.communicate() == (b"", b"")  # the pipes close only when all have ended


def test_a_killed_worker_gets_a_remedy_and_no_traceback(capsys):
    with pytest.raises(BrokenExecutor) as caught:
        spread_with_bar("", lambda number: number and os._exit(9), range(20), 2, fork=True)
    message, status = describe_failure(caught.value)
    assert ("a worker was killed" in message, status, capsys.readouterr().err) == (True, 3, "")
