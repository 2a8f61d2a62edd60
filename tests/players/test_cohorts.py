import json
from random import Random

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from telemetry.faulty import rates_of
from typer.testing import CliRunner

from levelcast import LevelcastError
from levelcast.cli.app import app
from levelcast.players import cohorts
from levelcast.players import histories as streaming
from levelcast.players.analysis import clean, player_statistics, principal_components, write_groups
from levelcast.players.cohorts import find_cohorts, name_cohorts
from levelcast.players.histories import (
    changed_levels,
    fill_gaps,
    player_traits,
    read_histories,
    standardise,
)
from levelcast.players.params import CohortParams
from levelcast.reports import players as player_figures
from levelcast.reports.rendering import _TEMPLATES, _environment
from levelcast.telemetry.splits import Split
from levelcast.telemetry.tables import read_table, write_table

KINDS = {"struggling": (-1, -1), "improving": (-1, 1), "strong": (1, 1)}
PLAIN = {"counted": True, "current": True, "level_version": "", "source": "player"}
PLAIN |= {"assisted": False, "censored": False}
PLAIN |= dict.fromkeys(("moves_used", "extra_moves", "boosters", "score"), 0)
NAN = np.nan


def planted(kinds=KINDS, each=20, levels=24, tries=10):
    """Each kind's skill runs from one logit to another. A tenth of the cells are missing."""
    random = np.random.default_rng(0)
    names = [f"{kind}/{number}" for kind in kinds for number in range(each)]
    skill = np.repeat([np.linspace(*ends, levels) for ends in kinds.values()], each, axis=0)
    passes = random.binomial(tries, expit(skill + random.normal(0, 0.3, levels)))
    player, level = np.nonzero(random.random(passes.shape) > 0.1)
    cells = {"player": np.array(names)[player], "level": level.astype(str)}
    return pd.DataFrame(cells | {"attempts": tries, "passes": passes[player, level]})


def numbered(*span):
    return [str(level) for level in range(*span)]


@pytest.fixture
def stored(tmp_path):
    def store(frame):
        absent = {name: value for name, value in PLAIN.items() if name not in frame}
        write_table(frame.assign(**absent), tmp_path / "attempts.parquet")
        return tmp_path / "attempts.parquet"

    return store


@pytest.fixture
def cohorts_of(stored):
    def find(frame, levels=24, **params):
        histories = read_histories(stored(frame), numbered(levels))
        return find_cohorts(histories, [], CohortParams(**{"most": 5} | params), seed=0)

    return find


def test_planted_kinds_are_recovered_and_named(cohorts_of, monkeypatch):
    monkeypatch.setattr(streaming, "_BATCH_ROWS", 500)
    monkeypatch.setattr(cohorts, "_SAMPLE", 45)
    found = cohorts_of(planted())
    assert [cohort["name"] for cohort in found.summary["cohorts"]] == list(KINDS)
    assert len(found.members) == 60
    assert (found.members["player"].str.split("/").str[0] == found.members["cohort"]).all()


def test_held_out_levels_change_only_their_own_rates(stored, tmp_path):
    attempts, split = planted(levels=16), Split(numbered(12), numbered(12, 16))
    held_out = attempts["level"].isin(split.held_out)
    reversed_ = attempts.assign(passes=attempts["passes"].mask(held_out, 10 - attempts["passes"]))
    reversed_ = reversed_.assign(
        attempts=attempts["attempts"] + 5 * held_out, boosters=3 * held_out
    )
    reversed_ = reversed_[~held_out | (reversed_.index % 7 > 0)]
    held_out = held_out[reversed_.index]
    for name, frame in ("a", attempts), ("b", reversed_):
        params = CohortParams(most=4)
        write_groups(stored(frame), split, tmp_path / name, params, fewest_levels=5, seed=0)
    for file in "members.parquet", "traits.parquet", "cohorts.json", "analysis.json":
        assert (tmp_path / "a" / file).read_bytes() == (tmp_path / "b" / file).read_bytes()

    members = read_table(tmp_path / "b/members.parquet")
    strong = reversed_[held_out].merge(members[members["cohort"] == "strong"])
    rates = read_table(tmp_path / "b/rates.parquet").query("cohort == 'strong'").tail(4)
    strong[["level", "player", "attempts"]].assign(wins=strong["passes"]).to_csv(tmp_path / "t.csv")
    pd.testing.assert_frame_equal(
        rates.drop(columns="cohort").reset_index(drop=True),
        rates_of(tmp_path / "t.csv")[0],
    )

    groups, analysis = (
        json.loads((tmp_path / "a" / f"{name}.json").read_text())
        for name in ("cohorts", "analysis")
    )
    players = {"groups": {"main": groups | {"changed_levels": ["<b>"]}}, "analysis": analysis}
    section = _environment(_TEMPLATES).get_template("players/analysis.html.j2")
    page = section.render(players=players, player_figures=player_figures)
    assert "<td>strong</td>" in page
    assert "&lt;b&gt;" in page


