"""The folder of levels that the studio opens and changes. No change destroys a file's content."""

import hashlib
import itertools
import re
import shutil
import threading
import time
import unicodedata
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_DOCUMENT_BYTES, read_bytes, read_text, write_text
from levelcast.design.comments import comments_of
from levelcast.design.pack_file import PACK_FILE, Band, Slot, arranged, read_slots, write_slots
from levelcast.games.interface import Game
from levelcast.games.registry import folder_game, game_of
from levelcast.studio.guards import ConflictError, NotFoundError
from levelcast.studio.levels import Draft, inside

DELETED = ".deleted-levels"  # in the study. It also holds each version that was overwritten unseen

_YAML = (".yaml", ".yml")
_NAME = re.compile(r"[^./\\:\x00-\x1f\ud800-\udfff][^/\\:\x00-\x1f\ud800-\udfff]*")
_NO_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_MOST_NAME_BYTES = 200


class Opened(NamedTuple):
    """A level with the hash of its file, by which a later save notices another's change."""

    draft: Draft
    path: Path
    stamp: str


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in _YAML


def modified(path: Path) -> str:
    """Changes when the file does, and takes no reading."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_mtime_ns:x}-{status.st_ctime_ns:x}-{status.st_size:x}"


class LevelStore:
    def __init__(self, study: Path, folder: Path, expected: Game | None = None) -> None:
        """`expected` is the forecaster's game."""
        self._study, self.folder, self._expected = study, folder, expected
        self.game = folder_game(expected)
        self._changing = threading.Lock()
        self._slots: tuple[str, list[Slot]] = ("", [])
        self._deleted: dict[str, tuple[Path, int, Slot]] = {}

    def files(self) -> dict[str, Path]:
        """By name. Of two files with one name, the YAML is the level."""
        inside(self.folder, self._study)
        paths = (it for it in self.folder.glob("[!.]*") if not _NO_TEXT.search(it.name))
        suffixes = self.game.level_suffixes
        return {it.stem: it for it in sorted(paths, key=is_yaml) if it.suffix.lower() in suffixes}

    def slots(self, names: Iterable[str] | None = None) -> list[Slot]:
        """The pack, in its order of play."""
        if (now := modified(self.folder / PACK_FILE)) != self._slots[0]:
            self._slots = now, read_slots(self.folder)
        return arranged(self.folder, self.files() if names is None else names, self._slots[1])

    def path(self, name: str) -> Path:
        if (path := self.files().get(name)) is None:
            raise NotFoundError(f"there is no level {name!r:.60}", remedy="Choose one in the list")
        return path

    def read(self, path: Path) -> Opened:
        stamp = self.stamp(path)  # first, so that a change made while reading is a conflict
        game = game_of(path, self._expected)
        return Opened(Draft(game, game.load_level(path)), path, stamp)

    def stamp(self, path: Path) -> str:
        real = inside(path, self.folder)
        if not real.is_file():
            raise LevelcastError("is not a file", file=path.name, remedy="Rename or remove it")
        return hashlib.sha256(read_bytes(real, MOST_DOCUMENT_BYTES)).hexdigest()

    @staticmethod
    def require_name(name: str) -> str:
        """The name, if a file can have it on every system."""
        if not _NAME.fullmatch(name) or len(name.encode()) > _MOST_NAME_BYTES:
            raise LevelcastError(
                f"{name!r:.60} cannot name a level's file",
                remedy="Use a short name that has no /, \\ or : and does not start with a dot",
            )
        return name

    def require_new(self, name: str, *, but: str | None = None) -> str:
        """The name, if no level has it in any letter case. `but` is giving its own up."""
        self.require_name(name)
        for taken in self.files():
            if _caseless(taken) == _caseless(name) and taken != but:
                raise ConflictError(f"the name {taken!r} is taken", remedy="Choose another")
        return name

    def free_names(self, stem: str, count: int = 1) -> list[str]:
        taken = set(map(_caseless, self.files()))
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return list(itertools.islice((it for it in names if _caseless(it) not in taken), count))

    def save(
        self, draft: Draft, stamp: str | None, *, text: str | None = None, unseen: bool = False
    ) -> tuple[Opened, list[str]]:
        """The level as saved, and warnings.

        Args:
            stamp: Of the file that it replaces. None means that the name is new.
            text: The draft as the designer typed it, which is then written as it is.
            unseen: The designer has not seen the file that it replaces, so a copy is kept.
        """
        name, heading, warnings = draft.level.id, "", list[str]()
        with self._changing:
            path = self.files().get(name)
            if stamp != (now := self.stamp(path) if path else None):
                raise _conflict(name, stamp, now)
            if path is None:
                path = self.folder / f"{self.require_new(name)}.yaml"
            elif not is_yaml(path):
                source, path = path, self._beside(name, "edited")
                warnings = [f"saved as {path.name}, and {source.name} is unchanged"]
            else:
                with suppress(LevelcastError):  # a file that is no text has no comments
                    heading, warnings = ("", []) if text else comments_of(read_text(path))
                if unseen:
                    kept = Path(shutil.copy2(path, self._place_for(path)))
                    warnings.append(f"the other version is kept in {self._shown(kept)}")
            write_text(inside(path, self.folder), text or heading + draft.text)
            return self.read(path), warnings

    def save_beside(self, draft: Draft) -> Opened:
        """Under a free name, next to the level that has its own."""
        with self._changing:
            path = self._beside(draft.level.id, "mine")
            write_text(inside(path, self.folder), draft.text)
            return self.read(path)

    def duplicate(self, name: str) -> str:
        with self._changing:
            source = inside(self.path(name), self.folder)
            copy = self._beside(name, "copy", self.path(name).suffix)
            shutil.copyfile(source, inside(copy, self.folder))
            return copy.stem

    def rename(self, name: str, new: str) -> None:
        with self._changing:
            path, slots = self.path(name), self.slots()
            path.rename(path.with_name(self.require_new(new, but=name) + path.suffix))
            self._keep([slot.holding(new) if slot.level == name else slot for slot in slots])

    def delete(self, name: str) -> tuple[str, str]:
        """The key that `restore` takes, and where the file now lies."""
        with self._changing:
            path, slots, key = self.path(name), self.slots(), uuid.uuid4().hex
            place = [slot.level for slot in slots].index(name)
            kept = Path(shutil.move(path, self._place_for(path)))
            self._deleted[key] = kept, place, slots.pop(place)
            self._keep(slots)
            return key, self._shown(kept)

    def restore(self, key: str) -> str:
        with self._changing:
            if key not in self._deleted:
                remedy = f"Look for its file in {DELETED}"
                raise NotFoundError("the studio no longer knows that level", remedy=remedy)
            kept, place, slot = self._deleted[key]
            slots = self.slots()
            shutil.move(kept, self.folder / (self.require_new(kept.stem) + kept.suffix))
            del self._deleted[key]
            kept.parent.rmdir()
            self._keep([*slots[:place], slot, *slots[place:]])
            return kept.stem

    def arrange(self, order: Sequence[str], bands: Mapping[str, Band | None]) -> None:
        """Levels move along the curve, and the band stays. Those that `order` lacks come last."""
        with self._changing:
            slots = self.slots()
            rank = {name: place for place, name in enumerate(order)}
            names = sorted((it.level for it in slots), key=lambda it: rank.get(it, len(order)))
            slots = [slot.holding(name) for slot, name in zip(slots, names, strict=True)]
            self._keep(
                [_banded(it.level, bands[it.level]) if it.level in bands else it for it in slots]
            )

    def _beside(self, name: str, ending: str, suffix: str = ".yaml") -> Path:
        """A free path for a relative of the level, which gets the next place in the pack."""
        stem = name.replace(":", "").replace("\\", "").encode()[:160].decode(errors="ignore")
        (new,), slots = self.free_names(f"{stem}-{ending}"), list[Slot]()
        with suppress(LevelcastError):  # a broken pack file must not stop a save
            for slot in self.slots():
                slots += [slot, slot.holding(new)] if slot.level == name else [slot]
            self._keep(slots)
        return self.folder / f"{new}{suffix}"

    def _keep(self, slots: list[Slot]) -> None:
        """A folder in natural order and without a band needs no file."""
        file = inside(self.folder / PACK_FILE, self.folder)
        if file.exists() or slots != arranged(self.folder, (it.level for it in slots), []):
            write_slots(self.folder, slots)
            self._slots = modified(file), slots

    def _place_for(self, path: Path) -> Path:
        when = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"
        (folder := inside(self._study / DELETED / when, self._study)).mkdir(parents=True)
        return folder / path.name

    def _shown(self, kept: Path) -> str:
        return kept.relative_to(self._study.resolve()).as_posix()


def _banded(name: str, band: Band | None) -> Slot:
    return validate(Slot, {"level": name, **dict(zip(("low", "high"), band or (), strict=False))})


def _caseless(name: str) -> str:
    """As Windows and macOS compare the names of files."""
    return unicodedata.normalize("NFC", name).casefold()


def _conflict(name: str, expected: str | None, found: str | None) -> ConflictError:
    """Each stamp is None where there is no file."""
    if expected is None:
        conflict = ConflictError(f"the name {name!r} is taken", remedy="Choose another")
    else:
        fate = "removed" if found is None else "changed"
        conflict = ConflictError(f"{name!r} was {fate} on disk after it was opened")
    conflict.stamp = found
    return conflict
