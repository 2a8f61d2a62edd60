"""The ledger on disk: a folder for each run, which is written once and never changed.

Since no two runs share a file, Git merges the ledgers of two clones without conflict.
"""

import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NamedTuple

from filelock import FileLock
from pydantic import AwareDatetime, Field, JsonValue

from levelcast.core.documents import Model, Share, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_json, write_text
from levelcast.core.formats import require_format
from levelcast.forecast.manifest import PlayerKind

LEDGER_FORMAT = 1
ENTRY, FORECASTER = "entry.json", "forecaster"
_NAME = re.compile(r"([0-9]+)-[0-9a-f]+")
_RESTORE = "Restore the entry's folder from Git, or move it out of the ledger"
_FOR_GIT = {
    ".gitignore": ".lock\n.partial-*/\n",
    ".gitattributes": "* -text\n",  # converted line ends would fail a forecaster's checksums
}

Rate = Annotated[float, Field(ge=0, le=1)]


class LevelVersion(NamedTuple):
    """A level as it was at one time. A retuned level is another version of the same level."""

    level: str
    version: str


class RecordedForecast(Model):
    """A forecast, as it was given."""

    level: str
    version: str
    rate: Rate
    low: Rate
    high: Rate


class Record(Model):
    """What a run knew, and what it forecast."""

    forecaster: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]  # the SHA-256 of its manifest
    game: str
    players: PlayerKind
    pass_rate: dict[str, JsonValue]  # its definition
    coverage: Share
    learnt: tuple[str, ...]  # the levels that a network or the calibration learnt from
    played: dict[str, tuple[str, ...]]  # by level, the versions that had any counted attempt
    forecasts: tuple[RecordedForecast, ...]

    def same_players(self, other: "Record") -> bool:
        return (self.game, self.players) == (other.game, other.players)

    def same_definition(self, other: "Record") -> bool:
        """A window of dates moves every week, and leaves a pass rate the same thing."""
        window = dict.fromkeys(("first_day", "last_day"))
        return self.pass_rate | window == other.pass_rate | window


class _Stored(Model):
    format: int = LEDGER_FORMAT
    made: AwareDatetime
    record: Record


@dataclass(frozen=True)
class Entry:
    folder: Path
    number: int
    made: datetime
    record: Record

    @property
    def forecaster(self) -> Path:
        return self.folder / FORECASTER

    @property
    def recorded(self) -> dict[LevelVersion, RecordedForecast]:
        return {LevelVersion(each.level, each.version): each for each in self.record.forecasts}


def read_entries(ledger: Path) -> list[Entry]:
    """The oldest first. A ledger that does not exist is empty."""
    named = ((folder, _NAME.fullmatch(folder.name)) for folder in ledger.glob("*"))
    entries = [_read(folder, int(name[1])) for folder, name in named if name]
    # Two clones may each have appended under the same numbers, so dates come first.
    return sorted(entries, key=lambda entry: (entry.made, entry.number, entry.folder.name))


def append(ledger: Path, record: Record, forecaster: Path) -> Entry:
    """Adds `record` with a copy of its forecaster, unless the latest entry says the same."""
    try:
        ledger.mkdir(parents=True, exist_ok=True)
        with FileLock(ledger / ".lock"):
            entries = read_entries(ledger)
            if entries and entries[-1].record == record:
                return entries[-1]
            _prepare(ledger)
            return _write_after(entries, ledger, record, forecaster)
    except OSError as error:
        raise LevelcastError(
            f"cannot be added to ({error.strerror or error})",
            file=ledger,
            remedy="Make it a folder that can be written to, and run again",
        ) from None


def _prepare(ledger: Path) -> None:
    for draft in ledger.glob(".partial-*"):  # of a run that was killed
        shutil.rmtree(draft, ignore_errors=True)
    for name, text in _FOR_GIT.items():
        if not (ledger / name).exists():
            write_text(ledger / name, text)


def _write_after(entries: list[Entry], ledger: Path, record: Record, forecaster: Path) -> Entry:
    number = 1 + max((entry.number for entry in entries), default=0)
    # A clock that runs behind must not put this entry before another.
    made = max([datetime.now(UTC).replace(microsecond=0), *(entry.made for entry in entries)])
    folder = ledger / f"{number:04}-{record.forecaster[:12]}"
    with atomic(folder) as draft:
        _copy(forecaster, draft / FORECASTER)
        write_json(draft / ENTRY, _Stored(made=made, record=record).model_dump(mode="json"))
    return Entry(folder, number, made, record)


def _copy(source: Path, target: Path) -> None:
    """Content alone: DVC's outs may be links, or read-only."""
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(source, target, ignore=hidden, copy_function=shutil.copyfile)


def _read(folder: Path, number: int) -> Entry:
    file = folder / ENTRY
    try:
        document = read_json(file)
    except LevelcastError as error:
        raise LevelcastError(error.problem, file=file, remedy=_RESTORE) from None
    require_format(document.get("format"), LEDGER_FORMAT, file, remedy=_RESTORE)
    try:
        stored = validate(_Stored, document)
    except LevelcastError as error:
        raise LevelcastError(error.problem, file=file, place=error.place, remedy=_RESTORE) from None
    return Entry(folder, number, stored.made, stored.record)
