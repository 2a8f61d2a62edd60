"""The wave director, which learns during a game what challenges its player."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, dataclass_transform

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from levelcast.adapt.stream import Stream, StreamState
from levelcast.core.compiled import entry_point, helper
from levelcast.core.documents import Model, Name, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import DIRECTOR_FORMAT, refuse_other_format

TOLERANCE, MOST_SWEEPS = 1e-6, 100  # of value iteration
_MOST_REPORTED = 10**9

Choice = str | int | float
Rate = Annotated[float, Field(ge=0, lt=1)]
Amount = Annotated[float, Field(ge=0, le=10**6)]


@dataclass_transform(kw_only_default=True)
class _Explained(type(Model)):  # type: ignore[misc]
    """Calling the class raises LevelcastError, as reading it from a file does.

    An `__init__` would also run within a document, and lose the file's name and the place.
    """

    def __call__(cls, **fields: Any) -> Any:
        return validate(cls, fields)


def _ordered(items: object) -> object:
    if isinstance(items, set | frozenset):
        raise ValueError("is a set, which has no order. Give a list")
    return items


def _plain(choice: object) -> Choice:
    """Left to itself, pydantic makes 9.0 of NumPy's 9, and 1 of True."""
    if isinstance(choice, str):
        return choice
    if isinstance(choice, Integral) and not isinstance(choice, bool):
        return int(choice)
    if isinstance(choice, float | np.floating) and np.isfinite(choice):
        return float(choice)
    raise ValueError(f"found {choice!r:.60}. Give a string or a number")


class Part(Model, metaclass=_Explained):
    """One thing to decide about a wave. A `graded` part lists its choices from the gentlest."""

    name: Name
    choices: Annotated[
        tuple[Annotated[Choice, BeforeValidator(_plain)], ...], Field(min_length=1, max_length=64)
    ]
    graded: bool = False

    _check_order = field_validator("choices", mode="before")(_ordered)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if len(set(self.choices)) < len(self.choices):
            raise ValueError("has the same choice twice. List each once")
        return self


class Learning(Model, metaclass=_Explained):
    """Amounts are in close calls."""

    death_penalty: Amount = 30.0
    wave_cost: Amount = 1.0
    alpha1: Rate = 0.9  # the share of a reward estimate that is kept, in the state observed
    alpha2: Rate = 0.93  # and in all others
    bonus: Amount = 0.01  # for each wave that a choice goes unused
    discount: Rate = 0.5
    patience: Annotated[int, Field(ge=1, le=10**6)] = 12  # waves in a row that raise a ceiling

    @model_validator(mode="after")
    def _check_rates(self) -> Self:
        if self.alpha1 > self.alpha2:
            raise ValueError("alpha1 is above alpha2. Lower it, or raise alpha2")
        return self

    def reward(self, close_calls: float, deaths: float, waves: int = 1) -> float:
        return close_calls - self.death_penalty * deaths - self.wave_cost * waves


class Design(Model):
    states: Annotated[int, Field(ge=1, le=100)]
    parts: Annotated[tuple[Part, ...], Field(min_length=1, max_length=32)]
    learning: Learning = Learning()

    _check_order = field_validator("parts", mode="before")(_ordered)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if len({part.name for part in self.parts}) < len(self.parts):
            raise ValueError("two parts have the same name. Rename one")
        return self


class Wave(NamedTuple):
    number: int
    action: dict[str, Choice]  # by the part's name


