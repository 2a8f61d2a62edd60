import functools
import json
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from levelcast.adapt.director import Director, Learning, Part
from levelcast.core.errors import LevelcastError

PARTS = [
    {"name": "path", "choices": ["weave", "chase"]},
    {"name": "gap", "choices": [4, 2.5, 1], "graded": True, "pace": True},
    {"name": "exit", "choices": ["weave", "chase"], "like": "path"},
]
EVENTS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9), st.booleans()), max_size=25)


def play(director, events):
    """Each event starts a wave. Two stay under way."""
    waves = []
    for state, close_calls, died in events:
        waves.append(director.start_wave(state))
        director.report(close_calls=close_calls, deaths=int(died))
        if waves[-1].number >= 2:
            director.finish_wave(waves[-1].number - 2, state)
    return waves


def midgame():
    director = Director(3, PARTS, seed=1)
    play(director, [(0, 3, False), (1, 2, True), (2, 0, False), (1, 5, False)])
    return director


@given(EVENTS, EVENTS, st.integers())
def test_a_director_read_from_json_goes_on_exactly_as_the_original(before, after, seed):
    director = Director(3, PARTS, {"patience": 1}, seed=seed)
    play(director, before)
    restored = Director.from_json(json.loads(json.dumps(director.to_json())))
    assert play(restored, after) == play(director, after)
    assert restored.to_json() == director.to_json()


def test_it_saves_to_a_file_and_loads(tmp_path):
    midgame().save(tmp_path / "director.json")
    assert Director.load(str(tmp_path / "director.json")).to_json() == midgame().to_json()


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["format"], 3, "Upgrade levelcast"),
        (["states"], 4, "learnt.0.effects: does not fit"),
        (["parts", 1, "choices", 0], True, "parts.1.choices.0: found True"),
        (["learning", "memory"], 2, "learning.memory: found 2"),
        (["learnt"], [], "learnt: does not fit"),
        (["learnt", 0, "effects", 0, 0, 1], -1, "learnt.0.effects.0.0.1: found"),
        (["format"], 1, "is damaged"),
        (["learnt", 0, "ceiling"], 0, "learnt.0.ceiling: does not fit"),
        (["learnt", 1, "ceiling"], 3, "learnt.1.ceiling: does not fit"),
        (["queue", 1, "number"], 2, "queue.1.number: does not fit"),
        (["started"], 3, "queue.1.number: does not fit"),
        (["queue", 0, "state"], 3, "queue.0.state: does not fit"),
        (["queue", 0, "choices"], [0, 3, 0], "queue.0.choices: does not fit"),
        (["queue", 0, "choices"], [0], "queue.0.choices: does not fit"),
        (["stream"], 12, "stream: .* in quotes"),
    ],
)
def test_a_damaged_file_is_refused_with_its_name_and_the_place(tmp_path, path, value, message):
    document = midgame().to_json()
    functools.reduce(operator.getitem, path[:-1], document)[path[-1]] = value
    (tmp_path / "saved.json").write_text(json.dumps(document))
    with pytest.raises(LevelcastError, match=f"saved.json.*{message}"):
        Director.load(tmp_path / "saved.json")


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ((0, PARTS), "states: found 0"),
        ((3, []), "parts: is empty"),
        ((3, PARTS * 2), "same name"),
        ((3, {Part(**part) for part in PARTS}), "parts: is a set"),
        ((3, [{"name": "gap", "choices": [1, 1]}]), "parts.0: has the same choice twice"),
        ((3, PARTS[::-1]), "exit is not like path"),
        ((3, [PARTS[0] | {"pace": True}]), "Give numbers above 0"),
        ((3, [PARTS[1], PARTS[1] | {"name": "lull"}]), "two parts set the pace"),
    ],
)
def test_a_faulty_design_is_refused(design, message):
    with pytest.raises(LevelcastError, match=message):
        Director(*design)


@pytest.mark.parametrize(
    ("model", "fields", "message"),
    [
        (Part, {"name": "enemy type", "choices": ["a"]}, "name: found 'enemy type'. Use only"),
        (Part, {}, "name: this key is missing"),
        (Part, {"name": "a", "choices": ()}, "choices: is empty"),
        (Part, {"name": "a", "choices": ("b", "b")}, "same choice twice"),
        (Part, {"name": "a", "choices": {"easy", "hard"}}, "choices: is a set"),
        (Part, {"name": "a", "choices": (True, False)}, "choices.0: found True"),
        (Part, {"name": "a", "choices": np.array([True])}, "choices.0: found .*True"),
        (Part, {"name": "a", "choices": ("boss", None)}, "choices.1: found None"),
        (Part, {"name": "a", "choices": (1, np.nan)}, "choices.1: found nan"),
        (Learning, {"death_penality": 3}, "Did you mean 'death_penalty'"),
    ],
)
def test_a_faulty_part_or_learning_is_refused_when_it_is_made(model, fields, message):
    with pytest.raises(LevelcastError, match=message):
        model(**fields)


@pytest.mark.parametrize("choice", [9, 2.5, "9"])
def test_a_choice_from_numpy_comes_back_as_the_plain_value(choice):
    chosen = Director(1, [Part(name="a", choices=np.array([choice]))]).start_wave(0).action["a"]
    assert (chosen, type(chosen)) == (choice, type(choice))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda director: director.start_wave(3), "state: found 3.* from 0 to 2"),
        (lambda director: director.start_wave(-1), "state: found -1"),
        (lambda director: director.report(close_calls=float("nan")), "close_calls: found nan"),
        (lambda director: director.report(close_calls=1, deaths=-1), "deaths: found -1"),
        (lambda director: director.finish_wave(0, 0), "wave 0 is not under way"),
        (lambda director: director.finish_wave(3, 7), "state: found 7"),
    ],
)
def test_a_refused_call_changes_nothing(call, message):
    director = midgame()
    with pytest.raises(LevelcastError, match=message):
        call(director)
    assert director.to_json() == midgame().to_json()
