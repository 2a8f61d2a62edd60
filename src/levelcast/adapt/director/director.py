"""The director of one game in progress."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

from levelcast.adapt.director.design import Choice, Design, Learning, Part
from levelcast.adapt.director.learner import PartLearner
from levelcast.adapt.director.saved import Learnt, checked
from levelcast.adapt.stream import Stream
from levelcast.core.documents import read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import DIRECTOR_FORMAT

_MOST_REPORTED = 10**9


class Wave(NamedTuple):
    number: int
    action: dict[str, Choice]  # by the part's name


@dataclass
class _UnderWay:
    number: int
    state: int
    choices: list[int]
    close_calls: float = 0.0
    deaths: float = 0.0


class Director:
    """Chooses waves, and learns from how they went. The player's states are numbered from 0."""

    def __init__(
        self,
        states: int,
        parts: Sequence[Part | Mapping[str, Any]],
        learning: Learning | Mapping[str, float] | None = None,
        *,
        seed: int = 0,
    ) -> None:
        design = validate(Design, {"states": states, "parts": parts, "learning": learning or {}})
        self._design = design
        self._learners = [
            PartLearner(design.states, part, design.learning) for part in design.parts
        ]
        self._stream, self._started = Stream(seed), 0
        self._queue: dict[int, _UnderWay] = {}

    def start_wave(self, state: int) -> Wave:
        """The wave to send now, to a player who is in `state`."""
        state = _whole("state", state, most=self._design.states - 1)
        choices = [learner.choose(state, self._stream) for learner in self._learners]
        number, self._started = self._started, self._started + 1
        self._queue[number] = _UnderWay(number, state, choices)
        chosen = zip(self._design.parts, choices, strict=True)
        return Wave(number, {part.name: part.choices[choice] for part, choice in chosen})

    def report(self, *, close_calls: int = 0, deaths: int = 0) -> None:
        """What has happened since the last report. The waves under way share it equally."""
        close_calls = _whole("close_calls", close_calls, most=_MOST_REPORTED)
        deaths = _whole("deaths", deaths, most=_MOST_REPORTED)
        for wave in self._queue.values():
            wave.close_calls += close_calls / len(self._queue)
            wave.deaths += deaths / len(self._queue)

    def finish_wave(self, number: int, state: int) -> None:
        """Learn from a wave that has ended, and left the player in `state`."""
        state = _whole("state", state, most=self._design.states - 1)
        if not isinstance(number, Integral) or number not in self._queue:
            remedy = "Finish each wave once, by the number that start_wave gave it"
            raise LevelcastError(f"wave {number!r} is not under way", remedy=remedy)
        wave = self._queue.pop(number)
        reward = self._design.learning.reward(wave.close_calls, wave.deaths)
        for learner, choice in zip(self._learners, wave.choices, strict=True):
            learner.learn(wave.state, choice, reward, state)
            learner.move_ceiling(choice, died=wave.deaths > 0)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": DIRECTOR_FORMAT,
            **self._design.model_dump(mode="json"),
            "learnt": [Learnt.by(learner) for learner in self._learners],
            "queue": [asdict(wave) for wave in self._queue.values()],
            "started": self._started,
            "stream": self._stream.to_json(),
        }

    @classmethod
    def from_json(cls, document: dict[str, Any], *, file: Path | None = None) -> Self:
        saved = checked(document, file)
        director = cls(saved.states, saved.parts, saved.learning)
        for learnt, learner in zip(saved.learnt, director._learners, strict=True):
            learnt.teach(learner)
        for wave in saved.queue:
            director._queue[wave.number] = _UnderWay(**wave.model_dump(mode="json"))
        director._stream, director._started = Stream.from_json(saved.stream), saved.started
        return director

    def save(self, path: Path | str) -> None:
        write_json(Path(path), self.to_json())

    @classmethod
    def load(cls, path: Path | str) -> Self:
        return cls.from_json(read_json(Path(path)), file=Path(path))


def _whole(name: str, value: object, *, most: int) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) <= most:
        remedy = f"Give a whole number from 0 to {most:,}"
        raise LevelcastError(f"found {value!r:.60}", place=name, remedy=remedy)
    return int(value)
