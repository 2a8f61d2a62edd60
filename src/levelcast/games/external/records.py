"""What we keep of an engine's levels and attempts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from levelcast.core.seeds import stable_hash
from levelcast.games.external.messages import LevelFacts, State

Action = Literal["reset", "step", "copy", "add_moves"]


@dataclass(frozen=True)
class EngineLevel:
    """The file's text goes with each `reset`, so an engine need remember no level."""

    path: Path
    text: str
    facts: LevelFacts
    move_limit: int

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def version(self) -> str:
        return f"{stable_hash(self.facts.content or self.text, self.move_limit):016x}"


class Event(NamedTuple):
    """The last thing asked of an attempt. The chain of them can make the attempt again."""

    before: "Event | None"
    action: Action
    value: int  # a seed, a move or a number of extra moves
    moves_left: int  # afterwards

    def history(self) -> list["Event"]:
        events = [self]
        while (before := events[-1].before) is not None:
            events.append(before)
        return events[::-1]


@dataclass(eq=False)
class EngineBatch:
    """Attempts that live in the engine, with the last that it said of each."""

    level: EngineLevel
    run: int  # which of the engine's processes holds them
    numbers: range
    events: list[Event]
    states: list[State]