class Director:
    """Chooses waves, and learns from how they went.

    Args:
        states: How many states the player can be in. They are numbered from 0.
        parts: What there is to decide about a wave.
        learning: The reward, and the rates of learning.
        seed: Breaks ties between equally good choices.
    """

    def __init__(
        self,
        states: int,
        parts: Sequence[Part | Mapping[str, Any]],
        learning: Learning | Mapping[str, float] | None = None,
        *,
        seed: int = 0,
    ) -> None:
        keys = {"states": states, "parts": parts, "learning": learning or {}}
        self._design = design = validate(Design, keys)
        self._learners = [
            PartLearner(design.states, part, design.learning) for part in design.parts
        ]
        self._stream, self._started = Stream(seed), 0
        self._queue: dict[int, dict[str, Any]] = {}  # by number, with the keys of `Queued`

    def start_wave(self, state: int) -> Wave:
        """The wave to send now, to a player who is in `state`."""
        state = _whole("state", state, most=self._design.states - 1)
        choices = [learner.choose(state, self._stream) for learner in self._learners]
        number, self._started = self._started, self._started + 1
        self._queue[number] = {
            "state": state,
            "choices": choices,
            "close_calls": 0.0,
            "deaths": 0.0,
        }
        chosen = zip(self._design.parts, choices, strict=True)
        return Wave(number, {part.name: part.choices[choice] for part, choice in chosen})

    def report(self, *, close_calls: int = 0, deaths: int = 0) -> None:
        """What has happened since the last report. The waves under way share it equally."""
        close_calls = _whole("close_calls", close_calls, most=_MOST_REPORTED)
        deaths = _whole("deaths", deaths, most=_MOST_REPORTED)
        for wave in self._queue.values():
            wave["close_calls"] += close_calls / len(self._queue)
            wave["deaths"] += deaths / len(self._queue)

    def finish_wave(self, number: int, state: int) -> None:
        """Learn from a wave that has ended, and left the player in `state`."""
        state = _whole("state", state, most=self._design.states - 1)
        if not isinstance(number, Integral) or number not in self._queue:
            remedy = "Finish each wave once, by the number that start_wave gave it"
            raise LevelcastError(f"wave {number!r} is not under way", remedy=remedy)
        wave = self._queue.pop(number)
        reward = self._design.learning.reward(wave["close_calls"], wave["deaths"])
        for learner, choice in zip(self._learners, wave["choices"], strict=True):
            learner.learn(wave["state"], choice, reward, state)
            learner.move_ceiling(choice, died=wave["deaths"] > 0)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": DIRECTOR_FORMAT,
            **self._design.model_dump(mode="json"),
            "learnt": [learner.to_json() for learner in self._learners],
            "queue": [{"number": key, **deepcopy(wave)} for key, wave in self._queue.items()],
            "started": self._started,
            "stream": str(self._stream.state),
        }

    @classmethod
    def from_json(cls, document: dict[str, Any], *, file: Path | None = None) -> Self:
        remedy = "Load a file as the director saved it, or start a new director"
        refuse_other_format(document, DIRECTOR_FORMAT, file, remedy=remedy)
        saved = validate(Saved, document, file=file)
        if place := next(saved.contradictions(), None):
            raise LevelcastError("does not fit the rest", file=file, place=place, remedy=remedy)
        director = cls(saved.states, saved.parts, saved.learning)
        for learnt, learner in zip(saved.learnt, director._learners, strict=True):
            learner.restore(learnt)
        for wave in saved.queue:
            director._queue[wave.number] = wave.model_dump(mode="json", exclude={"number"})
        director._stream, director._started = Stream(int(saved.stream)), saved.started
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


class PartLearner:
    """The Markov decision process of one part of a wave. Choices are indices here.

    `rewards` is by state and choice, and `transitions` counts the states that followed each.
    """

    def __init__(self, states: int, part: Part, learning: Learning) -> None:
        self._graded, self._learning = part.graded, learning
        self.rewards = np.zeros((states, len(part.choices)))
        self.transitions = np.zeros((states, len(part.choices), states), np.int64)
        self.values = np.zeros(states)
        self.ceiling = 0 if part.graded else len(part.choices) - 1  # the last choice that is open
        self.calm = 0  # waves since a death, or since the ceiling was last due to rise

    def choose(self, state: int, stream: Stream) -> int:
        """The best open choice, at random among equals. Every other gains the bonus."""
        learning = self._learning
        q_values = iterate_values(
            self.rewards, self.transitions, self.values, learning.discount, self.ceiling + 1
        )
        best = np.flatnonzero(q_values[state] == self.values[state])
        choice = int(best[stream.below(len(best))])
        self.rewards[:, :choice] += learning.bonus
        self.rewards[:, choice + 1 :] += learning.bonus
        return choice

    def learn(self, state: int, choice: int, reward: float, next_state: int) -> None:
        kept = np.full(len(self.values), self._learning.alpha2)
        kept[state] = self._learning.alpha1
        self.rewards[:, choice] = self.rewards[:, choice] * kept + reward * (1 - kept)
        self.transitions[state, choice, next_state] += 1

    def move_ceiling(self, choice: int, *, died: bool) -> None:
        """Not in the paper, whose director is as apt to leave a deadly choice for a harder one."""
        if not self._graded:
            return
        self.calm += 1
        if died:
            self.ceiling, self.calm = min(self.ceiling, max(choice - 1, 0)), 0
        elif self.calm >= self._learning.patience:
            self.ceiling, self.calm = min(self.ceiling + 1, self.rewards.shape[1] - 1), 0

    def to_json(self) -> dict[str, Any]:
        seen = np.nonzero(self.transitions)
        return {
            "rewards": self.rewards.tolist(),
            "values": self.values.tolist(),
            "transitions": np.column_stack([*seen, self.transitions[seen]]).tolist(),
            "ceiling": self.ceiling,
            "calm": self.calm,
        }

    def restore(self, learnt: "Learnt") -> None:
        self.rewards[:], self.values[:] = learnt.rewards, learnt.values
        self.ceiling, self.calm = learnt.ceiling, learnt.calm
        for state, choice, next_state, times in learnt.transitions:
            self.transitions[state, choice, next_state] = times


