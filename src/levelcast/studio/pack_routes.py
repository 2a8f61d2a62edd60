"""The routes for the folder: its list, its files, its order and its band."""

from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_LEVEL_BYTES, read_text
from levelcast.design.pack_file import Band, arranged
from levelcast.design.packs import flags
from levelcast.studio.advisor import Advisor, ForecastAnswer, Turns, Work
from levelcast.studio.routes import Json, Source, Word
from levelcast.studio.store import LevelStore, Opened, is_yaml, modified

MOST_READ = 30  # files in one listing, so that a large folder opens at once

_LISTED = {"rate", "low", "high", "difficulty", "calibrated", "losses"}


class SaveBody(Source):
    stamp: Word | None = None
    unseen: bool = False  # the stamp came with a conflict, so the file's version is kept too
    beside: bool = False  # save under a free name, and leave the file alone


class NameBody(Model):
    name: str


class PackBody(Model):
    order: tuple[str, ...] = ()
    bands: dict[str, Band | None] = Field(default_factory=dict)


class Listing:
    """What has been learnt of each file, until it changes."""

    def __init__(self, store: LevelStore) -> None:
        self._store = store
        self._known: dict[Path, tuple[str, Json]] = {}

    def facts(self, path: Path, *, may_read: bool = True) -> Json | None:
        now = modified(path)
        when, facts = self._known.get(path, (None, {}))
        if when == now:
            return facts
        if not may_read:
            return None
        try:
            facts = {"moves": self._store.read(path).draft.level.move_limit}
        except LevelcastError as error:
            facts = {"error": str(error).replace(str(path), path.name)}
        self._known[path] = now, facts
        return facts

    def as_json(self) -> Json:
        files, error, reads = self._store.files(), None, 0
        try:
            slots = self._store.slots(files)
        except LevelcastError as fault:
            slots, error = arranged(self._store.folder, files, []), str(fault)
        rows: list[Json] = []
        for slot in slots:
            path = files[slot.level]
            if (facts := self.facts(path, may_read=False)) is None and reads < MOST_READ:
                facts, reads = self.facts(path), reads + 1
            row: Json = {"name": slot.level, "file": path.name, "modified": modified(path)}
            row |= dict.fromkeys(("moves", "error", "forecast"))
            rows.append(row | {"band": slot.band} | (facts or {}))
            rows[-1].pop("answer", None)
        rated = [row for row in rows if row["forecast"] and row["forecast"]["rate"] is not None]
        for row, found in zip(rated, flags([row["forecast"] for row in rated]), strict=True):
            row |= found
        return {"levels": rows, "error": error}


def pack_routes(store: LevelStore, advisor: Advisor, turns: Turns) -> APIRouter:
    router, listing = APIRouter(), Listing(store)

    @router.get("/levels")
    def list_levels() -> Response:
        return JSONResponse(listing.as_json())  # FastAPI's own encoder is slow on a long list

    @router.get("/levels/{name}/forecast")
    def forecast_file(name: str) -> ForecastAnswer:
        path = store.path(name)
        facts = listing.facts(path) or {}
        if "answer" not in facts:
            with turns.take(Work.LISTING) as pause:
                answer = advisor.forecast(store.read(path).draft, pause)
            facts |= {"answer": answer, "forecast": answer.model_dump(include=_LISTED)}
        return ForecastAnswer.model_validate(facts["answer"])

    @router.get("/levels/{name}/text")
    def open_text(name: str) -> Json:
        """For a file that does not load. `text` is null if it cannot be mended here."""
        stamp, text = store.stamp(path := store.path(name)), None
        with suppress(LevelcastError):
            text = read_text(path, MOST_LEVEL_BYTES) if is_yaml(path) else None
        error = (listing.facts(path) or {}).get("error")
        return {"name": name, "file": path.name, "stamp": stamp, "text": text, "error": error}

    @router.get("/levels/{name}")
    def open_level(name: str) -> Json:
        return _described(store.read(store.path(name)))

    @router.put("/levels/{name:path}")  # so that a name with a slash is told what is wrong
    def save_level(name: str, body: SaveBody) -> Json:
        draft = body.named(name)
        if body.beside:
            return _described(store.save_beside(draft)) | {"warnings": []}
        saved, warnings = store.save(draft, body.stamp, text=body.text, unseen=body.unseen)
        return _described(saved) | {"warnings": warnings}

    @router.post("/names")
    def check_new_name(body: NameBody) -> Json:
        return {"name": store.require_new(body.name)}

    @router.post("/levels/{name}/duplicate")
    def duplicate_level(name: str) -> Json:
        return {"name": store.duplicate(name)}

    @router.post("/levels/{name}/rename")
    def rename_level(name: str, body: NameBody) -> Json:
        store.rename(name, body.name)
        return {"name": body.name}

    @router.delete("/levels/{name}")
    def delete_level(name: str) -> Json:
        return dict(zip(("key", "kept"), store.delete(name), strict=True))

    @router.post("/deleted/{key}")
    def restore_level(key: str) -> Json:
        return {"name": store.restore(key)}

    @router.put("/pack")
    def arrange_pack(body: PackBody) -> Json:
        store.arrange(body.order, body.bands)
        return {}

    return router


def _described(opened: Opened) -> Json:
    return {
        "name": opened.path.stem,
        "file": opened.path.name,
        "stamp": opened.stamp,
        "version": opened.draft.level.version,
        "document": opened.draft.document,
    }
