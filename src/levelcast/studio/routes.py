"""Version 1 of the studio's API (docs/design.md)."""

from typing import Annotated, Any, Self

from fastapi import APIRouter
from pydantic import Field, model_validator

from levelcast.core.documents import Model
from levelcast.design.orders import element_choices
from levelcast.design.tuning import Locks
from levelcast.games.capabilities import Generative, MoveLimit
from levelcast.studio.advisor import Advisor, FirstAnswer, ForecastAnswer, Turns, Work
from levelcast.studio.levels import (
    MOST_MOVES,
    Draft,
    read_draft,
    why_not_editable,
)
from levelcast.studio.store import LevelStore

MOST_ATTEMPTS = 10_000
MOST_GENERATED = 50

Json = dict[str, Any]
Word = Annotated[str, Field(min_length=1, max_length=200)]
Whole = Annotated[int, Field(ge=0, lt=2**31)]
Limit = Annotated[int, Field(ge=1, le=MOST_MOVES)]


class Source(Model):
    document: dict[str, Any] | None = None
    text: str | None = None

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if (self.document is None) == (self.text is None):
            raise ValueError("give the level once, as `document` or as `text`")
        return self

    def named(self, name: str) -> Draft:
        return read_draft(name, self.document or self.text or "")


class LevelBody(Source):
    name: Word = "draft"  # an edit of a study's level of this name stands in its place
    client: Word | None = None

    def draft(self) -> Draft:
        return self.named(self.name)


class SeededBody(LevelBody):
    seed: Whole = 0


class ForecastBody(SeededBody):
    attempts: Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)] | None = None


class LocksBody(Model):
    cells: tuple[Word, ...] = ()
    goals: tuple[Word, ...] = ()
    moves: tuple[Limit, Limit] | None = None


class TuneBody(SeededBody):
    target: Annotated[float, Field(gt=0, lt=1)]
    locks: LocksBody = LocksBody()
    edits: bool = True


def design_routes(store: LevelStore, advisor: Advisor, turns: Turns) -> APIRouter:
    router = APIRouter()

    @router.get("/studio")
    def describe_studio() -> Json:
        forecaster = advisor.forecaster
        game = forecaster.game if forecaster else store.game
        has_rates = forecaster is not None and not forecaster.only_ranks
        can_fit = has_rates and isinstance(game, MoveLimit) and not why_not_editable(game)
        return {
            "folder": str(store.folder),
            "game": game.name,
            "unsupported": why_not_editable(store.game),
            "forecaster": str(forecaster.folder) if forecaster and forecaster.folder else None,
            "missing": None if forecaster else str(advisor.missing()),
            "uncalibrated": bool(forecaster and not forecaster.manifest.calibration),
            "reference_player": forecaster and forecaster.manifest.reference_player,
            "agents": advisor.agent_names,
            "agent": advisor.usual_agent,
            "agent_labels": advisor.agent_labels,
            "cohorts": list(forecaster.manifest.cohorts) if forecaster else [],
            "most_moves": MOST_MOVES,
            "can_fit": can_fit,
            "elements": element_choices(game) if can_fit and isinstance(game, Generative) else None,
            "most_generated": MOST_GENERATED,
        }

    @router.post("/check")
    def check(body: LevelBody) -> Json:
        draft = body.draft()
        return vars(draft.findings()) | {"version": draft.level.version, "text": draft.text}

    @router.post("/forecast")
    def forecast(body: ForecastBody) -> ForecastAnswer:
        with turns.take(Work.FORECAST, body.client) as pause:
            return advisor.forecast(body.draft(), pause, seed=body.seed, attempts=body.attempts)

    @router.post("/first-answer")
    def first_answer(body: SeededBody) -> FirstAnswer:
        with turns.take(Work.FORECAST, body.client) as pause:
            return advisor.first_answer(body.draft(), pause, seed=body.seed)

    @router.post("/details")
    def details(body: SeededBody) -> Json:
        with turns.take(Work.DETAILS, body.client) as pause:
            return advisor.details(body.draft(), pause, seed=body.seed)

    @router.post("/tune")
    def tune(body: TuneBody) -> Json:
        with turns.take(Work.TUNE, body.client) as pause:
            options = {"locks": Locks(**dict(body.locks)), "seed": body.seed, "edits": body.edits}
            return advisor.tune(body.draft(), pause, body.target, most_moves=MOST_MOVES, **options)

    return router
