"""From JSON to plain values, within limits."""

import json
from typing import Any

from levelcast.core.errors import LevelcastError
from levelcast.core.limits import MOST_DEPTH, MOST_DIGITS

_EXPORT_AGAIN = "Mend it, or export the file again"
_CAUSES = {"/": "a comment", "`": "a code fence", "}": "a comma too many", "]": "a comma too many"}


def load_json(text: str) -> Any:
    try:
        document = json.loads(text, object_pairs_hook=_mapping, parse_int=_whole_number)
    except json.JSONDecodeError as error:
        cause = _CAUSES.get(text[error.pos : error.pos + 1]) if _wants_more(error) else None
        raise LevelcastError(
            f"not valid JSON ({cause or error.msg})",
            place=f"line {error.lineno}, column {error.colno}",
            remedy=_EXPORT_AGAIN,
        ) from None
    except RecursionError:
        raise _too_deep() from None
    layer = [document]
    for _ in range(MOST_DEPTH):
        layer = [inner for outer in layer for inner in _collections_in(outer)]
    if layer:
        raise _too_deep()
    return document


def _wants_more(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith(("Expecting value", "Expecting property"))


def _collections_in(value: Any) -> list[Any]:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [item for item in items if isinstance(item, dict | list)]


def _too_deep() -> LevelcastError:
    return LevelcastError(f"is nested more than {MOST_DEPTH} deep", remedy=_EXPORT_AGAIN)


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    for key, value in pairs if len(mapping) < len(pairs) else ():
        if value is not mapping[key] and value != mapping[key]:
            raise LevelcastError(f"the key {key!r:.60} has two values", remedy="Keep one")
    return mapping


def _whole_number(digits: str) -> int:
    if len(digits.lstrip("-")) > MOST_DIGITS:
        problem = f"the number {digits:.12}... has more than {MOST_DIGITS} digits"
        raise LevelcastError(problem, remedy=_EXPORT_AGAIN)
    return int(digits)
