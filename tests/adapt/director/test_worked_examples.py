"""Every expected figure here is worked out by hand."""

import numpy as np
import pytest

from levelcast.adapt.director import Director, iterate_values

ONLY = {"name": "size", "choices": ["only"]}
SIZES = {"name": "size", "choices": [1, 2, 3], "graded": True}
HALVES = {"death_penalty": 10, "wave_cost": 1, "alpha1": 0.5, "alpha2": 0.75, "bonus": 0}


def learnt(director, key):
    return director.to_json()["learnt"][0][key]


def play_wave(director, state=0, then=0, **tally):
    wave = director.start_wave(state)
    director.report(**tally)
    director.finish_wave(wave.number, then)
    return wave.action["size"]


def solve(rewards, counts, discount, choices=2):
    transitions, values = np.zeros((2, 2, 2), np.int64), np.zeros(2)
    for where, count in counts.items():
        transitions[where] = count
    worths = iterate_values(np.array(rewards, float), transitions, values, discount, choices)
    return values.tolist(), worths.tolist()


def test_value_iteration_gives_up_a_reward_now_for_a_better_state():
    # V1 = 4 + V1/2 = 8.  V0 = 0 + (V0/4 + 3·V1/4)/2 = 24/7, and staying is worth 1 + 12/7.
    counts = {(0, 0, 0): 5, (0, 1, 0): 1, (0, 1, 1): 3, (1, 0, 1): 2, (1, 1, 0): 1}
    values, worths = solve([[1, 0], [4, 0]], counts, 0.5)
    assert values == pytest.approx([24 / 7, 8], abs=1e-5)
    assert worths[0] == pytest.approx([19 / 7, 24 / 7], abs=1e-5)
    assert worths[1] == pytest.approx([8, 12 / 7], abs=1e-5)


def test_an_untried_choice_is_taken_to_keep_the_state():
    values, _ = solve([[1, 0], [-3, -2]], {}, 0.5)
    assert values == pytest.approx([2, -4], abs=1e-5)


def test_a_closed_choice_adds_nothing_to_a_states_value():
    values, _ = solve([[1, 50], [2, 50]], {}, 0.5, choices=1)
    assert values == pytest.approx([2, 4], abs=1e-5)


def test_a_reward_is_smoothed_into_its_own_state_and_less_into_the_others():
    director = Director(3, [ONLY], HALVES)
    play_wave(director, state=0, then=2, close_calls=9)  # 9 − 1 = 8
    assert learnt(director, "rewards") == [[4], [2], [2]]
    play_wave(director, state=2, then=2, close_calls=5, deaths=1)  # 5 − 10 − 1 = −6
    assert learnt(director, "rewards") == [[1.5], [0], [-2]]


def test_transitions_are_counted_from_the_state_in_which_a_wave_was_sent():
    director = Director(3, [ONLY])
    for state, then in [(0, 1), (0, 1), (0, 2), (2, 0)]:
        play_wave(director, state, then)
    assert learnt(director, "transitions") == [[0, 0, 1, 2], [0, 0, 2, 1], [2, 0, 0, 1]]


def test_overlapping_waves_share_equally_and_may_end_in_any_order():
    director = Director(2, [ONLY], HALVES)
    director.report(close_calls=100)  # no wave is under way, so it is nobody's
    first = director.start_wave(0)
    director.report(close_calls=2)
    second = director.start_wave(1)
    director.report(close_calls=6, deaths=1)
    director.finish_wave(second.number, 1)  # 3 − 5 − 1 = −3
    assert learnt(director, "rewards") == [[-0.75], [-1.5]]
    director.report(close_calls=4)
    director.finish_wave(first.number, 1)  # 2 + 3 + 4 − 5 − 1 = 3
    assert learnt(director, "rewards") == [[1.125], [-0.375]]


def test_each_part_learns_the_whole_reward_for_its_own_choice():
    parts = [{"name": "size", "choices": [1, 2]}, {"name": "path", "choices": ["a", "b", "c"]}]
    director = Director(1, parts, HALVES, seed=3)
    wave = director.start_wave(0)
    director.report(close_calls=5)
    director.finish_wave(wave.number, 0)
    for part, tables in zip(parts, director.to_json()["learnt"], strict=True):
        expected = [2 * (choice == wave.action[part["name"]]) for choice in part["choices"]]
        assert tables["rewards"] == [expected]


def test_the_bonus_brings_back_a_choice_that_has_gone_unused():
    learning = HALVES | {"alpha1": 0, "bonus": 0.3}
    director = Director(1, [{"name": "size", "choices": [1, 2]}], learning)
    # Each wave earns 1, which the other choice passes after four bonuses.
    sizes = [play_wave(director, close_calls=2) for _ in range(5)]
    assert sizes == [sizes[0]] * 4 + [3 - sizes[0]]


def test_a_ceiling_rises_in_calm_and_falls_below_a_deadly_choice():
    director = Director(1, [SIZES], HALVES | {"patience": 2, "bonus": 5})
    ceilings, sizes = [], []
    for deaths in [0, 0, 0, 0, 1, 0, 1, 1]:
        sizes.append(play_wave(director, deaths=deaths))
        ceilings.append(learnt(director, "ceiling"))
    # Size 3 has the highest estimate from the fourth wave on, and is closed until the fifth.
    assert sizes == [1, 1, 2, 2, 3, 1, 2, 1]
    assert ceilings == [0, 1, 1, 2, 1, 1, 0, 0]


def test_a_part_that_is_not_graded_has_every_choice_open_throughout():
    first = {play_wave(Director(1, [SIZES | {"graded": False}], seed=seed)) for seed in range(20)}
    assert first == {1, 2, 3}
    director = Director(1, [SIZES | {"graded": False}])
    play_wave(director, deaths=1)
    assert learnt(director, "ceiling") == 2


def test_the_policy_comes_to_depend_on_the_state():
    director = Director(
        2, [{"name": "size", "choices": [0, 1]}], HALVES | {"bonus": 0.2, "alpha2": 0.98}
    )
    suited = []
    for number in range(200):
        state = number // 5 % 2
        wave = director.start_wave(state)
        suited.append(wave.action["size"] == state)
        director.report(close_calls=9 * suited[-1])
        director.finish_wave(wave.number, state)
    assert np.mean(suited[100:]) > 0.9
