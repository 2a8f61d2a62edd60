"""A person's game, from its first tick to its record."""

import secrets
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol

from levelcast.core.errors import LevelcastError
from levelcast.studio.errors import ConflictError

Json = dict[str, Any]


class TickedGame(Protocol):
    @property
    def over(self) -> bool: ...
    def advance(self, ticks: Sequence[int], /) -> None: ...
    def frame(self) -> Json: ...


class Play(ABC):
    keys: ClassVar[dict[str, int]]
    game: TickedGame

    def __init__(self, participant: str, folder: Path) -> None:
        self.id, self.participant, self.folder = uuid.uuid4().hex, participant, folder
        self.seed = secrets.randbits(48)
        self.result: Json | None = None  # once it has ended and is saved
        self._tick = self._saved_tick = 0

    @abstractmethod
    def _write(self, rating: int | None) -> Path | None:
        """None if nothing has happened yet that is worth a record."""

    @abstractmethod
    def _summary(self, saved: Path | None) -> Json: ...

    def view(self) -> Json:
        frame = self.game.frame()
        return {"id": self.id, "tick": self._tick, "frame": frame, "result": self.result}

    def advance(self, first_tick: int, keys: Sequence[int]) -> None:
        """Ticks that were played already are skipped, so a request can be sent again."""
        if self.result:
            return
        if max(keys, default=0) > (most := sum(self.keys.values())):
            problem = f"{max(keys)} is no sum of this game's keys"
            raise LevelcastError(problem, place="keys", remedy=f"Send 0 to {most}")
        if first_tick > self._tick:
            problem = f"only {self._tick} ticks have been played"
            raise ConflictError(problem, place="tick", remedy="Send those that are missing first")
        unplayed = keys[self._tick - first_tick :]
        self.game.advance(unplayed)
        self._tick += len(unplayed)
        if self.game.over:
            self.end()

    def save(self) -> None:
        """Only if there is more to save, or a record that was withdrawn would come back."""
        if not self.result and self._tick > self._saved_tick:
            self._write(None)
            self._saved_tick = self._tick

    def end(self) -> None:
        """If the record cannot be written, the game stays open for another try."""
        self.result = self.result or self._summary(self._write(None))

    def rate(self, rating: int) -> None:
        if not self.result:
            raise ConflictError("this game is not over", remedy="End it first")
        if not self._write(rating):
            raise ConflictError("this game was too short to be saved", remedy="Play another")
