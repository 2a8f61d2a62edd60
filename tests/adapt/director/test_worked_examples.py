"""Figures worked out by hand, and made-up players whose best waves are known."""

import pytest

from levelcast.adapt.director import Director
from levelcast.core.errors import LevelcastError

ONLY = {"name": "size", "choices": ["only"]}
SIZES = {"name": "size", "choices": [1, 2, 3], "graded": True}
KINDS = {"name": "size", "choices": [0, 1]}


def play_wave(director, state=0, player=lambda size: (0, 0)):
    wave = director.start_wave(state)
    close_calls, deaths = player(wave.action["size"])
    director.report(close_calls=close_calls, deaths=deaths)
    director.finish_wave(wave.number, state)
    return wave.action["size"]


def test_an_error_is_shared_by_the_effects_used_and_twins_count_twice():
    twins = [ONLY, ONLY | {"name": "twin", "like": "size"}]
    new = Director(2, twins, {"death_penalty": 0, "memory": 0.5}).to_json()
    director = Director.from_json(new | {"recent": {"waves": 2}})
    play_wave(director, 1, lambda size: (28, 0))  # 14 more than the mean
    # The gain is 2 × 0.05 / (1 + 2 × 4 × 0.05) = 1/14. The variance loses 1/7, and regains half.
    (shared,), (other,), (own,) = director.to_json()["learnt"][0]["effects"]
    assert shared == own
    assert own[:3] == pytest.approx([1, 0.05 * 13 / 14, -0.002 / 1.008])
    assert other == [0, 0.05, 0, 0.001]


def test_overlapping_waves_share_equally():
    director = Director(1, [ONLY])
    director.report(close_calls=100)  # no wave is under way, so it is nobody's
    for close_calls, deaths in [(2, 0), (6, 1)]:
        director.start_wave(0)
        director.report(close_calls=close_calls, deaths=deaths)
    shares = [(wave["close_calls"], wave["deaths"]) for wave in director.to_json()["queue"]]
    assert shares == [(5, 0.5), (3, 0.5)]


def test_a_ceiling_rises_in_calm_and_falls_below_a_deadly_choice():
    director, ceilings = Director(1, [SIZES], {"patience": 2, "death_penalty": 0}), []
    for deaths in [0, 0, 0, 0, 1, 0, 1, 1]:
        play_wave(director, player=lambda size, deaths=deaths: (2 * size, deaths))
        ceilings.append(director.to_json()["learnt"][0]["ceiling"])
    assert ceilings == [0, 1, 1, 2, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("part", "player", "best"),
    [
        (KINDS, lambda size: (5 + size, 0), 1),
        (KINDS, lambda size: (6 - size, 0), 0),
        (KINDS, lambda size: (1 + 3 * size, size), 0),
        (KINDS, lambda size: (2, 1 - size), 1),  # deadly, with no more close calls to tell of it
        (SIZES, lambda size: (2 * size - 2, 0), 3),  # bored by the gentlest
        (KINDS | {"choices": [2, 5], "pace": True}, lambda size: (3, 0), 2),
        (KINDS | {"choices": [2, 5], "pace": True}, lambda size: (0, 0), 5),
    ],
)
def test_it_settles_on_the_best_choice(part, player, best):
    director = Director(1, [part])
    sizes = [play_wave(director, player=player) for _ in range(250)]
    assert sizes[200:].count(best) >= 45


def test_what_is_learnt_of_a_factor_holds_in_states_never_seen():
    director = Director(4, [KINDS], factors=(2, 2))
    for state in [0, 2] * 100:
        play_wave(director, state, lambda size, state=state: (9 * (size == state // 2), 0))
    assert [director.start_wave(state).action["size"] for state in [1, 3] * 5] == [0, 1] * 5
    with pytest.raises(LevelcastError, match="do not multiply"):
        Director(5, [KINDS], factors=(2, 2))