def test_luck_does_not_widen_the_gap_on_training_levels(cohorts_of):
    attempts = planted({"weak": (-0.6, -0.6), "good": (0.6, 0.6)}, each=600, levels=10, tries=1)
    found = cohorts_of(attempts, levels=10, count=2, most=2)
    naive = attempts.merge(found.members).groupby("cohort")["passes"].mean()
    low, high = (cohort["rate"] for cohort in found.summary["cohorts"])
    planted_gap = expit(0.6) - expit(-0.6)  # no grouping of these players can truly do better
    assert 0 < high - low < planted_gap < naive.max() - naive.min()


def test_too_small_a_cohort_lowers_the_count_and_says_so(cohorts_of):
    summary = cohorts_of(planted(levels=12), levels=12, count=5, fewest_members=15).summary
    assert len(summary["cohorts"]) == 3
    assert "not the 5 asked for" in summary["note"]


@pytest.mark.parametrize(
    ("attempts", "lack"),
    [
        (planted({"alike": (0, 0)}, each=100), "may be luck alone"),
        (planted().assign(player=""), "Add a player column"),
        (planted().assign(counted=False), "No counted attempt"),
        (planted().assign(passes=10), "may be luck alone"),
        (planted().drop_duplicates("player"), "0 of the 60 players did: 100% appear on one level"),
    ],
)
def test_a_lack_is_explained(cohorts_of, attempts, lack):
    found = cohorts_of(attempts)
    assert lack in found.summary["lack"]
    assert not found.summary["cohorts"]
    assert found.members.empty
    assert found.rates.empty


def test_players_who_are_all_alike_do_not_divide(cohorts_of):
    found = cohorts_of(planted().assign(passes=10), significance=1)
    assert "do not divide" in found.summary["lack"]


def journeys(seed, *, rates=(0.75, 0.75), leave=(0.4, 0.4), lives=99, skip=0, order=range(12)):
    """Half of the players have each of `rates` and of `leave`, the chance to leave after a loss."""
    random, rows = Random(seed), []
    for player in range(2000):
        place, losses = 0, 0
        while place < 12 and losses < lives:
            won = random.random() < rates[player % 2]
            rows.append((f"p{player}", str(order[place]), 1, int(won)))
            place, losses = place + (won or random.random() < skip), losses + (not won)
            if not won and random.random() < leave[player % 2]:
                break
    return pd.DataFrame(rows, columns=["player", "level", "attempts", "passes"])


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"order": (7, 2, 11, 0, 5, 9, 1, 4, 10, 3, 8, 6)},
        {"rates": (0.5, 0.5), "leave": (0.02, 0.5)},
        {"rates": (0.6, 0.6), "leave": (0, 0), "lives": 5, "skip": 0.2},
    ],
)
def test_players_of_one_skill_form_no_cohorts_however_they_leave(cohorts_of, habits):
    lacks = [cohorts_of(journeys(seed, **habits), levels=12).summary["lack"] for seed in range(10)]
    assert sum("may be luck alone" in (lack or "") for lack in lacks) >= 9


def test_two_skills_are_found_among_players_who_leave(cohorts_of):
    found = cohorts_of(journeys(0, rates=(0.6, 0.9)), levels=12, count=2, most=2)
    weak, strong = (cohort["rate"] for cohort in found.summary["cohorts"])
    assert 0.6 < weak < strong < 0.92


def test_weak_players_who_leave_at_once_do_not_make_cohorts_of_the_rest(cohorts_of):
    weak = journeys(1, rates=(0.3, 0.3), lives=3).query("level in ('0', '1', '2')")
    attempts = pd.concat([journeys(0), weak.assign(player="weak " + weak["player"])])
    assert "may be luck alone" in cohorts_of(attempts, levels=12).summary["lack"]


def test_the_order_of_the_rows_changes_nothing(cohorts_of, monkeypatch):
    monkeypatch.setattr(streaming, "_BATCH_ROWS", 5000)
    attempts = journeys(0)
    shuffled = attempts.sample(frac=1, random_state=0)
    assert cohorts_of(attempts, levels=12).summary == cohorts_of(shuffled, levels=12).summary


def test_z_scores_skip_gaps_and_survive_a_constant_level():
    values = np.array([[0, 0.3, NAN], [1, 0.3, NAN], [NAN, 0.3, NAN]], np.float32)
    np.testing.assert_allclose(standardise(values), [[-1, 0, NAN], [1, 0, NAN], [NAN, 0, NAN]])


