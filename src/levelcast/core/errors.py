"""The errors that users see, and the message and exit status of any failure."""

import errno
import os
import traceback
from concurrent.futures import BrokenExecutor
from pathlib import Path

OUTSIDE_BAND, BAD_INPUT, CRASHED = 1, 2, 3  # exit statuses

_NO_SPACE = {getattr(errno, name, errno.ENOSPC) for name in ("ENOSPC", "EDQUOT")}
# safetensors, shutil.copytree, SQLite and tempfile keep no error number.
_NO_SPACE_WORDS = (
    *map(os.strerror, _NO_SPACE),
    "database or disk is full",
    "No usable temporary directory",
)


class LevelcastError(Exception):
    """Input that cannot be used. The message gives the file, the place in it and the remedy."""

    def __init__(
        self, problem: str, *, file: Path | str | None = None, place: str = "", remedy: str = ""
    ) -> None:
        self.problem, self.file, self.place, self.remedy = problem, file, place, remedy
        where = ", ".join(str(part) for part in (file, place) if part)
        what = " ".join(_sentence(part) for part in (problem, remedy) if part)
        super().__init__(f"{where}: {what}" if where else what)

    def in_file(self, file: Path | str) -> "LevelcastError":
        """The same error, for code that learns the file's name only further up."""
        return type(self)(
            self.problem, file=self.file or file, place=self.place, remedy=self.remedy
        )


class OutOfScopeError(LevelcastError):
    """A sound file that asks for something which levelcast knows of and does not do."""


def describe_failure(error: BaseException) -> tuple[str, int]:
    """The message and the exit status. A fault in the code also gets its traceback."""
    if is_disk_full(error):
        file = error.file if isinstance(error, LevelcastError) else None
        remedy = "Make room for the output and the temporary folder, and run again"
        problem = "the disk is full, or its quota is used up"
        return str(LevelcastError(problem, file=file, remedy=remedy)), BAD_INPUT
    if isinstance(error, LevelcastError):
        return str(error), BAD_INPUT
    if isinstance(error, MemoryError | BrokenExecutor):
        killed = "a worker was killed, perhaps for lack of memory"
        problem = "ran out of memory" if isinstance(error, MemoryError) else killed
        remedy = "Give it more memory, or ask for fewer attempts, a smaller batch or fewer threads"
        return str(LevelcastError(problem, remedy=remedy)), CRASHED
    traceback.print_exception(error)
    return f"stopped by an unexpected {type(error).__name__}. The traceback says where.", CRASHED


def is_disk_full(error: BaseException | None) -> bool:
    """It looks through the error's causes too, even those that `raise ... from None` hides."""
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in _NO_SPACE
        or any(words in str(error) for words in _NO_SPACE_WORDS)
        or is_disk_full(error.__context__)
    )


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
