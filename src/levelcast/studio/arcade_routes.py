"""The arcade's part of the API, with Lora's blind study."""

import contextlib
import threading
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from levelcast.adapt.records import ARCADE_RECORDS, Rating, record_files
from levelcast.adapt.shooter import Source
from levelcast.adapt.skill import SkillModel
from levelcast.adapt.tetris import GAMES, HELPED_GAMES, TetrisRecord
from levelcast.core.documents import Model
from levelcast.core.errors import LevelcastError
from levelcast.studio.arcade import ArcadePlays, Json, Play, ShooterPlay, TetrisMode, TetrisPlay
from levelcast.studio.guards import ConflictError
from levelcast.studio.levels import inside
from levelcast.studio.routes import Whole

MOST_TICKS = 600  # in one request
_WHAT_NEXT = {
    "play": "Play game {number}",
    "resume": "Finish game {number}",
    "rate": "Rate game {number}",
    "debrief": "The study is complete",
}

Participant = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class TetrisBody(Model):
    participant: Participant
    mode: TetrisMode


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
        rules = TetrisPlay.prepare(model) if name == "tetris" else ShooterPlay.prepare()
        return rules | {"most_ticks": MOST_TICKS, "folder": f"{ARCADE_RECORDS}/{name}"}

    @router.post("/games/tetris/plays")
    def start_tetris(body: TetrisBody) -> Json:
        play = TetrisPlay(body.participant, folder("tetris"), body.mode, model)
        with lock:
            return plays.add(play).view()

    @router.post("/games/shooter/plays")
    def start_shooter(body: ShooterBody) -> Json:
        play = ShooterPlay(body.participant, folder("shooter"), body.mode)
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


# Lora's blind study. A person's progress is read from their records, and so survives a restart.


class StudyRecords:
    """Finds one person's games without reading everybody's each time."""

    def __init__(self) -> None:
        self._owners: dict[Path, str | None] = {}

    def of(self, participant: str, folder: Path) -> dict[int, TetrisRecord]:
        found: dict[int, TetrisRecord] = {}
        for path in record_files(folder):
            if self._owners.get(path, participant) != participant:
                continue
            with contextlib.suppress(LevelcastError):  # the experiment reports a bad file
                record = TetrisRecord.read(path)
                self._owners[path] = record.participant if record.number else None
                is_own = record.participant == participant
                if is_own and record.number and (record.rating or record.number not in found):
                    found[record.number] = record
        return found


class Participation:
    """Where one person stands now: the first game that they have not rated."""

    def __init__(
        self, participant: str, folder: Path, records: StudyRecords, plays: ArcadePlays
    ) -> None:
        self._participant, self._folder, self._plays = participant, folder, plays
        self._records = records.of(participant, folder)
        rated = {number for number, record in self._records.items() if record.rating}
        self._number = next((number for number in GAMES if number not in rated), None)
        own = (it for it in plays if it.participant == participant and it.number and not it.result)
        self._open = next((play for play in own if play.number == self._number), None)

    @property
    def step(self) -> str:
        if self._number is None:
            return "debrief"
        if self._open:
            return "resume"
        return "rate" if self._number in self._records else "play"

    def describe(self) -> Json:
        """Only once the last rating is in does it tell how the games differed."""
        debrief = None if self._number else [_unblinded(self._records[each]) for each in GAMES]
        return {"step": self.step, "number": self._number, "games": len(GAMES), "debrief": debrief}

    def play(self, model: SkillModel | None) -> Play:
        if self._open:
            return self._open
        if self._number is None or self.step != "play":
            raise self._out_of_turn("no game can start now")
        mode: TetrisMode = "help" if self._number in HELPED_GAMES else "plain"
        play = TetrisPlay(self._participant, self._folder, mode, model)
        play.number = self._number
        return self._plays.add(play)

    def rate(self, number: int, rating: int) -> None:
        if (self.step, self._number) != ("rate", number):
            raise self._out_of_turn(f"game {number} cannot be rated now")
        self._records[number].rated(rating).write(self._folder)

    def _out_of_turn(self, problem: str) -> ConflictError:
        return ConflictError(problem, remedy=_WHAT_NEXT[self.step].format(number=self._number))


def _unblinded(record: TetrisRecord) -> Json:
    return {
        **record.model_dump(include={"number", "helped", "tier", "finished", "rating"}),
        "score": record.score,
        "pieces": len(record.steps),
        "helped_pieces": sum(step.chosen for step in record.steps),
    }
