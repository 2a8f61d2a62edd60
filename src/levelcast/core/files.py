"""Reading users' text, and writing outputs that appear whole or not at all."""

import codecs
import json
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from levelcast.core.errors import LevelcastError


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a free path beside `target`; the file or folder made there replaces it on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial-{uuid.uuid4().hex}")
    scratch.mkdir()
    try:
        draft = scratch / target.name
        yield draft
        if target.is_dir() and draft.is_dir():
            target.rename(scratch / f"{target.name}.old")  # a full folder cannot be renamed over
        draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_json(target: Path, value: Any) -> None:
    write_text(target, json.dumps(value, indent=2, allow_nan=False) + "\n")


def read_text(path: Path) -> str:
    """Decode a text file as editors save it: UTF-8, UTF-16 with its mark, or Windows-1252."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise LevelcastError(
            f"cannot be read ({error.strerror})", file=path, remedy="Check the path"
        ) from error
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which `level2` comes before `level10`."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
