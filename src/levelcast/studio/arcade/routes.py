"""The arcade's part of the API (docs/studio-api.md)."""

import threading
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from levelcast.adapt.skill.model import SkillModel
from levelcast.adapt_study.params import ARCADE_RECORDS
from levelcast.adapt_study.record_file import Rating
from levelcast.adapt_study.shooter.sources import Source
from levelcast.core.documents import Model
from levelcast.studio.arcade import shooter, tetris
from levelcast.studio.arcade.blind_study import Participation, StudyRecords
from levelcast.studio.arcade.play import Json
from levelcast.studio.arcade.plays import ArcadePlays
from levelcast.studio.bodies import Whole
from levelcast.studio.shelf import inside

MOST_TICKS = 600  # in one request

Participant = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class TetrisBody(Model):
    participant: Participant
    mode: tetris.Mode


class ShooterBody(Model):
    participant: Participant
    mode: Source


class TicksBody(Model):
    tick: Whole  # how many came before these
    keys: Annotated[list[Whole], Field(max_length=MOST_TICKS)]


class RatingBody(Model):
    rating: Rating


def arcade_routes(study: Path, model: SkillModel | None) -> APIRouter:
    """Without a model, Tetris is helped by the one that ships."""
    router = APIRouter(prefix="/arcade")
    plays, records, lock = ArcadePlays(), StudyRecords(), threading.Lock()

    def folder(game: str) -> Path:
        return inside(study / ARCADE_RECORDS / game, study)

    def participation(participant: str) -> Participation:
        return Participation(participant, folder("tetris"), records, plays)

    @router.get("/games/{name}")
    def prepare_game(name: Literal["tetris", "shooter"]) -> Json:
        rules = tetris.prepare(model) if name == "tetris" else shooter.prepare()
        return rules | {"most_ticks": MOST_TICKS, "folder": f"{ARCADE_RECORDS}/{name}"}

    @router.post("/games/tetris/plays")
    def start_tetris(body: TetrisBody) -> Json:
        play = tetris.TetrisPlay(body.participant, folder("tetris"), body.mode, model)
        with lock:
            return plays.add(play).view()

    @router.post("/games/shooter/plays")
    def start_shooter(body: ShooterBody) -> Json:
        play = shooter.ShooterPlay(body.participant, folder("shooter"), body.mode)
        with lock:
            return plays.add(play).view()

    @router.post("/plays/{key}/ticks")
    def play_ticks(key: str, body: TicksBody) -> Json:
        with lock:
            (play := plays.get(key)).advance(body.tick, body.keys)
            return play.view()

    @router.post("/plays/{key}/end")
    def end_game(key: str) -> Json:
        with lock:
            (play := plays.get(key)).end()
            return play.view()

    @router.post("/plays/{key}/save", status_code=204)
    def save_game(key: str) -> None:
        with lock:
            plays.get(key).save()

    @router.put("/plays/{key}/rating", status_code=204)
    def rate_game(key: str, body: RatingBody) -> None:
        with lock:
            plays.get(key).rate(body.rating)

    @router.get("/studies/{participant}")
    def describe_study(participant: Participant) -> Json:
        with lock:
            return participation(participant).describe()

    @router.post("/studies/{participant}/plays")
    def play_study_game(participant: Participant) -> Json:
        with lock:
            return participation(participant).play(model).view()

    @router.put("/studies/{participant}/ratings/{number}", status_code=204)
    def rate_study_game(participant: Participant, number: int, body: RatingBody) -> None:
        with lock:
            participation(participant).rate(number, body.rating)

    return router
