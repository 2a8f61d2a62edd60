"""Lora's blind study. A person's progress is read from their records, and so survives a restart."""

import contextlib
from pathlib import Path

from levelcast.adapt.skill.model import SkillModel
from levelcast.adapt_study.record_file import read_record_file, record_files
from levelcast.adapt_study.tetris.records import GAMES, HELPED_GAMES, TetrisRecord, write_record
from levelcast.core.errors import LevelcastError
from levelcast.studio.arcade.play import Json, Play
from levelcast.studio.arcade.plays import ArcadePlays
from levelcast.studio.arcade.tetris import BlindPlay, Mode
from levelcast.studio.errors import ConflictError

_WHAT_NEXT = {
    "play": "Play game {number}",
    "resume": "Finish game {number}",
    "rate": "Rate game {number}",
    "debrief": "The study is complete",
}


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
                record = read_record_file(TetrisRecord, path)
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
        self._open = next(filter(self._is_open, plays), None)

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
        mode: Mode = "help" if self._number in HELPED_GAMES else "plain"
        return self._plays.add(
            BlindPlay(self._participant, self._folder, mode, model, self._number)
        )

    def rate(self, number: int, rating: int) -> None:
        if (self.step, self._number) != ("rate", number):
            raise self._out_of_turn(f"game {number} cannot be rated now")
        write_record(self._folder, self._records[number].rated(rating))

    def _is_open(self, play: Play) -> bool:
        if not isinstance(play, BlindPlay) or play.result:
            return False
        return (play.participant, play.number) == (self._participant, self._number)

    def _out_of_turn(self, problem: str) -> ConflictError:
        return ConflictError(problem, remedy=_WHAT_NEXT[self.step].format(number=self._number))


def _unblinded(record: TetrisRecord) -> Json:
    return {
        **record.model_dump(include={"number", "helped", "tier", "finished", "rating"}),
        "score": record.score,
        "pieces": len(record.steps),
        "helped_pieces": sum(step.chosen for step in record.steps),
    }
