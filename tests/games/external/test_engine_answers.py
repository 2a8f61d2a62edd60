"""Whatever an engine writes, the parser ends in a sound result or in our own error."""

import contextlib
import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levelcast.games.external.protocol import (
    FaultError,
    read_answer,
    read_hello,
    read_level,
    read_states,
)

HELLO = {
    "protocol": 1,
    "rules_version": 1,
    "level_suffixes": [".x"],
    "layers": [{"name": "colour", "size": 4, "interchangeable": True}, {"name": "ice", "size": 2}],
    "counters": [{"name": "ice", "is_goal": True}],
    "capabilities": ["goals_left", "move_cells"],
    "move_features": [{"name": "tiles", "size": 9}, {"name": "ice", "size": 2}],
    "level_features": ["area"],
}
LEVEL = {"move_limit": 3, "rows": 1, "columns": 2, "features": [2]}
STATE = {
    "status": "playing",
    "legal": [4, 7],
    "board": [3, 1, 0, 1],
    "counters": [1],
    "score": 10,
    "goals_left": 1,
    "cells": [0, 0, 0, 1, 0, 1, 0, 0],
    "features": [8, 1, 2, 0],
}
CHARACTERS = 'a_Z0 ."\\\n\x00\x1b\xe9\u2028\U0001f36c'  # all of Unicode is slow to set up
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 300)
    | st.integers()
    | st.floats()
    | st.text(CHARACTERS, max_size=5),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(CHARACTERS, max_size=3), inner)
    ),
    max_leaves=5,
)


def converse(hello=HELLO, level=LEVEL, play=None):
    def heard(fields):
        return read_answer(json.dumps({"id": 1} | fields).encode(), 1)

    greeting = read_hello(heard(hello))
    facts = read_level(heard(level), greeting)
    return read_states(
        heard({"states": [STATE] * 2} if play is None else play), greeting, facts, [3, 3]
    )


def slots(value):
    """Each container within `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def test_sound_answers_are_read_and_further_keys_ignored():
    states = converse(play={"states": [STATE, STATE | {"mood": "fine"}], "error": ""})
    assert [state.legal for state in states] == [[4, 7], [4, 7]]


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"status": "lost"}, "`status` as 'lost'.*'out_of_moves'"),
        ({"status": "won"}, "'won' with 2 legal moves"),
        ({"legal": []}, "'playing' with 0 legal moves"),
        ({"legal": [4, 4]}, "same legal move twice"),
        ({"legal": [4, -1]}, "`legal.1` as -1"),
        ({"legal": [4, 2**31]}, "`legal.1` as 2147483648"),
        ({"legal": [4, True]}, "`legal.1` as True"),
        ({"board": [3, 1, 0]}, "3 numbers in `board`, not 4"),
        ({"board": [3, 1, 0, 2]}, "2 in the layer 'ice'"),
        ({"counters": []}, "0 numbers in `counters`, not 1"),
        ({"goals_left": None}, "left out `goals_left`"),
        ({"goals_left": 1.5}, "`goals_left` as 1.5"),
        ({"cells": [0, 0, 0, 1]}, "4 numbers in `cells`, not 8"),
        ({"cells": [0, 0, 0, 1, 1, 0, 0, 0]}, "outside the board"),
        ({"features": [8, 1]}, "2 numbers in `features`, not 4"),
        ({"features": [1, 1, 1, 8]}, "8 for the feature 'ice'"),
    ],
)
def test_a_flawed_state_is_pinned_to_its_attempt(change, says):
    with pytest.raises(FaultError, match=says) as caught:
        converse(play={"states": [STATE, STATE | change]})
    assert caught.value.attempt == 1


@pytest.mark.parametrize(
    ("answers", "says"),
    [
        ({"hello": HELLO | {"capabilites": []}}, "Did you mean 'capabilities'"),
        ({"hello": HELLO | {"capabilities": ["undo"]}}, "'undo'.*'copy'"),
        ({"hello": HELLO | {"layers": HELLO["layers"] * 2}}, "'colour' appears twice"),
        ({"hello": HELLO | {"level_suffixes": ["../x"]}}, "level_suffixes"),
        ({"level": LEVEL | {"rows": 10**6}}, "`rows` as 1000000"),
        ({"level": LEVEL | {"features": []}}, "0 numbers in `features`, not 1"),
        ({"play": {"states": [STATE]}}, "1 states for 2 attempts"),
        ({"play": {}}, "left out `states`"),
    ],
)
def test_other_flaws_are_named(answers, says):
    with pytest.raises(FaultError, match=says):
        converse(**answers)


@pytest.mark.parametrize(
    "line",
    [b"", b"[]", b"\xff{}", b'{"id": NaN}', b'{"id": %s}' % (b"9" * 5000), b"[" * 100_000],
    ids=lambda line: repr(line[:12]),
)
def test_lines_that_are_no_answer(line):
    with pytest.raises(FaultError) as caught:
        read_answer(line, 1)
    assert len(caught.value.problem) < 400


@settings(max_examples=200)
@given(st.integers(0, 150), st.integers(0, 3), st.binary(max_size=4))
def test_any_damage_to_a_line_ends_in_a_state_or_a_fault(start, length, noise):
    line = json.dumps({"id": 1, "states": [STATE]}, separators=(",", ":")).encode()
    hello = read_hello(HELLO)
    with contextlib.suppress(FaultError):
        answer = read_answer(line[:start] + noise + line[start + length :], 1)
        assert len(read_states(answer, hello, read_level(LEVEL, hello), [3])) == 1


@settings(max_examples=100)
@given(st.data(), VALUES, st.booleans())
def test_any_value_anywhere_ends_in_sound_states_or_a_fault(data, value, remove):
    answers = copy.deepcopy([HELLO, LEVEL, {"states": [STATE, copy.deepcopy(STATE)]}])
    places = [slot for answer in answers for slot in slots(answer)]
    container, key = places[data.draw(st.sampled_from(range(len(places))))]
    if remove:
        del container[key]
    else:
        container[key] = value
    try:
        states, message = converse(*answers), ""
    except FaultError as fault:
        states, message = [], fault.problem
    assert message.isprintable()
    for state in states:
        assert len(bytes(state.board)) == 2 * len(answers[0]["layers"])
        assert len(set(state.legal)) == len(state.legal) > 0
