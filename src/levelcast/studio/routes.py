"""Version 1 of the studio's API (docs/design.md)."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter

from levelcast.core.errors import LevelcastError
from levelcast.studio import advisor as bodies
from levelcast.studio.advisor import Advisor, Turns, Work, pausing
from levelcast.studio.levels import MOST_MOVES, LevelStore, Opened, read_draft, why_not_editable
from levelcast.studio.plays import Plays, watch

Json = dict[str, Any]


def level_routes(shelf: LevelStore, advisor: Advisor, turns: Turns) -> APIRouter:
    router = APIRouter()
    forecasts: dict[str, bodies.ForecastAnswer] = {}  # the latest of each file

    def cached(opened: Opened) -> bodies.ForecastAnswer | None:
        known = forecasts.get(opened.draft.level.id)
        return known if known and known.version == opened.draft.level.version else None

    def summary(path: Path) -> Json:
        row: Json = dict.fromkeys(("game", "moves", "version", "error", "forecast"))
        row |= {"name": path.stem, "file": path.name}
        try:
            opened = shelf.read(path)
        except LevelcastError as error:
            return row | {"error": str(error)}
        game, level = opened.draft
        row |= {"game": game.name, "moves": level.move_limit, "version": level.version}
        return row | {"forecast": cached(opened)}

    @router.get("/studio")
    def describe_studio() -> Json:
        forecaster = advisor.forecaster
        return {
            "folder": str(shelf.folder),
            "game": forecaster.game.name if forecaster else shelf.game.name,
            "unsupported": why_not_editable(shelf.game),
            "forecaster": str(forecaster.folder) if forecaster else None,
            "missing": None if forecaster else str(advisor.missing()),
            "uncalibrated": bool(forecaster and forecaster.only_ranks),
            "agents": advisor.agent_names,
            "agent": advisor.usual_agent,
            "cohorts": list(forecaster.manifest.cohorts) if forecaster else [],
            "most_moves": MOST_MOVES,
        }

    @router.get("/levels")
    def list_levels() -> Json:
        return {"levels": [summary(path) for path in shelf.files().values()]}

    @router.get("/levels/{name}/forecast")
    def forecast_file(name: str) -> bodies.ForecastAnswer:
        opened = shelf.open(name)
        if (answer := cached(opened)) is None:
            with turns.take(Work.LISTING) as pause:
                answer = forecasts[name] = advisor.forecast(opened.draft, pause)
        return answer

    @router.get("/levels/{name}")
    def open_level(name: str) -> Json:
        return _described(shelf.open(name))

    @router.put("/levels/{name:path}")  # so that a name with a slash is told what is wrong
    def save_level(name: str, body: bodies.SaveBody) -> Json:
        saved, warnings = shelf.save(read_draft(name, body.document), body.stamp)
        return _described(saved) | {"warnings": warnings}

    return router


def draft_routes(advisor: Advisor, turns: Turns) -> APIRouter:
    router = APIRouter()

    @router.post("/check")
    def check(body: bodies.LevelBody) -> Json:
        draft = body.draft()
        return vars(draft.findings()) | {"version": draft.level.version, "text": draft.text}

    @router.post("/forecast")
    def forecast(body: bodies.ForecastBody) -> bodies.ForecastAnswer:
        with turns.take(Work.FORECAST, body.client) as pause:
            return advisor.forecast(body.draft(), pause, seed=body.seed, attempts=body.attempts)

    @router.post("/details")
    def details(body: bodies.SeededBody) -> Json:
        with turns.take(Work.DETAILS, body.client) as pause:
            return advisor.details(body.draft(), pause, seed=body.seed)

    @router.post("/tune")
    def tune(body: bodies.TuneBody) -> Json:
        with turns.take(Work.TUNE, body.client) as pause:
            return advisor.tune(body.draft(), pause, body)

    return router


def play_routes(plays: Plays, advisor: Advisor, turns: Turns) -> APIRouter:
    router = APIRouter()

    @router.post("/watch")
    def watch_agent(body: bodies.WatchBody) -> Json:
        draft, name = body.draft().playable(), body.agent or advisor.usual_agent
        agent, policy = advisor.agent(draft.game, name), advisor.policy(draft.game, name)
        with turns.take(Work.WATCH, body.client) as pause:
            agent = pausing(agent, pause)
            frames = watch(draft, agent, policy, seed=body.seed, attempt=body.attempt)
        return {"agent": name, "frames": frames}

    @router.post("/plays")
    def start_play(body: bodies.PlayBody) -> Json:
        draft = body.draft().playable()
        return plays.start(draft, advisor.policy(draft.game, advisor.usual_agent), body.seed)

    @router.post("/plays/{key}/moves")
    def make_move(key: str, body: bodies.MoveBody) -> Json:
        return plays.move(key, body.code)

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
