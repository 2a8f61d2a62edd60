"""The protocol's requests, put to one run of an engine."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

from levelcast.games.external.answers import (
    Answer,
    read_answer,
    read_hello,
    read_level,
    read_states,
)
from levelcast.games.external.messages import PROTOCOL, Hello, LevelFacts, State
from levelcast.games.external.process import Process
from levelcast.games.external.records import EngineLevel, Event


class Conversation:
    """Every method raises `FaultError` if the engine does not answer as it should."""

    hello: Hello

    def __init__(self, process: Process) -> None:
        self.process = process
        self._ids = itertools.count(1)

    def greet(self) -> Hello:
        self.hello = read_hello(self._ask("hello", protocol=PROTOCOL))
        return self.hello

    def describe(self, name: str, text: str) -> LevelFacts:
        return read_level(self._ask("level", name=name, level=text), self.hello)

    def play(
        self,
        level: EngineLevel,
        numbers: Sequence[int],
        events: Sequence[Event],
        sources: Sequence[int],
    ) -> list[State]:
        """Make each event, all of one action, happen to its attempt. A copy needs `sources`,
        and gives no states, since it looks like its source."""
        action, values = events[0].action, [event.value for event in events]
        fields: dict[str, Any] = {"attempts": list(numbers)}
        if action == "step":
            fields["moves"] = values
        elif action == "add_moves":
            fields["counts"] = values
        else:
            fields["seeds"] = list(map(str, values))  # many JSON libraries round above 2**53
        if action == "copy":
            self._ask(action, **fields, sources=list(sources))
            return []
        if action == "reset":
            fields |= {"name": level.id, "level": level.text, "move_limit": level.move_limit}
        answer = self._ask(action, **fields)
        return read_states(answer, self.hello, level.facts, [e.moves_left for e in events])

    def free(self, numbers: Sequence[int]) -> None:
        self._ask("free", attempts=list(numbers))

    def _ask(self, op: str, **fields: Any) -> Answer:
        number = next(self._ids)
        line = json.dumps({"id": number, "op": op, **fields}, separators=(",", ":"))
        return read_answer(self.process.exchange(f"{line}\n".encode("ascii")), number)