def test_gaps_are_interpolated_and_the_ends_take_the_players_mean():
    values = np.array([[NAN, 1, NAN, NAN, 4, NAN], [NAN] * 6])
    assert fill_gaps(values).tolist() == [[2.5, 1, 2, 3, 4, 2.5], [0] * 6]


def test_traits_and_statistics_of_a_worked_example(stored):
    rows = [
        ("ann", "0", 1, 0, 0, 5),  # five extra moves outweigh Bob's four boosters
        ("ann", "0", 1, 1, 0, 0),
        ("bob", "0", 2, 0, 4, 0),
        ("ann", "1", 1, 1, 0, 0),
        ("bob", "1", 4, 1, 0, 0),
        ("ann", "2", 1, 1, 0, 0),
        ("cat", "0", 1, 1, 9, 0),
    ]
    columns = ["player", "level", "attempts", "passes", "boosters", "extra_moves"]
    histories = read_histories(stored(pd.DataFrame(rows, columns=columns)), numbered(3))
    assert player_traits(histories, 2).to_dict("list") == {
        "player": ["ann", "bob"],
        "success": pytest.approx([2 / 3, -1]),
        "boosters": pytest.approx([1 / 3, -1 / 2]),
        "levels": [3, 2],
    }
    assert player_traits(histories, 4).empty
    bob = player_statistics(histories, histories.players_with(2)).iloc[1]
    assert bob[["mean success", "spread of attempts", "highest boosters"]].tolist() == [0.125, 1, 2]
    assert "mean score" not in bob


def test_cleaning_removes_outliers_constants_and_repeats():
    first, second = np.random.default_rng(0).normal(size=(2, 200))
    second[0] = 1000
    scores, removed = clean(pd.DataFrame({"a": first, "b": second, "c": 3, "d": 1 - 2 * first}))
    assert removed == {"outliers": 1, "constant": ["c"], "correlated": ["d"]}
    np.testing.assert_allclose(scores["b"], (second[1:] - second[1:].mean()) / second[1:].std())


def test_importance_weighs_loadings_by_explained_variance():
    scores = pd.DataFrame({"c": [1, -1, 1, -1], "a": [1, 1, -1, -1], "b": [-1, -1, 1, 1]})
    explained, importance = principal_components(scores)
    assert explained == pytest.approx([2 / 3, 1 / 3, 0])
    assert importance == pytest.approx({"a": 2 / 3 / 2**0.5, "b": 2 / 3 / 2**0.5, "c": 1 / 3})
    assert list(importance)[-1] == "c"


def test_names_are_unique():
    centroids = np.array([[-1, -3], [-0.1, -0.1], [0.1, 0.1], [1, 3]])
    names = ["declining-struggling", "lower-average", "upper-average", "improving-strong"]
    assert name_cohorts(centroids, spread=1) == names


def test_only_large_and_sure_changes_count(stored):
    versions = {  # attempts at each version, and passes before and now
        "eased": (1000, 200, 400),
        "hardened": (1000, 400, 100),
        "tweaked": (1000, 400, 500),
        "barely-played": (50, 5, 45),
        "lucky": (200, 1, 4),
    }
    rows = [
        (level, version, version == "new", attempts, passes)
        for level, (attempts, *both) in versions.items()
        for version, passes in zip(("old", "new"), both, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["level", "level_version", "current", "attempts", "passes"])
    assert changed_levels(stored(frame), 0.5) == ["eased", "hardened"]


def run_command(*arguments):
    return CliRunner().invoke(app, ["cohorts", *map(str, arguments)], catch_exceptions=False)


def test_the_command_finds_cohorts_in_a_table(tmp_path):
    table = tmp_path / "attempts.csv"
    planted(levels=16).rename(columns={"passes": "wins"}).to_csv(table, index=False)
    rows = json.loads(run_command(table, "--count", 3, "--json").stdout)
    assert [(row["cohort"], row["players"]) for row in rows] == [(kind, 20) for kind in KINDS]
    assert [row["rate"] for row in rows] == pytest.approx(expit([-1, 0, 1]), abs=0.06)
    with pytest.raises(LevelcastError, match="not a share"):
        run_command(table, "--played-share", 25)


def test_kings_players_differ_until_each_levels_results_are_dealt_out_afresh(real_data, tmp_path):
    table = real_data / "candy_crush_attempts/candy_crush.csv"
    assert sum(row["players"] for row in json.loads(run_command(table, "--json").stdout)) == 1489
    attempts, random = pd.read_csv(table), np.random.default_rng(0)
    attempts["player_id"] = attempts.groupby("level")["player_id"].transform(random.permutation)
    attempts.to_csv(tmp_path / "dealt.csv", index=False)
    with pytest.raises(LevelcastError, match="luck alone"):
        run_command(tmp_path / "dealt.csv")
