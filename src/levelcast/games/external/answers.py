"""From the line that an engine wrote to a checked answer, or to a `FaultError`."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from levelcast.games.external.faults import FaultError, RefusalError, quoted
from levelcast.games.external.messages import PROTOCOL, Hello, LevelFacts, State, States

Answer = dict[str, Any]
Shape = TypeVar("Shape", bound=BaseModel)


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
    return _shaped(Hello, answer)


def read_level(answer: Answer, hello: Hello) -> LevelFacts:
    facts = _shaped(LevelFacts, answer)
    if hello.level_features and len(facts.features) != len(hello.level_features):
        raise FaultError(_miscount("features", facts.features, len(hello.level_features)))
    return facts


def read_states(
    answer: Answer, hello: Hello, facts: LevelFacts, moves_left: Sequence[int]
) -> list[State]:
    """One state for each attempt, of which we know how many moves it has left."""
    given = answer.get("states")
    if isinstance(given, list) and len(given) != len(moves_left):
        raise FaultError(f"gave {len(given)} states for {len(moves_left)} attempts")
    states = _shaped(States, answer).states
    for index, (state, left) in enumerate(zip(states, moves_left, strict=True)):
        for flaw in _flaws(state, hello, facts, left):
            raise FaultError(flaw, attempt=index)
    return states


def _shaped(shape: type[Shape], answer: Answer) -> Shape:
    try:
        return shape.model_validate(answer)
    except ValidationError as error:
        flaw = error.errors()[0]
    path, attempt = flaw["loc"], None
    if shape is States and len(path) > 1:
        path, attempt = path[2:], int(path[1])
    key = f"`{'.'.join(map(str, path))}`" if path else "an answer"
    if flaw["type"] == "missing":
        problem = f"left out {key}"
    elif flaw["type"] == "value_error":
        problem = f"gave {key} with a fault: {flaw['ctx']['error']!s:.300}"
    else:
        rule = flaw["msg"].replace("Input should", "it should")
        problem = f"gave {key} as {flaw['input']!r:.60} ({rule})"
    raise FaultError(problem, attempt=attempt)


def _flaws(state: State, hello: Hello, facts: LevelFacts, moves_left: int) -> Iterator[str]:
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
