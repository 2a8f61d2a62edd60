"""A director as JSON. docs/adapt-director.md explains each key."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from levelcast.adapt.director.design import Design, Part
from levelcast.adapt.director.learner import PartLearner
from levelcast.adapt.stream import StreamState
from levelcast.core.documents import Model, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import DIRECTOR_FORMAT, refuse_other_format

# Play never nears these bounds, and within them no sum overflows.
Count = Annotated[int, Field(ge=0, lt=2**48)]
Worth = Annotated[float, Field(ge=-1e100, le=1e100)]
Credit = Annotated[float, Field(ge=0, le=1e50)]

_REMEDY = "Load a file as the director saved it, or start a new director"


class Learnt(Model):
    rewards: tuple[tuple[Worth, ...], ...]
    values: tuple[Worth, ...]
    transitions: tuple[tuple[Count, Count, Count, Count], ...]  # state, choice, next state, times
    ceiling: Count
    calm: Count

    @staticmethod
    def by(learner: PartLearner) -> dict[str, Any]:
        seen = np.nonzero(learner.transitions)
        return {
            "rewards": learner.rewards.tolist(),
            "values": learner.values.tolist(),
            "transitions": np.column_stack([*seen, learner.transitions[seen]]).tolist(),
            "ceiling": learner.ceiling,
            "calm": learner.calm,
        }

    def teach(self, learner: PartLearner) -> None:
        learner.rewards[:], learner.values[:] = self.rewards, self.values
        learner.ceiling, learner.calm = self.ceiling, self.calm
        for state, choice, next_state, times in self.transitions:
            learner.transitions[state, choice, next_state] = times

    def misfits(self, states: int, part: Part) -> Iterator[str]:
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

    def misfits(self) -> Iterator[str]:
        """The keys whose values contradict the rest."""
        if len(self.learnt) != len(self.parts):
            yield "learnt"
        for index, (learnt, part) in enumerate(zip(self.learnt, self.parts, strict=False)):
            yield from (f"learnt.{index}.{key}" for key in learnt.misfits(self.states, part))
        sizes, numbers = [len(part.choices) for part in self.parts], set()
        for index, wave in enumerate(self.queue):
            if wave.number >= self.started or wave.number in numbers:
                yield f"queue.{index}.number"
            numbers.add(wave.number)
            if wave.state >= self.states:
                yield f"queue.{index}.state"
            if len(wave.choices) != len(sizes) or np.greater_equal(wave.choices, sizes).any():
                yield f"queue.{index}.choices"


def checked(document: dict[str, Any], file: Path | None) -> Saved:
    refuse_other_format(document, DIRECTOR_FORMAT, file, remedy=_REMEDY)
    saved = validate(Saved, document, file=file)
    if place := next(saved.misfits(), None):
        raise LevelcastError("does not fit the rest", file=file, place=place, remedy=_REMEDY)
    return saved
