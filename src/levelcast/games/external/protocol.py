"""The line protocol of an external engine: its checked answers, our requests, and its process."""

import codecs
import contextlib
import itertools
import json
import queue
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Literal, NamedTuple, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from levelcast.core.documents import Model
from levelcast.core.seeds import stable_hash


class FaultError(Exception):
    """`problem` continues "the engine ...". `attempt` is a place in the request, where known."""

    def __init__(
        self,
        problem: str,
        remedy: str = "Fix the engine: docs/own-game.md says what it must answer",
        *,
        attempt: int | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem, self.remedy, self.attempt = problem, remedy, attempt


class RefusalError(FaultError):
    """The engine answered with an `error`."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"reported {quoted(reason)}", "Fix the engine or the level")
        self.reason = reason


def quoted(text: str | bytes) -> str:
    """An engine's words, short and with no character that a terminal would obey."""
    if isinstance(text, bytes):
        text = text[: 4 * _LONGEST_QUOTE].decode(errors="replace")
    text = text.strip()
    return repr(text[:_LONGEST_QUOTE] + "..." * (len(text) > _LONGEST_QUOTE))


PROTOCOL = 1
MOST_MOVES = 10_000
LONGEST_SIDE = 64
LONGEST_ANSWER = 64 * 2**20  # bytes
_LONGEST_QUOTE = 200
_LONGEST_LOG_LINE = 4096
_LOG_LINES_KEPT = 3
_GRACE = 2  # seconds for an engine to exit by itself

Ability = Literal["check", "copy", "extra_moves", "goals_left", "move_cells", "move_limit"]
Status = Literal["playing", "won", "out_of_moves", "no_legal_move", "low_score", "hazard"]
Action = Literal["reset", "step", "copy", "add_moves"]
Answer = dict[str, Any]
Shape = TypeVar("Shape", bound=BaseModel)

# Such a name survives as a column of a table, whose headers are read in any letter case.
_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
_Suffix = Annotated[str, StringConstraints(pattern=r"^\.[A-Za-z0-9_-]+$", to_lower=True)]
_Size = Annotated[int, Field(ge=2, le=256)]
_Side = Annotated[int, Field(ge=1, le=LONGEST_SIDE)]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Bytes = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(fail_fast=True)]
_Counts = Annotated[list[_Count], Field(fail_fast=True)]


# Answers.


class LayerSpec(Model):
    name: _Name
    size: _Size
    interchangeable: bool = False


class CounterSpec(Model):
    name: _Name
    is_goal: bool = False


class FeatureSpec(Model):
    name: _Name
    size: _Size
    appeal: float = 0.0


class Hello(Model):
    protocol: int
    rules_version: _Count
    level_suffixes: Annotated[tuple[_Suffix, ...], Field(min_length=1)]
    binary_levels: bool = False
    layers: Annotated[tuple[LayerSpec, ...], Field(min_length=1, max_length=64)]
    counters: Annotated[tuple[CounterSpec, ...], Field(max_length=64)] = ()
    capabilities: frozenset[Ability] = frozenset()
    move_features: Annotated[tuple[FeatureSpec, ...], Field(max_length=64)] = ()
    level_features: Annotated[tuple[_Name, ...], Field(max_length=64)] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        groups = (self.layers, self.counters, self.move_features)
        for names in (*([spec.name for spec in group] for group in groups), self.level_features):
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f"the name {name!r} appears twice")
        return self


class _Answer(BaseModel):
    """Unknown keys are ignored, since serialisers such as Unity's write every field of a class."""

    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False)


class LevelFacts(_Answer):
    move_limit: Annotated[int, Field(ge=1, le=MOST_MOVES)] | None
    rows: _Side
    columns: _Side
    content: str = ""
    errors: Annotated[list[str], Field(fail_fast=True)] = []
    warnings: Annotated[list[str], Field(fail_fast=True)] = []
    features: Annotated[list[float], Field(fail_fast=True)] = []


class State(_Answer):
    """All that can be seen of one attempt."""

    status: Status
    legal: _Counts
    board: _Bytes
    counters: _Counts = Field(default_factory=list)
    score: Annotated[int, Field(ge=0, lt=2**63)] = 0
    shuffles: _Count = 0
    goals_left: Annotated[float, Field(ge=0, le=1)] | None = None
    cells: _Bytes = Field(default_factory=list)
    features: _Bytes = Field(default_factory=list)


class States(_Answer):
    states: Annotated[list[State], Field(fail_fast=True)]


