"""The shooter joined to its sources of waves, and the records of its games."""

import json
import random
import shutil

import pytest

from levelcast.adapt.shooter import (
    SOURCES,
    STATES,
    DirectedGame,
    RandomWaves,
    ShooterRecord,
    state_of,
)
from levelcast.adapt.shooter_bot import draw_players
from levelcast.adapt.shooter_rules import LIVES, Weapon
from levelcast.experiments.adaptive.shooter import (
    ARMS,
    CHANGES,
    MINUTE,
    FrozenDirector,
    play,
    play_branches,
    summarise_records,
)


def idle_game(seed, source="director"):
    game = DirectedGame(seed, SOURCES[source])
    game.advance([0] * 30 * MINUTE)
    return game


def record(name, seed=1, **changes):
    fields = {"id": name, "participant": "Ada", "seed": seed, "source": "director"}
    return ShooterRecord(trace=idle_game(seed).trace(), **fields | changes)


def actions(source, count, **tally):
    found = []
    for _ in range(count):
        wave = source.start_wave(0)
        source.report(**{"close_calls": 0, "deaths": 0} | tally)
        source.finish_wave(wave.number, 0)
        found.append(wave.action)
    return found


def test_there_are_twelve_states_of_weapon_and_movement():
    states = [state_of(weapon, movement) for weapon in Weapon for movement in (0, 0.6, 1)]
    assert states == list(range(STATES)) == list(range(12))


def test_a_game_does_not_depend_on_how_its_keys_are_batched():
    keys = [key for key in random.Random(1).choices(range(512), k=150) for _ in range(12)]
    whole, single = DirectedGame(5, SOURCES["director"]), DirectedGame(5, SOURCES["director"])
    whole.advance(keys)
    for key in keys:
        single.advance([key])
    assert whole.trace().close_calls
    assert (whole.trace(), whole.frame()) == (single.trace(), single.frame())
    assert whole.source.to_json() == single.source.to_json()


def test_the_source_hears_of_every_close_call_and_death_and_each_waves_end():
    class Listener(RandomWaves):
        close_calls = deaths = 0
        finished = ()

        def report(self, *, close_calls, deaths):
            self.close_calls, self.deaths = self.close_calls + close_calls, self.deaths + deaths

        def finish_wave(self, number, state):
            self.finished += (number,)

    listener = Listener(3)
    game = DirectedGame(3, lambda seed: listener, lives=1000)
    while game.frame()["wave"] < 30:
        game.advance([0])
    trace = game.trace()
    assert (listener.close_calls, listener.deaths) == (trace.close_calls, trace.deaths)
    assert trace.deaths == 1000 - game.frame()["lives"] > 0
    assert sorted(listener.finished)[:20] == list(range(20))


def test_a_player_who_does_nothing_loses_every_life():
    trace = idle_game(1).trace()
    assert (trace.finished, trace.deaths, trace.score) == (True, LIVES, 0)


def test_fixed_waves_are_one_script_that_hardens_and_gentle_ones_never_do():
    script = actions(ARMS["fixed"](1), 60, deaths=1)
    assert script == actions(ARMS["fixed"](2), 60)
    steps = [(wave["count"], wave["gap"]) for wave in script[::10]]
    assert steps == [(3, 7), (4, 5), (6, 4), (8, 3), (10, 2), (12, 2)]
    assert {(wave["count"], wave["gap"]) for wave in actions(ARMS["gentle"](1), 30)} == {(3, 7)}


def test_ceilings_alone_answer_deaths_and_not_close_calls():
    calm = actions(ARMS["ceilings"](1), 40)
    assert calm == actions(ARMS["ceilings"](1), 40, close_calls=9)
    assert max(wave["count"] for wave in calm) > 3
    assert max(wave["count"] for wave in actions(ARMS["ceilings"](1), 40, deaths=1)) == 3


def test_a_frozen_director_learns_nothing_whatever_happens():
    director = ARMS["director"](1)
    actions(director, 40, close_calls=4)
    calm, deadly = (FrozenDirector.from_json(director.to_json()) for _ in range(2))
    assert actions(calm, 20) == actions(deadly, 20, deaths=1) != actions(director, 20, deaths=1)


def test_the_branches_of_a_game_share_its_past_and_the_unchanged_one_its_future():
    (player,) = draw_players("newbie", 1, seed=0, purpose="test")
    branches = play_branches(*CHANGES["worse_weapon"][1](player), MINUTE)
    pasts = [[w.action for w in trace.waves if w.tick <= MINUTE] for trace in branches.values()]
    assert pasts[0] == pasts[1] == pasts[2]
    fan_player, _ = CHANGES["worse_weapon"][1](player)
    assert branches["unchanged"] == play(fan_player, "director", 2 * MINUTE)
    weapons = {name: Weapon(trace.waves[-1].state // 3) for name, trace in branches.items()}
    assert weapons == {"changed": Weapon.ORB, "unchanged": Weapon.FAN, "frozen": Weapon.ORB}


def test_records_come_back_as_written_and_a_copy_counts_once(tmp_path):
    first, second = record("game2"), record("game10", seed=2, rating=4)
    second.write(tmp_path)
    shutil.copy(first.write(tmp_path), tmp_path / "game2 copy.json")
    assert ShooterRecord.read_folder(tmp_path) == ([first, second], [])
    assert ShooterRecord.read_folder(tmp_path / "missing") == ([], [])


@pytest.mark.parametrize("name", ["abc (1).json", "z.json"])
def test_a_copy_made_before_the_rating_loses_nothing(tmp_path, name):
    shutil.copy(record("abc").write(tmp_path), tmp_path / name)
    record("abc", rating=5).write(tmp_path)
    assert ShooterRecord.read_folder(tmp_path) == ([record("abc", rating=5)], [])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda game: game.update(format=2), "Upgrade levelcast"),
        (lambda game: game.update(rating=6), "rating: found 6"),
        (lambda game: game.update(seed=9), "differs from another record"),
        (
            lambda game: game["trace"]["waves"][1]["action"].update(gap=0),
            "waves.1.action: has no gap",
        ),
    ],
)
def test_a_damaged_record_is_named_and_the_others_are_read(tmp_path, damage, message):
    document = json.loads(record("a").write(tmp_path).read_text())
    damage(document)
    (tmp_path / "b.json").write_text(json.dumps(document))
    records, (fault,) = ShooterRecord.read_folder(tmp_path)
    assert records == [record("a")]
    assert "b.json" in fault
    assert message in fault


def test_peoples_games_are_pooled_by_source_and_name_nobody(tmp_path):
    games = [record("a", rating=2), record("b", 2, rating=5), record("c", 3, participant="Bo")]
    empty = record("e").model_copy(update={"trace": DirectedGame(1, SOURCES["fixed"]).trace()})
    for game in [*games, record("d", source="fixed"), empty]:
        game.write(tmp_path)
    found = summarise_records(tmp_path)
    pooled = found["sources"]["director"]
    assert (found["games"], list(found["sources"])) == (4, ["director", "fixed"])
    assert (pooled["people"], pooled["ratings"], pooled["mean_rating"]) == (2, 2, 3.5)
    assert pooled["close_calls_per_death"] == sum(g.trace.close_calls for g in games) / (3 * LIVES)
    assert "Ada" not in json.dumps(found)
