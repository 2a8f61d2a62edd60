"""The names that a level file gives to goals, boosters and pieces, in any letter case."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import Field

from levelcast.core.documents import as_typed, folded, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.games.match3.elements import Goal

Meaning = TypeVar("Meaning")
Value = TypeVar("Value")

_GOALS = {goal.name.lower(): goal for goal in Goal}
_GoalAmount = Annotated[int, Field(ge=1, le=10**9)]


def known_name(known: Mapping[str, Any], name: str, place: str) -> str:
    if folded(name) not in known:
        problem = f"unknown name {name!r:.60}"
        raise LevelcastError(problem, place=place, remedy=suggest(name, list(known)))
    return folded(name)


def by_meaning(
    known: Mapping[str, Meaning], entries: Mapping[str, Value], place: str
) -> dict[Meaning, Value]:
    found: dict[Meaning, Value] = {}
    for name, value in entries.items():
        meaning = known[known_name(known, name, place)]
        if meaning in found:
            problem = f"{folded(name)!r} appears twice"
            raise LevelcastError(problem, place=place, remedy="Keep one of the two")
        found[meaning] = value
    return found


def read_goals(amounts: Mapping[str, Any], *, jelly: int) -> dict[Goal, int]:
    for name in amounts:
        if folded(name) not in _GOALS:
            remedy = suggest(name, list(_GOALS))
            raise LevelcastError("unknown goal", place=f"goals.{name:.60}", remedy=remedy)
    goals = by_meaning(_GOALS, amounts, "goals")
    return {goal: _read_amount(goal, amount, jelly) for goal, amount in goals.items()}


def _read_amount(goal: Goal, amount: Any, jelly: int) -> int:
    place = f"goals.{goal.name.lower()}"
    if goal == Goal.JELLY and folded(amount) == "all":
        if not jelly:
            raise LevelcastError("the board has no jelly", place=place, remedy="Draw it in `jelly`")
        return jelly
    try:
        return validate(_GoalAmount, as_typed(amount, int))
    except LevelcastError:
        remedy = "Give a whole number above zero" + (", or `all`" if goal == Goal.JELLY else "")
        raise LevelcastError(f"found {amount!r:.60}", place=place, remedy=remedy) from None
