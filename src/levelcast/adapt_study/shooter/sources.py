"""Where waves come from: the director, or something to compare it with."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, Protocol, get_args

from levelcast.adapt.director.design import Choice, Learning, Part
from levelcast.adapt.director.director import Director, Wave
from levelcast.adapt.stream import Stream
from levelcast.adapt_study.shooter.waves import PARTS, STATES

Source = Literal["director", "random", "fixed"]
SOURCES: tuple[Source, ...] = get_args(Source)

_STAGE = 10  # waves of the fixed script between steps in count and pace


class WaveSource(Protocol):
    def start_wave(self, state: int) -> Wave: ...
    def report(self, *, close_calls: int, deaths: int) -> None: ...
    def finish_wave(self, number: int, state: int) -> None: ...


class _Deaf:
    """Takes no notice of how its waves go."""

    def report(self, *, close_calls: int, deaths: int) -> None:
        return

    def finish_wave(self, number: int, state: int) -> None:
        return


class _Baseline(_Deaf, ABC):
    _started = 0

    @abstractmethod
    def _choose(self, part: Part) -> Choice: ...

    def start_wave(self, state: int) -> Wave:
        wave = Wave(self._started, {part.name: self._choose(part) for part in PARTS})
        self._started += 1
        return wave


class RandomWaves(_Baseline):
    """Any wave that the director could send, each as likely as the next."""

    def __init__(self, seed: int) -> None:
        self._stream = Stream(seed)

    def _choose(self, part: Part) -> Choice:
        return part.choices[self._stream.below(len(part.choices))]


class GentleWaves(RandomWaves):
    """Random, but always the fewest enemies at the longest gap: what mere ease achieves."""

    def _choose(self, part: Part) -> Choice:
        return part.choices[0] if part.graded else super()._choose(part)


class FixedWaves(_Baseline):
    """One script for everybody: waves grow and quicken by stages, and the other parts vary."""

    def __init__(self) -> None:
        self._script = Stream(0)

    def _choose(self, part: Part) -> Choice:
        if part.graded:
            return part.choices[min(self._started // _STAGE, len(part.choices) - 1)]
        return part.choices[self._script.below(len(part.choices))]


class FrozenDirector(_Deaf):
    """Goes on choosing by what a director has learnt so far."""

    def __init__(self, director: Director) -> None:
        state = director.to_json()
        state["learning"]["bonus"] = 0
        self._director = Director.from_json(state)

    def start_wave(self, state: int) -> Wave:
        return self._director.start_wave(state)


class CeilingsAlone(Director):
    """Every reward is zero, so each choice is drawn by lot from those under its ceiling."""

    def __init__(self, seed: int) -> None:
        super().__init__(STATES, PARTS, Learning(death_penalty=0, wave_cost=0, bonus=0), seed=seed)

    def report(self, *, close_calls: int = 0, deaths: int = 0) -> None:
        super().report(deaths=deaths)


def shooter_director(seed: int) -> Director:
    return Director(STATES, PARTS, seed=seed)


def papers_director(seed: int) -> Director:
    """As published, with no part graded. It does best with settings of its own."""
    parts = [part.model_copy(update={"graded": False}) for part in PARTS]
    return Director(STATES, parts, Learning(death_penalty=40, alpha1=0.8, alpha2=0.85), seed=seed)


# Each takes a seed. People play against those of `Source`.
DIRECTORS: dict[str, Callable[[int], Director]] = {
    "director": shooter_director,
    "paper": papers_director,
    "ceilings": CeilingsAlone,
}
ARMS: dict[str, Callable[[int], WaveSource]] = {
    **DIRECTORS,
    "random": RandomWaves,
    "fixed": lambda _: FixedWaves(),
    "gentle": GentleWaves,
}
