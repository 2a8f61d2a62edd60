"""The routes with which attempts are watched and played."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from levelcast.core.documents import Model
from levelcast.studio.advisor import Advisor, Turns, Work, pausing
from levelcast.studio.levels import MOST_MOVES
from levelcast.studio.plays import Plays, replayed_stages, watch
from levelcast.studio.routes import Json, LevelBody, SeededBody, Whole, Word

Codes = Annotated[tuple[Whole, ...], Field(max_length=MOST_MOVES)]


class WatchBody(SeededBody):
    agent: Word | None = None
    attempt: Whole = 0


class StagesBody(SeededBody):
    attempt: Whole = 0
    codes: Annotated[Codes, Field(min_length=1)]  # the moves up to the one that is wanted


class PlayBody(LevelBody):
    seed: Whole | None = None
    codes: Codes = ()  # the moves so far of an attempt that the server has forgotten


class MoveBody(Model):
    code: Whole
    after: Whole | None = None  # this many moves, so that sending it again plays nothing


def play_routes(plays: Plays, advisor: Advisor, turns: Turns) -> APIRouter:
    router = APIRouter()

    @router.post("/watch")
    def watch_agent(body: WatchBody) -> Json:
        draft, name = body.draft().playable(), body.agent or advisor.usual_agent
        agent, imitator = advisor.agent(draft.game, name), advisor.imitator(draft.game, name)
        with turns.take(Work.WATCH, body.client) as pause:
            agent = pausing(agent, pause)
            frames = watch(draft, agent, imitator, seed=body.seed, attempt=body.attempt)
        return {"agent": name, "frames": frames}

    @router.post("/watch/stages")
    def watch_move(body: StagesBody) -> Json:
        draft = body.draft().playable()
        return {"stages": replayed_stages(draft, body.codes, seed=body.seed, attempt=body.attempt)}

    @router.post("/plays")
    def start_play(body: PlayBody) -> Json:
        draft = body.draft().playable()
        imitator = advisor.imitator(draft.game, advisor.usual_agent)
        return plays.start(draft, imitator, body.seed, body.codes)

    @router.post("/plays/{key}/moves")
    def make_move(key: str, body: MoveBody) -> Json:
        return plays.move(key, body.code, body.after)

    @router.post("/plays/{key}/recording")
    def record_again(key: str) -> Json:
        return plays.record(key)

    return router
