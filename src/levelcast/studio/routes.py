"""Version 1 of the studio's API (docs/design.md)."""

from pathlib import Path
from typing import Annotated, Any, Self

from fastapi import APIRouter
from pydantic import Field, model_validator

from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError
from levelcast.design.tuning import Locks
from levelcast.studio.advisor import Advisor, ForecastAnswer, Turns, Work
from levelcast.studio.levels import (
    MOST_MOVES,
    Draft,
    LevelStore,
    Opened,
    read_draft,
    why_not_editable,
)

MOST_ATTEMPTS = 10_000

Json = dict[str, Any]
Word = Annotated[str, Field(min_length=1, max_length=200)]
Whole = Annotated[int, Field(ge=0, lt=2**31)]
MoveLimit = Annotated[int, Field(ge=1, le=MOST_MOVES)]


class LevelBody(Model):
    name: Word = "draft"  # an edit of a study's level of this name stands in its place
    document: dict[str, Any] | None = None
    text: str | None = None
    client: Word | None = None

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if (self.document is None) == (self.text is None):
            raise ValueError("give the level once, as `document` or as `text`")
        return self

    def draft(self) -> Draft:
        return read_draft(self.name, self.document or self.text or "")


class SeededBody(LevelBody):
    seed: Whole = 0


class ForecastBody(SeededBody):
    attempts: Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)] | None = None


class LocksBody(Model):
    cells: tuple[Word, ...] = ()
    goals: tuple[Word, ...] = ()
    moves: tuple[MoveLimit, MoveLimit] | None = None


class TuneBody(SeededBody):
    target: Annotated[float, Field(gt=0, lt=1)]
    locks: LocksBody = LocksBody()
    edits: bool = True


class SaveBody(Model):
    document: dict[str, Any]
    stamp: Word | None = None


def design_routes(store: LevelStore, advisor: Advisor, turns: Turns) -> APIRouter:
    router = APIRouter()
    forecasts: dict[str, ForecastAnswer] = {}  # the latest of each file

    def cached(opened: Opened) -> ForecastAnswer | None:
        known = forecasts.get(opened.draft.level.id)
        return known if known and known.version == opened.draft.level.version else None

    def summary(path: Path) -> Json:
        row: Json = dict.fromkeys(("game", "moves", "version", "error", "forecast"))
        row |= {"name": path.stem, "file": path.name}
        try:
            opened = store.read(path)
        except LevelcastError as error:
            return row | {"error": str(error)}
        game, level = opened.draft
        row |= {"game": game.name, "moves": level.move_limit, "version": level.version}
        return row | {"forecast": cached(opened)}

    @router.get("/studio")
    def describe_studio() -> Json:
        forecaster = advisor.forecaster
        return {
            "folder": str(store.folder),
            "game": forecaster.game.name if forecaster else store.game.name,
            "unsupported": why_not_editable(store.game),
            "forecaster": str(forecaster.folder) if forecaster and forecaster.folder else None,
            "missing": None if forecaster else str(advisor.missing()),
            "uncalibrated": bool(forecaster and not forecaster.manifest.calibration),
            "reference_player": forecaster and forecaster.manifest.reference_player,
            "agents": advisor.agent_names,
            "agent": advisor.usual_agent,
            "agent_labels": {name: name for name in advisor.agent_names},
            "cohorts": list(forecaster.manifest.cohorts) if forecaster else [],
            "most_moves": MOST_MOVES,
        }

    @router.get("/levels")
    def list_levels() -> Json:
        return {"levels": [summary(path) for path in store.files().values()]}

    @router.get("/levels/{name}/forecast")
    def forecast_file(name: str) -> ForecastAnswer:
        opened = store.open(name)
        if (answer := cached(opened)) is None:
            with turns.take(Work.LISTING) as pause:
                answer = forecasts[name] = advisor.forecast(opened.draft, pause)
        return answer

    @router.get("/levels/{name}")
    def open_level(name: str) -> Json:
        return _described(store.open(name))

    @router.put("/levels/{name:path}")  # so that a name with a slash is told what is wrong
    def save_level(name: str, body: SaveBody) -> Json:
        saved, warnings = store.save(read_draft(name, body.document), body.stamp)
        return _described(saved) | {"warnings": warnings}

    @router.post("/check")
    def check(body: LevelBody) -> Json:
        draft = body.draft()
        return vars(draft.findings()) | {"version": draft.level.version, "text": draft.text}

    @router.post("/forecast")
    def forecast(body: ForecastBody) -> ForecastAnswer:
        with turns.take(Work.FORECAST, body.client) as pause:
            return advisor.forecast(body.draft(), pause, seed=body.seed, attempts=body.attempts)

    @router.post("/details")
    def details(body: SeededBody) -> Json:
        with turns.take(Work.DETAILS, body.client) as pause:
            return advisor.details(body.draft(), pause, seed=body.seed)

    @router.post("/tune")
    def tune(body: TuneBody) -> Json:
        with turns.take(Work.TUNE, body.client) as pause:
            options = {"locks": Locks(**dict(body.locks)), "seed": body.seed, "edits": body.edits}
            return advisor.tune(body.draft(), pause, body.target, **options)

    return router


def _described(opened: Opened) -> Json:
    return {
        "name": opened.path.stem,
        "file": opened.path.name,
        "stamp": opened.stamp,
        "version": opened.draft.level.version,
        "document": opened.draft.document,
        "converted": opened.converted,
    }
