"""An engine that threads can share, and that starts afresh after a fault."""

import shutil
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from levelcast.core.errors import LevelcastError
from levelcast.games.definitions import EngineDefinition
from levelcast.games.external.blame import find_culprit, name_seeds, tell
from levelcast.games.external.conversation import Conversation
from levelcast.games.external.faults import FaultError, RefusalError, quoted
from levelcast.games.external.messages import Hello, LevelFacts, State
from levelcast.games.external.process import Process
from levelcast.games.external.records import EngineBatch, EngineLevel, Event

ATTEMPTS_AT_ONCE = 1024  # so that the timeout and the longest answer suit any batch


class EngineError(LevelcastError):
    """The engine failed, rather than the user's file."""


class Engine:
    def __init__(self, name: str, definition: EngineDefinition) -> None:
        self._name, self._timeout, self._folder = name, definition.timeout, Path.cwd()
        program, *arguments = definition.command
        found = shutil.which(program)
        self._command = [str(Path(found).absolute()) if found else program, *arguments]
        self._lock = threading.RLock()
        self._conversation: Conversation | None = None
        self._run = self._next_number = 0
        # The garbage collector only notes these, since it may run in the middle of a request.
        self._dropped: deque[tuple[int, range]] = deque()
        self._first_hello: Hello | None = None
        with self._talking(place=f"games.{name}") as conversation:
            self.hello = conversation.hello

    def describe(self, path: Path, text: str) -> LevelFacts:
        with self._talking(file=path) as conversation:
            try:
                return conversation.describe(path.stem, text)
            except RefusalError as refusal:
                problem = f"the engine of {self._name} refuses it: {quoted(refusal.reason)}"
        raise LevelcastError(problem, file=path, remedy="Mend the level")

    def new_batch(
        self, level: EngineLevel, events: list[Event], source: EngineBatch | None, rows: list[int]
    ) -> EngineBatch:
        """Start attempts, or copy those at `rows` of `source`."""
        with self._lock:
            with self._talking(level.path, f"level {level.id}") as conversation:
                self._free_dropped(conversation)
            numbers = range(self._next_number, self._next_number + len(events))
            self._next_number = numbers.stop
            batch = EngineBatch(level, self._run, numbers, events, [])
            if source is None:
                batch.states = self._play(batch, numbers, events, [])
            else:
                self._play(source, numbers, events, [source.numbers[row] for row in rows])
                batch.states = [source.states[row] for row in rows]
            weakref.finalize(batch, self._dropped.append, (batch.run, numbers))
            return batch

    def advance(self, batch: EngineBatch, events: dict[int, Event]) -> None:
        """Make an event happen to the attempt in each of these rows."""
        numbers = [batch.numbers[row] for row in events]
        with self._lock:
            states = self._play(batch, numbers, list(events.values()), [])
        for (row, event), state in zip(events.items(), states, strict=True):
            batch.events[row], batch.states[row] = event, state

    def close(self) -> None:
        """End the process. A later request starts another."""
        with self._lock:
            if self._conversation:
                self._conversation.process.close()
            self._conversation, self._run = None, self._run + 1

    def _play(
        self, batch: EngineBatch, numbers: Sequence[int], events: list[Event], sources: list[int]
    ) -> list[State]:
        level, states = batch.level, []
        if batch.run != self._run:
            raise EngineError(
                f"the engine of {self._name} was restarted while these attempts were in play",
                file=level.path,
                remedy="Try again",
            )
        for start in range(0, len(events), ATTEMPTS_AT_ONCE):
            part = slice(start, start + ATTEMPTS_AT_ONCE)
            with self._talking(level.path, f"level {level.id}", level, events[part]) as talk:
                states += talk.play(level, numbers[part], events[part], sources[part])
        return states

    def _free_dropped(self, conversation: Conversation) -> None:
        dropped = [self._dropped.popleft() for _ in range(len(self._dropped))]
        numbers = [number for run, held in dropped if run == self._run for number in held]
        for start in range(0, len(numbers), ATTEMPTS_AT_ONCE):
            conversation.free(numbers[start : start + ATTEMPTS_AT_ONCE])

    @contextmanager
    def _talking(
        self,
        file: Path | None = None,
        place: str = "",
        level: EngineLevel | None = None,
        events: Sequence[Event] = (),
    ) -> Iterator[Conversation]:
        """The running engine. Any fault ends it, and becomes one error for the user."""
        with self._lock:
            try:
                yield self._conversation or self._start()
            except FaultError as fault:
                problem = [f"the engine of {self._name} {fault.problem}"]
                remarks = self._abandon()
                if level is not None:
                    culprit = self._culprit(fault, level, events)
                    place += f", {name_seeds([culprit] if culprit else events)}"
                    problem += [tell(culprit) if culprit else "No attempt was seen to fail alone"]
                problem += [f"It last wrote {remarks}"] * bool(remarks)
                text = ". ".join(sentence.removesuffix(".") for sentence in problem)
                raise EngineError(text, file=file, place=place, remedy=fault.remedy) from None
            except BaseException:  # such as Ctrl-C: an answer may still be on its way
                self._abandon()
                raise

    def _start(self) -> Conversation:
        self._conversation = self._launch()
        hello = self._conversation.greet()
        self._first_hello = self._first_hello or hello
        if hello != self._first_hello:
            raise FaultError("has changed since it was first started", "Start levelcast again")
        return self._conversation

    def _launch(self) -> Conversation:
        return Conversation(Process(self._command, self._folder, self._timeout))

    def _abandon(self) -> str:
        remarks = self._conversation.process.kill() if self._conversation else ""
        self.close()
        return remarks

    def _culprit(
        self, fault: FaultError, level: EngineLevel, events: Sequence[Event]
    ) -> Event | None:
        if fault.attempt is not None or len(events) == 1:
            return events[fault.attempt or 0]
        try:
            fresh = self._launch()
        except FaultError:
            return None
        try:
            return find_culprit(fresh, level, events, self._timeout)
        finally:
            fresh.process.kill()
