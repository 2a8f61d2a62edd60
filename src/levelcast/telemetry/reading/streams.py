"""A file's bytes, gzipped or not, and its text in blocks of whole lines."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from levelcast.core.errors import LevelcastError
from levelcast.telemetry.reading import limits

BLOCK = limits.LONGEST_LINE  # no longer, so that a line over the limit meets a block's end

_MARKS = {  # UTF-32's little-endian mark begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


class _Unpacking(io.RawIOBase):
    """A gzip stream that stops as soon as it has expanded too far."""

    def __init__(self, packed: BinaryIO) -> None:
        self._packed, self._unpacked = packed, gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        limits.check_expansion(self._packed.tell(), self._unpacked.tell())
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Only a file that is not gzipped is seekable."""
    with path.open("rb") as file:
        is_packed = file.peek(2).startswith(b"\x1f\x8b")
        yield io.BufferedReader(_Unpacking(file), limits.MEGABYTE) if is_packed else file


class Text:
    """Lines that all end in a line feed, whatever the file's encoding and line ends."""

    def __init__(self, stream: io.BufferedReader, encoding: str | None) -> None:
        encoding = _encoding(stream.peek(64)[:64], encoding)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
        self._reader = io.TextIOWrapper(stream, encoding, errors)

    def close(self) -> None:
        self._reader.close()

    def block(self) -> str:
        """Some megabytes of whole lines, or nothing at the end of the file."""
        return self._completed(self._reader.read(BLOCK))

    def line(self) -> str:
        return self._completed("")

    def _completed(self, text: str) -> str:
        start = text.rfind("\n") + 1
        text += self._reader.readline(limits.LONGEST_LINE + 1)
        if text and not text.endswith("\n"):
            text += "\n"
        if len(text) - start > limits.LONGEST_LINE + 1:
            raise LevelcastError(
                f"has a line of more than {limits.LONGEST_LINE:,} characters",
                remedy="Put each row on a line of its own",
            )
        return text if text.isascii() else _mended(text)


def _encoding(start: bytes, given: str | None) -> str:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if start[1:4:2] == b"\0\0" and start[0]:
        return "utf-16-le"
    if start[0:4:2] == b"\0\0" and start[1]:
        return "utf-16-be"
    return given or "utf-8"


def _mended(text: str) -> str:
    """Lines that were not UTF-8 as Windows-1252, and no marks left by joining files."""
    try:
        text.encode()
    except UnicodeEncodeError:
        text = "\n".join(line if line.isascii() else _decoded(line) for line in text.split("\n"))
    return text.replace("\N{ZERO WIDTH NO-BREAK SPACE}", "")


def _decoded(line: str) -> str:
    data = line.encode(errors="surrogateescape")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252")
