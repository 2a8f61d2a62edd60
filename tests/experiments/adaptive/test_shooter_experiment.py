import json
import re

import numpy as np
import pytest

from levelcast.adapt.shooter import PlayedWave, ShooterRecord, Trace
from levelcast.adapt.shooter_bot import draw_players
from levelcast.adapt.shooter_rules import Weapon
from levelcast.adapt.skill import TIERS
from levelcast.experiments.adaptive import shooter
from levelcast.experiments.adaptive.page import write_experiments
from levelcast.experiments.adaptive.plan import ShooterParams
from levelcast.experiments.adaptive.shooter import play, run_experiment

SMALLEST = ShooterParams(players=2, minutes=0.5, minutes_around_change=0.5)


def game(counts, *, deadly=(), close_calls=1):
    """Waves are two seconds apart."""
    action = {"formation": "line", "path": "weave", "gap": 2}
    action |= {"enemy_1": "drone", "enemy_2": "bomber", "enemy_3": "bomber"}
    waves = [
        PlayedWave(
            tick=60 * number,
            state=0,
            action=action | {"count": count},
            close_calls=close_calls,
            deaths=int(number in deadly),
        )
        for number, count in enumerate(counts)
    ]
    return Trace(ticks=60 * len(waves), score=0, finished=False, waves=waves)


def values(estimates):
    return {key: estimate and estimate["value"] for key, estimate in estimates.items()}


def test_rates_are_pooled_over_players():
    games = [game([4] * 30, deadly=[1, 2]), game([8] * 15, deadly=[0], close_calls=4)]
    assert values(shooter.summary(games)) == pytest.approx(
        {
            "reward": (-60 + 30) / 2,
            "close_calls_per_minute": 60,
            "deaths_per_minute": 2,
            "enemies_per_minute": 160,
        }
    )
    assert shooter.lead(games, [game([4] * 10, deadly=[3])] * 2)["value"] == pytest.approx(75)


def test_the_interval_of_a_ratio_of_ratios_holds_the_truth_95_times_in_100():
    random, held = np.random.default_rng(0), 0
    for _ in range(400):
        ability = random.gamma(5, 0.2, 100)
        terms = (random.poisson(mean * ability) for mean in (90, 3, 60, 4))
        estimate = shooter.ratio_of_ratios(*terms)
        held += estimate["low"] < 2 < estimate["high"]
    assert 368 <= held <= 392


def test_easing_compares_five_waves_after_a_death_with_five_up_to_it_and_with_the_control():
    eased = game([3, 12, 12, 12, 12, 12, 3, 3, 3, 3, 3, 12], deadly=[0, 5, 6])  # two lack a window
    control = game([8] * 5 + [4] * 6, deadly=[4])
    found = shooter.easing([eased] * 2, [control] * 2)
    assert (found["deaths"], found["curve"]) == (2, [6] * 5 + [1.5] * 5)
    assert found["after_over_before"]["value"] == 0.25
    assert found["times_random"]["value"] == pytest.approx(0.5)


def test_what_follows_a_change_is_measured_from_its_first_wave():
    after = shooter.since(game([3] * 35, deadly=[4, 5], close_calls=3), 270)
    assert (len(after.waves), after.ticks) == (30, shooter.MINUTE)
    assert shooter.reward_per_minute(after) == 90 - 30 - 30
    assert shooter.share_resisting(after, Weapon.ORB) == pytest.approx(2 / 3)


def test_better_players_die_less_often_and_the_director_sends_them_more():
    rates = {
        arm: [
            values(shooter.summary([play(player, arm, 5 * shooter.MINUTE) for player in players]))
            for players in (draw_players(tier, 4, seed=0, purpose="test") for tier in TIERS)
        ]
        for arm in ("random", "director")
    }
    newbie, average, expert = (rate["deaths_per_minute"] for rate in rates["random"])
    assert newbie > average > expert
    newbie, _, expert = (rate["close_calls_per_minute"] for rate in rates["director"])
    assert expert > 1.5 * newbie


def test_the_smallest_experiment_repeats_and_makes_a_page_with_peoples_games(tmp_path):
    played = ShooterRecord(
        id="a", participant="Ada", seed=1, source="director", trace=game([3] * 9)
    )
    played.write(tmp_path)
    (tmp_path / "<i>broken.json").write_text("{")
    found = run_experiment(SMALLEST, seed=1, records_folder=tmp_path)
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert found == run_experiment(SMALLEST, seed=1, records_folder=tmp_path)
    write_experiments("demo", {"shooter": found}, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    section = re.search(r'(?s)<section id="shooter">.*</section>', page)[0]
    assert section.count('class="plot"') == 1 + 3 + 3 + 6 + 1
    assert "&lt;i&gt;broken.json" in section


@pytest.mark.acceptance
def test_the_director_beats_the_ceilings_alone_eases_off_and_follows_a_change(tmp_path):
    found = run_experiment(ShooterParams(), seed=0, records_folder=tmp_path)
    for tier in found["tiers"].values():
        assert min(tier["lead"][arm]["low"] for arm in ("ceilings", "random", "fixed")) > 0
    assert found["tiers"]["expert"]["easing"]["director"]["times_random"]["high"] < 1
    for name in ("improves", "worsens"):
        assert found["changes"][name]["against"]["frozen"]["reward"]["low"] > 0
    moved = {name: change["against"]["unchanged"] for name, change in found["changes"].items()}
    assert moved["worsens"]["enemies"]["high"] < 1
    assert moved["newbie_next_weapon"]["resisting"]["high"] < 0
    assert moved["expert_next_weapon"]["resisting"]["low"] > 0