def read_answer(line: bytes, number: int) -> Answer:
    """The answer to the request with this `id`."""
    try:
        answer = from_json(line, allow_inf_nan=False)
    except ValueError as error:
        raise FaultError(
            f"answered {quoted(line)}, which is not JSON ({error})",
            "It must write each answer on one line, and its own logs to standard error",
        ) from None
    if not isinstance(answer, dict):
        raise FaultError(f"answered {quoted(line)}, which is not a JSON object")
    if (echoed := answer.pop("id", None)) != number:
        raise FaultError(
            f"answered request {number} with the id {echoed!r:.40}",
            "It must write one line for each request, and repeat the request's `id`",
        )
    if reason := answer.pop("error", None):
        raise RefusalError(str(reason))
    return answer


def read_hello(answer: Answer) -> Hello:
    if (version := answer.get("protocol", PROTOCOL)) != PROTOCOL:
        raise FaultError(
            f"speaks protocol {version!r:.40}, and this levelcast speaks {PROTOCOL}",
            "Upgrade whichever is older",
        )
    return _validated(Hello, answer)


def read_level(answer: Answer, hello: Hello) -> LevelFacts:
    facts = _validated(LevelFacts, answer)
    if hello.level_features and len(facts.features) != len(hello.level_features):
        raise FaultError(_miscount("features", facts.features, len(hello.level_features)))
    return facts


def read_states(
    answer: Answer, hello: Hello, facts: LevelFacts, moves_left: Sequence[float]
) -> list[State]:
    """One state for each attempt, of which we know how many moves it has left."""
    given = answer.get("states")
    if isinstance(given, list) and len(given) != len(moves_left):
        raise FaultError(f"gave {len(given)} states for {len(moves_left)} attempts")
    states = _validated(States, answer).states
    for index, (state, left) in enumerate(zip(states, moves_left, strict=True)):
        for fault in _faults(state, hello, facts, left):
            raise FaultError(fault, attempt=index)
    return states


def _validated(shape: type[Shape], answer: Answer) -> Shape:
    try:
        return shape.model_validate(answer)
    except ValidationError as error:
        fault = error.errors()[0]
    path, attempt = fault["loc"], None
    if shape is States and len(path) > 1:
        path, attempt = path[2:], int(path[1])
    key = f"`{'.'.join(map(str, path))}`" if path else "an answer"
    if fault["type"] == "missing":
        problem = f"left out {key}"
    elif fault["type"] == "value_error":
        problem = f"gave {key} with a fault: {fault['ctx']['error']!s:.300}"
    else:
        rule = fault["msg"].replace("Input should", "it should")
        problem = f"gave {key} as {fault['input']!r:.60} ({rule})"
    raise FaultError(problem, attempt=attempt)


def _faults(state: State, hello: Hello, facts: LevelFacts, moves_left: float) -> Iterator[str]:
    """Only the first is ever asked for, so each check may rely on those before it."""
    count, area, playing = len(state.legal), facts.rows * facts.columns, state.status == "playing"
    if playing != (count > 0):
        yield f"gave the status {state.status!r} with {count} legal moves"
    if playing and moves_left <= 0:
        yield "kept an attempt playing when its moves were used up"
    if len(set(state.legal)) < count:
        yield "gave the same legal move twice"
    if len(state.counters) != len(hello.counters):
        yield _miscount("counters", state.counters, len(hello.counters))
    if len(state.board) != area * len(hello.layers):
        yield _miscount("board", state.board, area * len(hello.layers))
    for index, layer in enumerate(hello.layers):
        if (most := max(state.board[index * area : (index + 1) * area])) >= layer.size:
            yield f"gave {most} in the layer {layer.name!r}, whose size is {layer.size}"
    if "goals_left" in hello.capabilities and state.goals_left is None:
        yield "left out `goals_left`"
    if "move_cells" in hello.capabilities:
        cells = state.cells
        if len(cells) != 4 * count:
            yield _miscount("cells", cells, 4 * count)
        if cells and (max(cells[::2]) >= facts.rows or max(cells[1::2]) >= facts.columns):
            yield f"gave `cells` outside the board of {facts.rows} by {facts.columns}"
    if width := len(hello.move_features):
        if len(state.features) != width * count:
            yield _miscount("features", state.features, width * count)
        for index, feature in enumerate(hello.move_features if count else ()):
            if (most := max(state.features[index::width])) >= feature.size:
                yield f"gave {most} for the feature {feature.name!r}, whose size is {feature.size}"


