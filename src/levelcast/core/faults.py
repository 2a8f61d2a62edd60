"""What to do about a value that a model refuses: respell it, or say what is wrong.

Only the model knows whether `0,5` is a number or a name, so its refusals steer the respelling.
"""

import difflib
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import ErrorDetails

from levelcast.core import spelling
from levelcast.core.errors import LevelcastError

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"

_LONGEST_RESPELT = 100
_READERS: dict[str, Callable[[object], Sequence[Any]]] = {
    "int_parsing": spelling.whole_numbers,
    "float_parsing": spelling.numbers,
    "date_parsing": spelling.dates,
    "date_from_datetime_parsing": spelling.dates,
    "date_from_datetime_inexact": spelling.dates,
}
_REMEDIES = {
    "int_parsing": "Give a whole number",
    "int_from_float": "Give a whole number",
    "float_parsing": "Give a number, such as 0.25",
    "bool_parsing": "Write true or false",
    **{kind: "Write a date such as 2025-01-31" for kind in _READERS if kind.startswith("date")},
}


class UnknownKeyError(ValueError):
    def __init__(self, key: object, known: list[str]) -> None:
        self.known = known
        super().__init__(f"unknown key {key!r:.60}. {suggest(str(key), known)}")


class TruthAsNumberError(ValueError):
    def __init__(self, key: str) -> None:
        self.key = key
        super().__init__("found true or false. Give a number")


def suggest(word: str, known: list[str]) -> str:
    """The remedy for a name that is not among `known`."""
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."


def respell(root: list[Any], fault: ErrorDetails) -> bool:
    """Mend the document `root[0]` in place, if the fault is a spelling with just one reading."""
    holder: Any = root
    key: str | int = 0
    for part in fault["loc"]:  # which also names the members of unions
        if _holds(holder[key], part):
            holder, key = holder[key], part
    value, context = holder[key], fault.get("ctx", {})
    if isinstance(value, dict):
        if isinstance(context.get("error"), UnknownKeyError):
            return _respell_keys(value, context["error"].known)
        if "discriminator" not in context:
            return False
        (tag,) = _words(context["discriminator"])
        if tag not in value:
            return _respell_keys(value, [tag])
        holder, key, value = value, tag, value[tag]
    elif value != fault["input"]:
        return False
    readings = _readings(value, fault)
    if len(readings) != 1 or readings[0] == value:
        return False
    holder[key] = readings[0]
    return True


def explain(fault: ErrorDetails, file: Path | str | None) -> LevelcastError:
    kind, found, place = fault["type"], fault["input"], list(fault["loc"])
    problem, remedy = f"found {found!r:.60}", fault["msg"].replace("Input should", "It should")
    if kind == "value_error":
        error = fault["ctx"]["error"]
        problem, remedy = str(error), ""
        place += [error.key] if isinstance(error, TruthAsNumberError) else []
    elif kind == "missing":
        listed = isinstance(found, list)
        problem, remedy = f"this {'item' if listed else 'key'} is missing", "Add it"
    elif found is None:
        problem = "has no value"
    elif len(readings := _readings(found, fault)) > 1:
        problem = f"{found!r} can mean {' or '.join(map(str, readings))}"
        remedy = "Write the one that you mean"
    elif kind == "string_type" and isinstance(found, int | float):
        remedy = "It should be text: put it in quotes"
    elif fault.get("ctx", {}).get("pattern") == NAME_PATTERN:
        remedy = "Use only the letters A to Z, digits, and after the first of them _ and -"
    else:
        remedy = _REMEDIES.get(kind, remedy)
    where = ".".join(f"{part!s:.60}" for part in place)
    return LevelcastError(problem, file=file, place=where, remedy=remedy)


def _holds(value: Any, part: str | int) -> bool:
    if isinstance(value, list):
        return isinstance(part, int) and part < len(value)
    return isinstance(value, dict) and part in value


def _respell_keys(mapping: dict[Any, Any], known: list[str]) -> bool:
    before = list(mapping)
    for key in before:
        if (ours := spelling.among(key, known)) and ours not in mapping:
            mapping[ours] = mapping.pop(key)
    return list(mapping) != before


def _readings(value: object, fault: ErrorDetails) -> Sequence[Any]:
    if not isinstance(value, str | int | float) or len(str(value)) > _LONGEST_RESPELT:
        return []
    kind, context = fault["type"], fault.get("ctx", {})
    if kind in ("literal_error", "union_tag_invalid"):
        choices = context.get("expected") or context["expected_tags"]
        word = spelling.among(value, _words(choices))
        return [word] if word else []
    return _READERS[kind](value) if kind in _READERS else []


def _words(listing: str) -> list[str]:
    """From pydantic's `'a', 'b' or 'c'`."""
    return re.findall("'([^']*)'", listing)
