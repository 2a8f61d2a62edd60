import io
import threading

import pytest

from levelcast.core import progress as module
from levelcast.core.progress import progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.counted = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "3 of 1,000" in text:
            self.counted.set()
        return super().write(text)


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(module, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")


def test_a_terminal_gets_a_bar_that_is_gone_even_after_an_error(monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())

    @progress("Outer")
    def work():
        with progress("Attempts", 1000) as advance:
            advance(3)
            terminal.counted.wait()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        work()
    assert all(name in terminal.getvalue() for name in ("Outer", "Attempts"))
    assert "\x1b[?25h" in terminal.getvalue()  # the cursor is back
    assert terminal.getvalue().endswith("\x1b[2K")  # and the last line is erased
    assert not capsys.readouterr().out


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(module, "_QUIET_SECONDS", 3600)
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    with progress("Attempts", 1000):
        pass
    assert not terminal.getvalue()


def test_a_log_gets_no_bar(capsys):
    with progress("Attempts", 1000):
        assert not module._display._tasks
    assert capsys.readouterr() == ("", "")