def _miscount(key: str, numbers: Sequence[float], wanted: int) -> str:
    return f"gave {len(numbers)} numbers in `{key}`, not {wanted}"


# Requests.


@dataclass(frozen=True)
class EngineLevel:
    """The file's text goes with each `reset`, so an engine need remember no level."""

    path: Path
    text: str
    facts: LevelFacts
    move_limit: int | None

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
    moves_left: float  # afterwards

    def history(self) -> list["Event"]:
        events = [self]
        while (before := events[-1].before) is not None:
            events.append(before)
        return events[::-1]


class Connection:
    """The requests to one process. Each raises `FaultError` if the answer is faulty."""

    hello: Hello

    def __init__(self, process: "Process") -> None:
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
        """Apply one event to each numbered attempt. The events share an action.

        A copy needs `sources`, and returns no states, since it looks like its source.
        """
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


# The process.


class Process:
    """A child that answers a line with a line. It uses threads, since `select` is not portable."""

    def __init__(self, command: Sequence[str], folder: Path, timeout: float) -> None:
        pipe = subprocess.PIPE
        try:
            child = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe)
        except (OSError, ValueError) as error:
            raise FaultError(
                f"cannot be started as {command[0]!r} ({getattr(error, 'strerror', error)})",
                "Build it, or fix its `command`: a list of the program and its arguments",
            ) from None
        self._child, self._timeout = child, min(timeout, threading.TIMEOUT_MAX)
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._log: deque[bytes] = deque(maxlen=_LOG_LINES_KEPT)
        # The threads must not hold `self`, or a dropped game would keep its engine alive.
        talk = (child, self._requests, self._answers, self._log)
        threading.Thread(target=_talk, args=talk, daemon=True).start()
        listen = (child.stderr, self._log)
        self._listener = threading.Thread(target=_listen, args=listen, daemon=True)
        self._listener.start()
        self.close = weakref.finalize(self, _end, child, self._requests)  # also runs at exit

    def exchange(self, request: bytes) -> bytes:
        self._requests.put(request)
        try:
            answer = self._answers.get(timeout=self._timeout)
        except queue.Empty:
            raise FaultError(
                f"gave no answer in {self._timeout:g} s",
                "It must end each answer with a newline and flush it. If it is only slow, "
                "raise its `timeout`",
            ) from None
        if len(answer) > LONGEST_ANSWER:
            raise FaultError(f"gave an answer of more than {LONGEST_ANSWER // 2**20} MiB")
        if not answer.endswith(b"\n"):
            raise FaultError(self._exit_reason(), "Fix the engine")
        return answer

    def kill(self) -> str:
        """End the engine now. Returns the last lines that it wrote, other than answers."""
        self._child.kill()
        self.close()
        self._listener.join(_GRACE)
        return ", ".join(quoted(line) for line in self._log.copy())

    def _exit_reason(self) -> str:
        try:
            status = self._child.wait(_GRACE)
        except subprocess.TimeoutExpired:
            return "closed its standard input or output"
        return f"crashed with signal {-status}" if status < 0 else f"exited with status {status}"


def _talk(
    child: subprocess.Popen[bytes],
    requests: queue.SimpleQueue[bytes | None],
    answers: queue.SimpleQueue[bytes],
    log: deque[bytes],
) -> None:
    """Writing happens here too, since it blocks for ever if the engine has stopped reading."""
    assert child.stdin
    assert child.stdout
    greeted = False
    with contextlib.suppress(OSError), child.stdout, child.stdin:
        for request in iter(requests.get, None):
            try:
                child.stdin.write(request)
                child.stdin.flush()
            except OSError:
                if greeted:  # otherwise read on: an engine that quit at once may have said why
                    raise
            while line := child.stdout.readline(LONGEST_ANSWER + 1):
                if greeted or len(line) > LONGEST_ANSWER:
                    break
                # Game engines print lines of their own as they start, and .NET a byte-order mark.
                if (line := line.removeprefix(codecs.BOM_UTF8).lstrip()).startswith(b"{"):
                    break
                if line:
                    log.append(line[:_LONGEST_LOG_LINE])
            answers.put(line)
            greeted = True
    answers.put(b"")


def _listen(stream: IO[bytes], log: deque[bytes]) -> None:
    with stream:
        while line := stream.readline(_LONGEST_LOG_LINE):
            if line.strip():
                log.append(line)


def _end(child: subprocess.Popen[bytes], requests: queue.SimpleQueue[bytes | None]) -> None:
    requests.put(None)  # closes the engine's standard input
    try:
        child.wait(_GRACE)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
