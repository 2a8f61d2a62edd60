import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from levelcast.adapt.shooter import ENEMY_PARTS, Shooter
from levelcast.adapt.shooter_rules import Enemy, Formation, Key, Route, Weapon

# The ship starts at (100, 180), with a radius of 8.


def wave_of(formation, route, count, enemies, gap):
    kinds = {"formation": formation, "path": route} | dict(zip(ENEMY_PARTS, enemies, strict=True))
    return {part: kind.name.lower() for part, kind in kinds.items()} | {"count": count, "gap": gap}


def facing(enemy=Enemy.DRONE, *, at, route=Route.STRAIGHT, lives=8):
    """A game with an enemy at each of the places."""
    game = Shooter(0, lives)
    game.send(0, wave_of(Formation.LINE, route, len(at), (enemy,) * 3, gap=1000))
    for hazard, (x, y) in zip(game.world["hazards"], at, strict=False):
        hazard["x"], hazard["y"] = x, y
    return game


def hold(game, ticks, keys=0):
    """Play on past the ends of waves, with no new wave falling due."""
    for _ in range(ticks):
        game.take_ended_waves()
        game.world["next_wave"] = 10**9
        game.play([keys])
    return game.frame()


def ship(frame):
    return frame["ship"]["x"], frame["ship"]["y"]


def test_the_ship_is_no_faster_on_a_diagonal_and_stays_on_the_field():
    assert ship(hold(Shooter(0), 10, Key.UP)) == (100, 130)
    assert ship(hold(Shooter(0), 10, Key.DOWN | Key.RIGHT)) == (135.4, 215.4)
    assert ship(hold(Shooter(0), 10, Key.LEFT | Key.RIGHT)) == (100, 180)
    assert ship(hold(Shooter(0), 150, Key.UP | Key.RIGHT)) == (480, 8)


@pytest.mark.parametrize(
    ("offset", "close_calls", "deaths"), [(17, 0, 1), (19, 1, 0), (41, 1, 0), (43, 0, 0)]
)
def test_a_drone_kills_within_18_pixels_and_is_a_close_call_within_42(offset, close_calls, deaths):
    game = facing(at=[(190, 180 + offset)])
    assert hold(game, 70)["lives"] == 8 - deaths
    assert game.tally == (close_calls, deaths)


def test_a_death_gives_two_seconds_in_which_nothing_kills_or_counts():
    # At 3 pixels a tick, two touch the ship from ticks 1 and 61. The third passes near it.
    game = facing(at=[(120, 180), (300, 180), (150, 210)])
    assert hold(game, 60)["ship"]["safe"]
    hold(game, 1)
    assert game.tally == (0, 1)
    hold(game, 1)
    assert game.tally == (0, 2)


def test_the_game_ends_with_the_last_life():
    game = facing(at=[(150, 180), (600, 20)], lives=1)
    assert game.play([0] * 50) == 11  # 50 pixels, less both radii, at 3 a tick
    assert game.over
    assert (game.play([0]), game.wave_due) == (0, False)


@pytest.mark.parametrize(
    ("enemy", "key", "health"),
    [
        (Enemy.SHELL, Key.WEAPON_1, 7.5 / 8),  # resisted
        (Enemy.SHELL, Key.WEAPON_2, 6 / 8),
        (Enemy.SHELL, Key.WEAPON_3, 2 / 8),
        (Enemy.GUNNER, Key.WEAPON_2, 3.5 / 4),  # resisted
        (Enemy.BOMBER, Key.WEAPON_3, 4.5 / 6),  # resisted
        (Enemy.DART, Key.WEAPON_4, 1.5 / 2),  # resisted
    ],
)
def test_a_shot_does_its_damage_and_a_quarter_of_it_if_resisted(enemy, key, health):
    game = facing(enemy, at=[(400, 180)])
    hold(game, 1, key | Key.FIRE)
    assert hold(game, 30)["enemies"][0]["health"] == round(health, 2)


def test_frost_halves_the_speed_of_those_that_do_not_resist_it():
    speeds = []
    for enemy in (Enemy.DRONE, Enemy.DART):
        game = facing(enemy, at=[(400, 180)])
        hold(game, 1, Key.WEAPON_4 | Key.FIRE)
        speeds.append(hold(game, 25)["enemies"][0]["vx"])
    assert speeds == [-1.5, -5.5]


def test_a_weapon_reloads_and_the_fan_fires_three_shots():
    assert len(hold(Shooter(0), 13, Key.FIRE)["shots"]) == 3  # on ticks 1, 7 and 13
    fan = hold(Shooter(0), 13, Key.FIRE | Key.WEAPON_2)["shots"]
    assert sorted((shot["x"], shot["y"]) for shot in fan) == [(243, 154), (243, 180), (243, 206)]