@entry_point
def iterate_values(
    rewards: np.ndarray, transitions: np.ndarray, values: np.ndarray, discount: float, choices: int
) -> np.ndarray:
    """Improve `values` in place, and return the Q-values: (states, choices).

    `rewards` is by state and choice, and `transitions` holds counts by state, choice and next
    state. Only the first `choices` are open. Sums run in index order, so that a port can match
    every bit.
    """
    states = len(values)
    q_values = np.empty((states, choices))
    for _ in range(MOST_SWEEPS):
        for state in range(states):
            for choice in range(choices):
                ahead = _expected_value(transitions, values, state, choice)
                q_values[state, choice] = rewards[state, choice] + discount * ahead
        change = 0.0
        for state in range(states):
            best = q_values[state, 0]
            for choice in range(1, choices):
                best = max(best, q_values[state, choice])
            change = max(change, abs(best - values[state]))
            values[state] = best
        if change < TOLERANCE:
            break
    return q_values


@helper
def _expected_value(transitions: np.ndarray, values: np.ndarray, state: int, choice: int) -> float:
    """A choice that has never been tried in a state is taken to leave the player there."""
    total, tries = 0.0, 0
    for after in range(len(values)):
        total += transitions[state, choice, after] * values[after]
        tries += transitions[state, choice, after]
    return total / tries if tries else values[state]


# A director as JSON. docs/adapt.md explains each key.

# Play never nears these bounds, and within them no sum overflows.
Count = Annotated[int, Field(ge=0, lt=2**48)]
Value = Annotated[float, Field(ge=-1e100, le=1e100)]
Credit = Annotated[float, Field(ge=0, le=1e50)]


class Learnt(Model):
    rewards: tuple[tuple[Value, ...], ...]
    values: tuple[Value, ...]
    transitions: tuple[tuple[Count, Count, Count, Count], ...]  # state, choice, next state, times
    ceiling: Count
    calm: Count

    def contradictions(self, states: int, part: Part) -> Iterator[str]:
        if [len(row) for row in self.rewards] != [len(part.choices)] * states:
            yield "rewards"
        if len(self.values) != states:
            yield "values"
        top = len(part.choices) - 1
        if not (0 if part.graded else top) <= self.ceiling <= top:
            yield "ceiling"
        for index, (state, choice, next_state, _) in enumerate(self.transitions):
            if max(state, next_state) >= states or choice >= len(part.choices):
                yield f"transitions.{index}"


class Queued(Model):
    number: Count
    state: Count
    choices: tuple[Count, ...]
    close_calls: Credit
    deaths: Credit


class Saved(Design):
    format: int
    learnt: tuple[Learnt, ...]
    queue: tuple[Queued, ...]
    started: Count
    stream: StreamState

    def contradictions(self) -> Iterator[str]:
        """The keys whose values contradict the rest."""
        if len(self.learnt) != len(self.parts):
            yield "learnt"
        for index, (learnt, part) in enumerate(zip(self.learnt, self.parts, strict=False)):
            yield from (f"learnt.{index}.{key}" for key in learnt.contradictions(self.states, part))
        sizes, numbers = [len(part.choices) for part in self.parts], set()
        for index, wave in enumerate(self.queue):
            if wave.number >= self.started or wave.number in numbers:
                yield f"queue.{index}.number"
            numbers.add(wave.number)
            if wave.state >= self.states:
                yield f"queue.{index}.state"
            if len(wave.choices) != len(sizes) or np.greater_equal(wave.choices, sizes).any():
                yield f"queue.{index}.choices"
