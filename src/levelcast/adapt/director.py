"""The wave director, which learns during a game what challenges its player."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, dataclass_transform

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from levelcast.adapt.stream import Stream, StreamState
from levelcast.core.documents import Model, Name, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import DIRECTOR_FORMAT, refuse_other_format

# An effect is the mean and variance of what it adds to close calls, then the same for the rest of
# the reward. Variances are relative to one wave's noise, which rare deaths make large in the rest.
CLOSE_CALLS, REST = 0, 2
PRIOR = {CLOSE_CALLS: 0.05, REST: 0.001}
GRADE = 0.7  # the close calls that each step up a graded part is first taken to add
STEEPNESS = 20  # deaths grow faster than close calls along a graded part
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
    """One thing to decide about a wave. A `graded` part lists its choices from the gentlest.

    A part that is `like` an earlier one has the same choices, and shares what is learnt of them.
    The choices of a `pace` part are times until the next wave, in any unit. With one, the director
    seeks reward for the time played, and not for each wave.
    """

    name: Name
    choices: Annotated[
        tuple[Annotated[Choice, BeforeValidator(_plain)], ...], Field(min_length=1, max_length=64)
    ]
    graded: bool = False
    like: Name | None = None
    pace: bool = False

    _check_order = field_validator("choices", mode="before")(_ordered)

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if len(set(self.choices)) < len(self.choices):
            raise ValueError("has the same choice twice. List each once")
        if self.pace and any(isinstance(it, str) or not 1e-6 <= it <= 1e9 for it in self.choices):
            raise ValueError("sets the pace, so its choices are times. Give numbers above 0")
        return self


class Learning(Model, metaclass=_Explained):
    """Amounts are in close calls."""

    death_penalty: Amount = 30.0
    wave_cost: Amount = 1.0
    exploration: Amount = 0.3
    memory: Rate = 0.99  # the share of old evidence that each wave leaves
    patience: Annotated[int, Field(ge=1, le=10**6)] = 12  # waves in a row that raise a ceiling

    def reward(self, close_calls: float, deaths: float, waves: float = 1) -> float:
        return close_calls - self.death_penalty * deaths - self.wave_cost * waves


class Design(Model):
    states: Annotated[int, Field(ge=1, le=100)]
    parts: Annotated[tuple[Part, ...], Field(min_length=1, max_length=32)]
    learning: Learning = Learning()
    factors: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Field(max_length=8)] = ()

    _check_order = field_validator("parts", mode="before")(_ordered)

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        earlier: dict[str | None, Part] = {}
        for part in self.parts:
            if part.name in earlier:
                raise ValueError("two parts have the same name. Rename one")
            twin = part.model_copy(update={"name": part.like, "like": None})
            if part.like and earlier.get(part.like) != twin:
                raise ValueError(f"{part.name} is not like {part.like}. Name its first twin")
            earlier[part.name] = part
        if sum(part.pace for part in self.parts) > 1:
            raise ValueError("two parts set the pace. Keep one")
        if self.factors and math.prod(self.factors) != self.states:
            raise ValueError("the factors do not multiply to `states`. Change one or the other")
        return self

    def rows(self, state: int) -> list[int]:
        """The rows of effects that apply: the one for all states, and one for each factor."""
        rows, first = [0], 1
        for size in reversed(self.factors or (self.states,)):
            rows.append(first + state % size)
            state, first = state // size, first + size
        return rows

    def unlearnt(self) -> list[dict[str, Any]]:
        """What a new director knows of each part, with the keys of `Learnt`."""
        learnt = []
        for part in self.parts:
            effects = [
                [
                    [GRADE * (part.graded and not row), PRIOR[CLOSE_CALLS], 0.0, PRIOR[REST]]
                    for _ in part.choices
                ]
                for row in range(0 if part.like else 1 + sum(self.factors or (self.states,)))
            ]
            ceiling = 0 if part.graded else len(part.choices) - 1
            learnt.append({"effects": effects, "ceiling": ceiling, "calm": 0})
        return learnt


class Wave(NamedTuple):
    number: int
    action: dict[str, Choice]  # by the part's name


class Director:
    """Chooses waves, and learns from how they went.

    It is a contextual bandit: Thompson sampling on two additive models, each a diagonal Kalman
    filter. One predicts close calls, which are many and soon learnt, and are worth what this
    player's deaths leave of them. The other predicts the rest of the reward.

    Args:
        states: How many states the player can be in. They are numbered from 0.
        parts: What there is to decide about a wave.
        learning: The reward, and the rates of learning.
        factors: The sizes of what makes up a state, such as (4, 3) for 3 * weapon + movement.
            States that have a factor's value in common share what is learnt.
        seed: Of its exploration.
    """

    def __init__(
        self,
        states: int,
        parts: Sequence[Part | Mapping[str, Any]],
        learning: Learning | Mapping[str, float] | None = None,
        *,
        factors: Sequence[int] = (),
        seed: int = 0,
    ) -> None:
        keys = {"states": states, "parts": parts, "learning": learning or {}, "factors": factors}
        self._design = validate(Design, keys)
        self._learnt = self._design.unlearnt()
        names = [part.name for part in self._design.parts]
        self._owners = [names.index(part.like or part.name) for part in self._design.parts]
        self._recent = Recent().model_dump()
        self._stream, self._started = Stream(seed), 0
        self._queue: dict[int, dict[str, Any]] = {}  # by number, with the keys of `Queued`

    def start_wave(self, state: int) -> Wave:
        """The wave to send now, to a player who is in `state`."""
        state = _whole("state", state, most=self._design.states - 1)
        choices = [self._choose(index, state) for index in range(len(self._learnt))]
        number, self._started = self._started, self._started + 1
        nothing_yet = {"close_calls": 0.0, "deaths": 0.0}
        self._queue[number] = {"state": state, "choices": choices, **nothing_yet}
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
        self._learn(wave)
        self._move_ceilings(wave)

    def _risk(self) -> float:
        """The penalty that has come with each close call of late."""
        penalty, recent = self._design.learning.death_penalty, self._recent
        return penalty * recent["deaths"] / (recent["close_calls"] + 2.5 * penalty + 1)

    def _choose(self, index: int, state: int) -> int:
        """The open choice with the best draw. A graded choice adds its effect to those below."""
        learning, risk = self._design.learning, self._risk()
        effects = self._learnt[self._owners[index]]["effects"]
        part, rows, scores = self._design.parts[index], self._design.rows(state), []
        recent, mean = self._recent, 0.0
        reward = learning.reward(recent["close_calls"], recent["deaths"], recent["waves"])
        rate = reward / recent["time"] if recent["time"] else 0.0
        for choice in range(self._learnt[index]["ceiling"] + 1):
            mean, variance = mean if part.graded else 0.0, 0.0
            value = 1 - risk * (2 + STEEPNESS * choice / len(part.choices) if part.graded else 1)
            for row in rows:
                close_calls, close_calls_variance, rest, _ = effects[row][choice]
                mean += value * close_calls + rest
                variance += close_calls_variance
            spread = learning.exploration * math.sqrt(variance)
            forgone = rate * float(part.choices[choice]) if part.pace else 0.0
            scores.append(mean - forgone + spread * (2 * self._stream.uniform() - 1))
        return scores.index(max(scores))

    def _learn(self, wave: Mapping[str, Any]) -> None:
        learning, rows = self._design.learning, self._design.rows(wave["state"])
        uses = Counter(
            (self._owners[index], row, step)
            for index, choice in enumerate(wave["choices"])
            for row in rows
            for step in range(0 if self._design.parts[index].graded else choice, choice + 1)
        )
        used = [(self._learnt[i]["effects"][row][step], n) for (i, row, step), n in uses.items()]
        chosen = zip(self._design.parts, wave["choices"], strict=True)
        time = next((part.choices[choice] for part, choice in chosen if part.pace), 0)
        latest = {**wave, "waves": 1, "time": time}
        for key, total in self._recent.items():
            self._recent[key] = total * learning.memory + latest[key]
        reward = learning.reward(wave["close_calls"], wave["deaths"])
        rest = reward - (1 - self._risk()) * wave["close_calls"]
        # From the usual, or the first choice tried would take the credit for all of them.
        excess = wave["close_calls"] - self._recent["close_calls"] / self._recent["waves"]
        for at, error in ((CLOSE_CALLS, excess), (REST, rest)):
            total = 1.0
            for effect, times in used:
                error -= times * effect[at]
                total += times * times * effect[at + 1]
            for effect, times in used:
                gain = times * effect[at + 1] / total
                effect[at] += gain * error
                effect[at + 1] *= 1 - gain * times
            for learnt in self._learnt:  # players change, so certainty fades
                for row in rows if learnt["effects"] else ():
                    for effect in learnt["effects"][row]:
                        effect[at + 1] += (1 - learning.memory) * (PRIOR[at] - effect[at + 1])

    def _move_ceilings(self, wave: Mapping[str, Any]) -> None:
        """Not in the paper. They keep a weak player alive while the director learns."""
        for part, it, choice in zip(self._design.parts, self._learnt, wave["choices"], strict=True):
            it["calm"] += part.graded
            if part.graded and wave["deaths"] > 0:
                it.update(ceiling=min(it["ceiling"], max(choice - 1, 0)), calm=0)
            elif it["calm"] >= self._design.learning.patience:
                it.update(ceiling=min(it["ceiling"] + 1, len(part.choices) - 1), calm=0)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": DIRECTOR_FORMAT,
            **self._design.model_dump(mode="json"),
            "learnt": deepcopy(self._learnt),
            "recent": dict(self._recent),
            "queue": [{"number": key, **deepcopy(wave)} for key, wave in self._queue.items()],
            "started": self._started,
            "stream": str(self._stream.state),
        }

    @classmethod
    def from_json(cls, document: dict[str, Any], *, file: Path | None = None) -> Self:
        remedy = "Load a file as the director saved it, or start a new director"
        if isinstance(document, dict) and document.get("format") == 1:
            try:
                document = _from_format_1(document, file)
            except (LookupError, ArithmeticError, TypeError, ValueError, AttributeError) as error:
                raise LevelcastError("is damaged", file=file, remedy=remedy) from error
        refuse_other_format(document, DIRECTOR_FORMAT, file, remedy=remedy)
        saved = validate(Saved, document, file=file)
        if place := next(saved.contradictions(), None):
            raise LevelcastError("does not fit the rest", file=file, place=place, remedy=remedy)
        director = cls(saved.states, saved.parts, saved.learning, factors=saved.factors)
        director._learnt = [learnt.model_dump(mode="json") for learnt in saved.learnt]
        director._recent = saved.recent.model_dump()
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


# A director as JSON. docs/adapt.md explains each key.

# Play never nears these bounds, and within them no sum overflows.
Count = Annotated[int, Field(ge=0, lt=2**48)]
Value = Annotated[float, Field(ge=-1e100, le=1e100)]
Credit = Annotated[float, Field(ge=0, le=1e50)]
Variance = Annotated[float, Field(ge=0, le=1)]


class Learnt(Model):
    effects: tuple[tuple[tuple[Value, Variance, Value, Variance], ...], ...]  # by row and choice
    ceiling: Count  # the last choice that is open
    calm: Count  # waves since a death, or since the ceiling was last due to rise


class Recent(Model):
    """Sums over the finished waves, which fade."""

    close_calls: Credit = 0.0
    deaths: Credit = 1.0  # assumed, so that it starts with care
    waves: Credit = 0.0
    time: Credit = 0.0


class Queued(Model):
    number: Count
    state: Count
    choices: tuple[Count, ...]
    close_calls: Credit
    deaths: Credit


class Saved(Design):
    format: int
    learnt: tuple[Learnt, ...]
    recent: Recent
    queue: tuple[Queued, ...]
    started: Count
    stream: StreamState

    def contradictions(self) -> Iterator[str]:
        """The keys whose values contradict the rest."""
        if len(self.learnt) != len(self.parts):
            yield "learnt"
        sizes, numbers = [len(part.choices) for part in self.parts], set()
        for index, (learnt, new) in enumerate(zip(self.learnt, self.unlearnt(), strict=False)):
            if list(map(len, learnt.effects)) != list(map(len, new["effects"])):
                yield f"learnt.{index}.effects"
            if not new["ceiling"] <= learnt.ceiling < sizes[index]:
                yield f"learnt.{index}.ceiling"
        for index, wave in enumerate(self.queue):
            if wave.number >= self.started or wave.number in numbers:
                yield f"queue.{index}.number"
            numbers.add(wave.number)
            if wave.state >= self.states:
                yield f"queue.{index}.state"
            if len(wave.choices) != len(sizes) or np.greater_equal(wave.choices, sizes).any():
                yield f"queue.{index}.choices"


def _from_format_1(old: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """Each state's Q-values, less their mean, become its effects on the rest of the reward."""
    dropped = ("alpha1", "alpha2", "bonus", "discount")
    learning = {key: value for key, value in old["learning"].items() if key not in dropped}
    design = validate(Design, {"states": old["states"], "parts": old["parts"]}, file=file)
    learnt = design.unlearnt()
    for part, was, now in zip(design.parts, old["learnt"], learnt, strict=True):
        now.update(ceiling=was["ceiling"], calm=was["calm"])
        tries, ahead = np.zeros((2, design.states, len(part.choices)))
        for effect in now["effects"][0]:
            effect[CLOSE_CALLS] = 0.0  # a newcomer's assumptions would swamp what it has learnt
        for state, choice, after, times in np.array(was["transitions"], np.uint64).tolist():
            tries[state, choice] += times
            ahead[state, choice] += times * was["values"][after]
        ahead = np.where(tries, ahead / np.maximum(tries, 1), np.reshape(was["values"], (-1, 1)))
        q_values = np.reshape(was["rewards"], tries.shape) + old["learning"]["discount"] * ahead
        for row, values in zip(now["effects"][1:], q_values.tolist(), strict=True):
            mean = math.fsum(values) / len(values)
            bases = [values[0], *values[:-1]] if part.graded else [mean] * len(values)
            for effect, value, base in zip(row, values, bases, strict=True):
                effect[REST] = 0.2 * (value - base)  # noisy, and in full never unlearnt
    return old | {"format": 2, "learning": learning, "learnt": learnt, "recent": {}}