def test_a_kill_scores_and_ends_the_wave_and_the_next_is_due_within_a_second():
    game = facing(at=[(400, 180)])
    assert game.play([Key.FIRE] * 100) < 30
    assert (game.score, game.take_ended_waves(), game.take_ended_waves()) == (10, [0], [])
    assert game.play([0] * 100) == 30
    assert game.wave_due


def test_a_bomber_aims_its_volley_and_its_wave_lasts_until_the_bullets_have_gone():
    game = facing(Enemy.BOMBER, at=[(600, 40)])
    frame = hold(game, 15)
    middle = frame["bullets"][1]
    assert len(frame["bullets"]) == 3
    assert middle["vy"] / middle["vx"] == pytest.approx(140 / (100 - middle["x"]), abs=0.02)
    game.world["hazards"][0]["health"] = 0
    game.play([Key.UP] * 10)
    assert (game.frame()["enemies"], game.take_ended_waves()) == ([], [])
    game.play([Key.UP] * 500)
    assert (game.frame()["bullets"], game.take_ended_waves()) == ([], [0])


@pytest.mark.parametrize(
    ("formation", "drawing"),
    [
        (Formation.LINE, [(0, 0), (30, 0), (60, 0)]),
        (Formation.WALL, [(0, 0), (60, 30), (0, 60)]),
        (Formation.WEDGE, [(0, 0), (-45, 21), (0, 42)]),
        (Formation.STAIRS, [(0, 0), (36, 21), (72, 42)]),
        (Formation.PINCER, [(0, 0), (0, 90), (30, 0)]),
    ],
)
def test_a_wave_lines_up_out_of_sight_in_its_formation(formation, drawing):
    game = Shooter(5)  # whose first wave is clear of the edges
    game.send(0, wave_of(formation, Route.STRAIGHT, 3, (Enemy.DRONE,) * 3, gap=5))
    wave = game.world["hazards"][:3]
    places = zip(wave["x"] - wave["x"][0], wave["y"] - wave["y"][0], strict=True)
    assert [(round(x), round(y)) for x, y in places] == drawing
    assert game.frame()["enemies"] == []


def test_each_path_has_its_shape():
    def heights(route, start):
        game = facing(Enemy.SHELL, at=[(630, start)], route=route)
        game.world["hazards"][0]["phase"] = 0  # downwards
        return [hold(game, 35)["enemies"][0]["y"] for _ in range(2)]

    assert heights(Route.STRAIGHT, 100) == [100, 100]
    assert heights(Route.WEAVE, 100) == pytest.approx([100 + 2.5 * 70 / math.pi, 100], abs=0.1)
    assert heights(Route.SWEEP, 296) == pytest.approx([341, 278], abs=2)  # off the edge, at 350
    assert heights(Route.CHASE, 100) == [149, 180]


def test_habits_are_those_of_the_last_five_seconds():
    game = Shooter(0)
    hold(game, 30, Key.UP | Key.WEAPON_3)
    hold(game, 60)
    assert game.habits() == (Weapon.ORB, pytest.approx(0.2))
    hold(game, 90, Key.WEAPON_2)
    assert game.habits() == (Weapon.FAN, 0)


def test_more_enemies_than_the_field_holds_are_left_out():
    game = Shooter(0, lives=1000)
    for number in range(50):
        game.send(number, wave_of(Formation.WALL, Route.CHASE, 12, (Enemy.BOMBER,) * 3, gap=1000))
    assert game.world["hazard_count"] == 512
    game.take_ended_waves()
    game.play([0] * 60)
    assert (game.tick, game.world["hazard_count"]) == (60, 512)


@given(
    st.sampled_from(Formation),
    st.sampled_from(Route),
    st.tuples(*[st.sampled_from(Enemy)] * 3),
    st.lists(st.integers(0, 511), min_size=1, max_size=10),
)
def test_every_wave_ends_and_every_frame_is_json(formation, route, enemies, keys):
    game = Shooter(len(keys), lives=100)
    game.send(0, wave_of(formation, route, 12, enemies, gap=1000))
    for turn in range(40):
        game.play([keys[turn % len(keys)]] * 30)
        frame = json.loads(json.dumps(game.frame(), allow_nan=False))
        assert all(10 <= enemy["y"] <= 350 for enemy in frame["enemies"])
    assert game.take_ended_waves() == [0]
    assert frame["lives"] + game.tally.deaths == 100
