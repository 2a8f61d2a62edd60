"""YAML as people save and paste it, and the likely cause when it cannot be read."""

import re

import yaml

from levelcast.core.errors import LevelcastError
from levelcast.core.files import too_large
from levelcast.core.limits import MOST_DEPTH, MOST_LEVEL_BYTES
from levelcast.core.spelling import folded
from levelcast.core.yaml_values import Entry, load_entries

# What text picks up on a web page: no-break and wide spaces, and marks with no width.
_PASTED = str.maketrans("\u00a0\u202f\u3000", "   ", "\u200b\u2060\ufeff")
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FENCE = re.compile(r"(?m)^```\w*$")
_LINES_SEARCHED = 100  # for the cause, when the parser points at none
_CAUSES = (
    (r" *\t", "a tab among lines that are indented with spaces", "Indent with spaces alone"),
    (r"(<{7}|={7}|>{7})", "an unfinished merge", "Keep one side of it"),
    (r" *\w+:[^\s/\\]", "no space after the colon", "Write `key: value`"),
    (r" *\w+ *[=\uff1a]", "no colon after the key", "Write `key: value`"),
    (r'[^"]*"[^"]*\\', "a backslash inside double quotes", "Use single quotes, or / in a path"),
)


def parse_entries(text: str) -> dict[str, Entry]:
    """A document's entries by their keys, which are in lower case, with `_` between words."""
    if len(text) > MOST_LEVEL_BYTES:
        raise too_large(MOST_LEVEL_BYTES)
    text = plain_yaml(text)
    lines = text.split("\n")
    try:
        entries = load_entries(text + "\n")
    except yaml.MarkedYAMLError as error:
        raise _diagnose(error, lines) from None
    if entries is None:
        raise _known_cause(lines, range(len(lines))[:_LINES_SEARCHED]) or no_mapping()
    found: dict[str, Entry] = {}
    for entry in entries:
        if found.setdefault(folded(entry.key), entry) is not entry:
            problem = f"the key {entry.key!r:.60} appears twice"
            raise LevelcastError(problem, place=f"line {entry.line}", remedy="Keep one of the two")
    return found


def no_mapping() -> LevelcastError:
    return LevelcastError("holds no keys and values", remedy="Check that this is the right file")


def plain_yaml(text: str) -> str:
    """Without what editors and pasting add. Each line keeps its number, for the messages."""
    lines = _LINE_END.split(text.translate(_PASTED))
    text = _FENCE.sub("", "\n".join(line.rstrip(" \t") for line in lines))
    if found := _UNPRINTABLE.search(text):
        line = 1 + text.count("\n", 0, found.start())
        raise LevelcastError(
            f"has the control character {found[0]!r}",
            place=f"line {line}",
            remedy="Remove it, or save the file as plain UTF-8 text",
        )
    if re.search("(?m)^ ", text):  # then a tab's width would be a guess
        return text
    return re.sub("(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)


def _diagnose(error: yaml.MarkedYAMLError, lines: list[str]) -> LevelcastError:
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may get there first
        return LevelcastError(f"is nested more than {MOST_DEPTH} deep", remedy="Flatten it")
    # The parser notices a fault at or after its line, and knows where the part at fault began.
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    suspects = [min(mark.line, len(lines) - 1) for mark in marks]
    return _known_cause(lines, [*suspects, *(line - 1 for line in suspects if line)]) or (
        LevelcastError(
            f"not valid YAML ({' '.join(filter(None, (error.context, error.problem)))})",
            place=f"line {suspects[0] + 1}" if suspects else "",
            remedy="Check the indentation, brackets and quotes there",
        )
    )


def _known_cause(lines: list[str], suspects: list[int] | range) -> LevelcastError | None:
    for index in suspects:
        for pattern, cause, remedy in _CAUSES:
            if re.match(pattern, lines[index]):
                place = f"line {index + 1}"
                return LevelcastError(f"not valid YAML ({cause})", place=place, remedy=remedy)
    return None
