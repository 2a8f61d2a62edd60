"""Reading users' text, and writing files that appear whole or not at all."""

import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levelcast.core.errors import LevelcastError

if TYPE_CHECKING:
    import pandas as pd


MIB = 2**20

# How much a document may hold.
MOST_LEVEL_BYTES = MIB  # also of any other YAML file
MOST_DOCUMENT_BYTES = 64 * MIB
MOST_WEIGHT_BYTES = 1024 * MIB
MOST_DEPTH = 32  # of lists and mappings inside each other
MOST_YAML_VALUES = 100_000  # with each alias written out
MOST_DIGITS = 40  # of a whole number


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a free path beside `target`; the file or folder made there replaces it on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex}")
    scratch.mkdir()
    old = scratch / f"{target.name}.old"
    try:
        draft = scratch / target.name
        yield draft
        if target.is_dir() and draft.is_dir():
            target.rename(old)  # a full folder cannot be renamed over
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():  # even a rename can fail on a full disk
            old.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(target: Path, value: Any) -> None:
    write_text(target, json.dumps(value, indent=2, allow_nan=False) + "\n")


def cache_home() -> Path:
    """Where levelcast keeps what it can always work out again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "levelcast")


def read_bytes(path: Path, most_bytes: int, *, remedy: str = "Check the path") -> bytes:
    """A plain file's content. A pipe or a device, which may never end, is refused."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise LevelcastError("cannot be read (not a plain file)", file=path, remedy=remedy)
        if status.st_size > most_bytes:
            raise too_large(most_bytes).in_file(path)
        return path.read_bytes()
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise LevelcastError(problem, file=path, remedy=remedy) from error


def too_large(most_bytes: int) -> LevelcastError:
    problem = f"is larger than the limit of {most_bytes / MIB:g} MiB"
    return LevelcastError(problem, remedy="Check that this is the right file")


def encoding_of(data: bytes) -> str:
    """Which of the encodings that editors and spreadsheets save in `data` has."""
    import chardet

    usual = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii", "cp1252"]
    found = chardet.detect(data, include_encodings=usual, max_bytes=len(data) + 1)
    return found["encoding"] or "utf-8"


def read_text(path: Path, most_bytes: int = MOST_DOCUMENT_BYTES) -> str:
    data = read_bytes(path, most_bytes)
    try:
        return data.decode(encoding_of(data))
    except UnicodeError:
        problem = "is not text in UTF-8, UTF-16 or Windows-1252"
        raise LevelcastError(problem, file=path, remedy="Save it as UTF-8") from None


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which `level2` comes before `level10`."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


# CSV that no spreadsheet runs as a formula. Every CSV that levelcast writes comes from here.


_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"  # and their full-width forms
# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon, even one
# inside our quotes.
_BEFORE_FORMULA = re.compile(f'(?:^|(?<=;))(?=[ "]*[{_SIGNS}])')
_GUARD = re.compile(f"""(?:^|(?<=;))'(?=[ "]*[{_SIGNS}])""")


def csv_text(frame: "pd.DataFrame", *, float_format: str | None = None) -> str:
    """The frame without its index. Numbers stay numbers, and text is made `inert`."""
    safe = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind not in "biufM":
            cells = column.to_numpy(object, copy=True)  # `map` would turn counts into floats
            present = column.notna().to_numpy()
            cells[present] = [_cell(value) for value in cells[present]]
            safe.isetitem(position, cells)
    header = [inert(str(name)) for name in frame.columns]
    return safe.to_csv(
        index=False, header=header or False, float_format=float_format, lineterminator="\n"
    )


def write_csv(frame: "pd.DataFrame", path: Path, *, float_format: str | None = None) -> None:
    write_text(path, csv_text(frame, float_format=float_format))


def inert(text: str) -> str:
    """`text` on one line, with an apostrophe wherever a formula could start."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return _BEFORE_FORMULA.sub("'", text)


def unguarded(text: str) -> str:
    """`text` without the apostrophes that `inert` puts in, so that our own CSV reads back."""
    return _GUARD.sub("", text) if "'" in text else text


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float) else inert(str(value))
