"""The record of which versions of its levels a study saw played, and copies of their files.

The copies of the levels lie among the results, which DVC shares, since a studio's levels may not
belong in Git. The record lies beside them and in the ledger, where it outlives the results.
Neither is a job's input or output: no run, not even a forced or a failed one, deletes them.
"""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, natural_order, write_json
from levelcast.core.formats import require_format
from levelcast.games.interface import Game
from levelcast.games.registry import load_levels, study_files
from levelcast.pipeline.inputs import read_catalogue
from levelcast.pipeline.job import Job, digest_path, digest_value, read_receipt
from levelcast.telemetry.database import database, parquet
from levelcast.telemetry.tables import read_schema
from levelcast.telemetry.versions import Catalogue, History, PastVersion, updated_histories

_FORMAT = 1
_RESTORE = "Restore it from Git or DVC, or delete it"


class _Record(Model):
    format: int = _FORMAT
    number: int  # of two records, the one with the higher is the later
    game: str
    levels: dict[str, History]


class PlayedLevels:
    """`histories` are the played levels', and `files` the copies of their versions, by id."""

    def __init__(self, study: str, game: Game) -> None:
        self._game, self._data = game, Path("results", study, "data")
        self._copies, self._ledger = self._data / "played", Path("ledger", study, "played")
        self._own = self._copies / "RECORD"  # with no suffix that a game could claim
        entries = sorted(self._ledger.glob("[0-9]*.json"), key=lambda p: natural_order(p.name))
        records = [_read(path) for path in (self._own, *entries[-1:]) if path.exists()]
        self._latest = max(records, key=lambda record: record.number, default=None)
        self.files = {path.stem: path for path in self._copies.glob("[!.]*@*")}
        self.histories: dict[str, History] = {}
        if self._latest is None:
            self._adopt_results()
        elif self._latest.game == game.name:
            self.histories = self._latest.levels

    def load(
        self, current: Mapping[str, str], left_out: Collection[str] = (), last: str | None = None
    ) -> dict[str, History]:
        """The histories of the levels up to `last`, given today's hashes by level.

        A copy is hashed again, so that a new way of hashing is not taken for an edit.
        """

        def reread(level: str, seen: PastVersion) -> PastVersion:
            if seen.content == current.get(level) and seen is self.histories[level].versions[-1]:
                return seen
            with suppress(KeyError, LevelcastError):
                content = self._game.load_level(self.files[seen.id]).version
                return seen.model_copy(update={"content": content})
            return seen.model_copy(update={"has_file": False})

        return {
            level: history.model_copy(
                update={"versions": tuple(reread(level, seen) for seen in history.versions)}
            )
            for level, history in self.histories.items()
            if level not in left_out and not (last and natural_order(level) > natural_order(last))
        }

    def save(self, histories: dict[str, History], files: Mapping[str, Path]) -> None:
        """The copies go first, so that a run which is killed leaves no record without them."""
        for name, source in files.items():
            copy = self._copies / f"{name}{source.suffix}"
            if not copy.exists() or copy.read_bytes() != source.read_bytes():
                with atomic(copy) as draft:
                    shutil.copyfile(source, draft)
        record = _Record(number=1, game=self._game.name, levels=self.histories | histories)
        if latest := self._latest:
            is_new = _content(record) != _content(latest)
            record = record.model_copy(update={"number": latest.number + is_new})
        document = record.model_dump(mode="json", exclude_defaults=True) | {"format": _FORMAT}
        write_json(self._own, document)
        # A file for each record, so that Git merges two clones' ledgers without conflict.
        entry = self._ledger / f"{record.number:04}-{digest_value(document)[:12]}.json"
        if "DVC_EXP_BASELINE_REV" not in os.environ and not entry.exists():
            write_json(entry, document)

    def save_adopted(self) -> None:
        """Saves what was read from the results, before a job replaces them."""
        if self.histories and self._latest is None:
            self.save(self.histories, self.files)

    def _adopt_results(self) -> None:
        """With no record, the last run's levels and attempts say what was played."""
        folder, tables = self._data / "levels", self._data / "tables"
        receipt = read_receipt(tables)
        if not receipt or receipt.params.get("data.source") != "files":
            return
        if receipt.inputs.get(folder.as_posix()) != digest_path(folder):
            return
        try:
            hashes = {name: it.version for name, it in load_levels(self._game, folder).items()}
        except LevelcastError:  # they are another game's
            return
        catalogue, path = read_catalogue(folder).with_hashes(hashes), tables / "attempts.parquet"
        time = "epoch_us(time)" if "time" in read_schema(path).names else "NULL::BIGINT"
        with database(1) as db:
            # The studio's recordings do not show how far the telemetry reached.
            assigned = db.view(f"""
                SELECT level, level_version, attempts, wins, {time} AS time FROM {parquet(path)}
                WHERE source <> 'designer' OR level_version = ''""")
            family = db.lookup("level", catalogue.families, "VARCHAR")
            attempts = db.view(f"SELECT * REPLACE ({family} AS level) FROM {assigned}")
            self.histories = updated_histories(db, attempts, assigned, catalogue, {})
        self.files = played_files(self.histories, catalogue, study_files(self._game, folder))


def played_levels_of(job: Job, game: Game) -> PlayedLevels | None:
    """Generated and imported players come with the levels that they played."""
    is_supplied = job.param("data.source", str) == "files"
    return PlayedLevels(job.setting("study", str), game) if is_supplied else None


def played_files(
    histories: Mapping[str, History], catalogue: Catalogue, files: Mapping[str, Path]
) -> dict[str, Path]:
    """Those of a study's level `files` that are to be kept, by their ids in the record."""
    return {
        seen.id: files[version.id]
        for level, own in catalogue.levels.items()
        if level in histories
        for seen in histories[level].versions
        for version in own
        if version.id and version.content == seen.content
    }


def _content(record: _Record) -> str:
    return digest_value(record.model_dump(mode="json", exclude={"number"}))


def _read(file: Path) -> _Record:
    try:
        document = read_json(file)
        require_format(document.get("format"), _FORMAT, file, remedy=_RESTORE)
        return validate(_Record, document)
    except LevelcastError as error:
        raise LevelcastError(error.problem, file=file, place=error.place, remedy=_RESTORE) from None
