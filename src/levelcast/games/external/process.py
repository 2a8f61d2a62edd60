"""A child process that answers a line with a line. Threads, not `select`, so it runs anywhere."""

import codecs
import contextlib
import queue
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from levelcast.games.external.faults import FaultError, quoted

LONGEST_ANSWER = 64 * 2**20  # bytes
_LONGEST_REMARK = 4096
_REMARKS_KEPT = 3
_GRACE = 2  # seconds for an engine to exit by itself


class Process:
    def __init__(self, command: Sequence[str], folder: Path, timeout: float) -> None:
        pipe = subprocess.PIPE
        try:
            child = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe)
        except (OSError, ValueError) as error:
            raise FaultError(
                f"cannot be started as {command[0]!r} ({getattr(error, 'strerror', error)})",
                "Build it, or mend its `command`: a list of the program and its arguments",
            ) from None
        self._child, self._timeout = child, min(timeout, threading.TIMEOUT_MAX)
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._remarks: deque[bytes] = deque(maxlen=_REMARKS_KEPT)
        # The threads must not hold `self`, or a dropped game would keep its engine alive.
        talk = (child, self._requests, self._answers, self._remarks)
        threading.Thread(target=_talk, args=talk, daemon=True).start()
        listen = (child.stderr, self._remarks)
        self._listener = threading.Thread(target=_listen, args=listen, daemon=True)
        self._listener.start()
        self.close = weakref.finalize(self, _end, child, self._requests)  # also runs at exit

    def exchange(self, request: bytes) -> bytes:
        self._requests.put(request)
        try:
            answer = self._answers.get(timeout=self._timeout)
        except queue.Empty:
            raise FaultError(
                f"gave no answer in {self._timeout:g} s",
                "It must end each answer with a newline and flush it. If it is only slow, "
                "raise its `timeout`",
            ) from None
        if len(answer) > LONGEST_ANSWER:
            raise FaultError(f"gave an answer of more than {LONGEST_ANSWER // 2**20} MiB")
        if not answer.endswith(b"\n"):
            raise FaultError(self._fate(), "Mend the engine")
        return answer

    def kill(self) -> str:
        """End the engine now. Returns the last lines that it wrote, other than answers."""
        self._child.kill()
        self.close()
        self._listener.join(_GRACE)
        return ", ".join(quoted(remark) for remark in self._remarks.copy())

    def _fate(self) -> str:
        try:
            status = self._child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            return "closed its standard input or output"
        return f"crashed with signal {-status}" if status < 0 else f"exited with status {status}"


def _talk(
    child: subprocess.Popen[bytes],
    requests: queue.SimpleQueue[bytes | None],
    answers: queue.SimpleQueue[bytes],
    remarks: deque[bytes],
) -> None:
    """Writing happens here too, since it blocks for ever if the engine has stopped reading."""
    assert child.stdin
    assert child.stdout
    greeted = False
    with contextlib.suppress(OSError), child.stdout, child.stdin:
        for request in iter(requests.get, None):
            try:
                child.stdin.write(request)
                child.stdin.flush()
            except OSError:
                if greeted:  # otherwise read on: an engine that quit at once may have said why
                    raise
            read = _next_line(child.stdout) if greeted else _after_banner(child.stdout, remarks)
            answers.put(read)
            greeted = True
    answers.put(b"")


def _next_line(stream: IO[bytes]) -> bytes:
    return stream.readline(LONGEST_ANSWER + 1)


def _after_banner(stream: IO[bytes], remarks: deque[bytes]) -> bytes:
    """Game engines print lines of their own as they start, and .NET a byte-order mark."""
    while True:
        line = _next_line(stream)
        text = line.removeprefix(codecs.BOM_UTF8).lstrip()
        if not line or len(line) > LONGEST_ANSWER:
            return line
        if text.startswith(b"{"):
            return text
        if text:
            remarks.append(text[:_LONGEST_REMARK])


def _listen(stream: IO[bytes], remarks: deque[bytes]) -> None:
    with stream:
        while line := stream.readline(_LONGEST_REMARK):
            if line.strip():
                remarks.append(line)


def _end(child: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes | None]) -> None:
    requests.put(None)  # closes the engine's standard input
    try:
        child.wait(_GRACE)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
