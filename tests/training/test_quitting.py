"""Players who give up: from a planted rule, through telemetry, to an agent and its replay."""

import json
import shutil
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from drawn import GAME as MATCH3
from drawn import open_level

from levelcast.agents.baselines import RandomAgent
from levelcast.agents.build import load_agent
from levelcast.agents.imitation import (
    QUITTING,
    Quitting,
    input_sizes,
    read_quitting,
    write_quitting,
)
from levelcast.agents.params import ImitationParams
from levelcast.agents.simulation import Playthrough, attempt_seeds, simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import derive, uniform
from levelcast.design.replay import record
from levelcast.games.registry import load_game
from levelcast.games.rush_hour.board import parse_board
from levelcast.games.rush_hour.game import Puzzle
from levelcast.networks.policy import save_untrained
from levelcast.telemetry.examples import write_sample
from levelcast.telemetry.replay import could_go_on, move_columns, state_columns
from levelcast.telemetry.tables import read_arrow, write_arrow, write_table
from levelcast.training import quitting
from levelcast.training.dataset import dataset_of
from levelcast.training.quitting import learn_quitting, sampled_attempts
from levelcast.training.replays import Replays

GAME = load_game("rush_hour")
LEVEL = Puzzle("p", parse_board("CC.A..\n...A..\nRR.A..\n......\n...BB.\n......")[0], 12)
LONG_CAR = [feature.name for feature in GAME.move_features].index("long_car")


@dataclass
class Planted(RandomAgent):
    """Gives up with one chance after moving a short car, and another after a long one."""

    odds: tuple[float, float]

    def choose_and_quit(self, batch, moves, seeds, made):
        codes = self.choose(batch, moves, seeds)
        played, long = moves.codes == codes[moves.owners], np.zeros(len(codes), int)
        long[moves.owners[played]] = GAME.describe_moves(batch, moves)[played, LONG_CAR]
        return codes, uniform(derive(seeds, 999)) < np.array(self.odds)[long]


def logged(folder, odds, count=3000):
    """The table of attempts, with their moves written as training examples."""
    play = Playthrough(GAME, LEVEL, Planted(odds), *attempt_seeds(LEVEL.id, np.arange(count), 0))
    steps = []
    for step, (moves, codes) in enumerate(play.turns()):
        played = moves.codes == codes[moves.owners]
        cells = pd.DataFrame(GAME.move_cells(play.batch, moves)[played], columns=move_columns(GAME))
        steps.append(cells.assign(attempt=moves.owners[played].astype(str), step=step))
    table = pd.concat(steps).sort_values(["attempt", "step"]).assign(is_example=True)
    write_arrow(pa.Table.from_pandas(table), folder / "train" / "p.parquet")
    columns = {"moves_used": play.moves, "wins": play.endings() == "won", "censored": False}
    return pd.DataFrame({"attempt": np.arange(count).astype(str), "level": "p", **columns})


def test_a_level_that_is_replayed_once_gives_what_each_sample_would(tmp_path, monkeypatch):
    attempts, path = logged(tmp_path, (0.03, 0.25), 300), tmp_path / "train/p.parquet"
    moves = read_arrow(path).drop_columns("is_example")
    write_arrow(moves, tmp_path / "moves/p.parquet")
    write_sample(moves, np.arange(0, len(moves) // 2, 2), path)

    def read(tables):
        replays = Replays(GAME, {"p": LEVEL}, tables)
        ((positions, chosen, owners),) = replays.with_attempts(tmp_path, "train")
        model = learn_quitting(GAME, {"p": LEVEL}, attempts, tmp_path, replays)
        examples = dataset_of(GAME, (positions, chosen))
        return examples.digest(), owners.to_pylist(), model.weights.tolist()

    expected = read(None)
    monkeypatch.delattr("levelcast.training.replays.read_with_attempts")
    assert read(tmp_path) == expected


def test_a_planted_rule_is_recovered(tmp_path):
    model = learn_quitting(GAME, {"p": LEVEL}, logged(tmp_path, (0.03, 0.25)), tmp_path)
    write_quitting(tmp_path, GAME, model)
    batch = GAME.reset(LEVEL, np.zeros(1, np.uint64))
    features = GAME.describe_moves(batch, GAME.legal_moves(batch))
    chances = read_quitting(tmp_path, GAME).chances(features, np.zeros(len(features), int))
    long = features[:, LONG_CAR] == 1
    assert chances[long] == pytest.approx(0.25, abs=0.05)
    assert chances[~long] == pytest.approx(0.03, abs=0.015)


def test_only_the_sampled_attempts_are_read_and_they_teach_the_same(tmp_path):
    attempts = logged(tmp_path, (0.1, 0.2), 300)
    unsampled = attempts.assign(attempt="other " + attempts["attempt"])
    everything = pd.concat([unsampled, attempts]).assign(player="someone")
    write_table(everything, tmp_path / "attempts.parquet")
    read = sampled_attempts(tmp_path, tmp_path)
    assert read["attempt"].tolist() == attempts["attempt"].tolist()
    ours, whole = (
        learn_quitting(GAME, {"p": LEVEL}, each, tmp_path) for each in (read, everything)
    )
    np.testing.assert_array_equal(ours.weights, whole.weights)


def test_a_large_sample_is_thinned_to_levels_from_all_along_it(tmp_path, monkeypatch):
    names = [f"level{number}" for number in range(12)]
    for name in names:
        moves = pd.DataFrame({"attempt": name, "step": range(10)})
        write_table(moves, tmp_path / "train" / f"{name}.parquet")
    attempts = pd.DataFrame({"attempt": names, "level": names, "wins": 0, "censored": False})
    write_table(attempts.assign(moves_used=10), tmp_path / "attempts.parquet")
    monkeypatch.setattr(quitting, "_MOST_MOVES", 30)
    assert sampled_attempts(tmp_path, tmp_path)["level"].tolist() == ["level0", "level4", "level8"]


def test_attempts_that_were_censored_or_ended_by_the_game_are_not_given_up(tmp_path):
    censored = logged(tmp_path, (0.2, 0.2), 300).assign(censored=True)
    assert learn_quitting(GAME, {"p": LEVEL}, censored, tmp_path) is None
    finished = logged(tmp_path, (0, 0), 1000)
    assert (finished["moves_used"] < LEVEL.move_limit).sum() > 30
    # As though the game had ended the early wins as losses.
    assert learn_quitting(GAME, {"p": LEVEL}, finished.assign(wins=0), tmp_path) is None


def test_quitting_on_a_few_levels_only_is_no_habit(tmp_path):
    tables, steady = [logged(tmp_path, (0.2, 0.2), 100)], ["q", "r", "s", "t"]
    levels = dict.fromkeys(["p", *steady], LEVEL)
    assert learn_quitting(GAME, levels, tables[0], tmp_path) is not None
    for name in steady:
        shutil.copy(tmp_path / "train" / "p.parquet", tmp_path / "train" / f"{name}.parquet")
        tables.append(tables[0].assign(level=name, censored=True))
    assert learn_quitting(GAME, levels, pd.concat(tables, ignore_index=True), tmp_path) is None


def test_a_stored_last_move_could_not_go_on_if_any_luck_ends_the_attempt():
    level = open_level(7, goals={"red": 3}, moves=9)
    batch = MATCH3.reset(level, np.arange(40, dtype=np.uint64))
    moves = MATCH3.legal_moves(batch)
    cells = MATCH3.move_cells(batch, moves)[moves.offsets[:-1]]
    columns = dict(zip(move_columns(MATCH3), cells.T, strict=True))
    states = state_columns(MATCH3, MATCH3.observe(batch))
    table = pa.table({"attempt": np.arange(40).astype(str), "step": [0] * 40, **columns, **states})
    MATCH3.step(batch, moves.codes[moves.offsets[:-1]])
    went_on, found = MATCH3.legal_moves(batch).counts > 0, could_go_on(MATCH3, level, table)
    assert went_on[found].all()
    assert 0 < found.sum() < went_on.sum() < 40


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quitting") / "network"
    save_untrained(GAME, "fast", folder)
    return folder


def agent_of(network, chance, gives_up=True):
    sizes = tuple(input_sizes(GAME).values())
    model = chance and Quitting(sizes, np.zeros(sum(sizes)), np.log(chance / (1 - chance)))
    write_quitting(network, GAME, model)
    return load_agent(GAME, ImitationParams(network="n", temperature=1, gives_up=gives_up), network)


def play(agent, **options):
    return simulate(GAME, LEVEL, agent, **{"attempts": 600, "seed": 0, "overtime": 30} | options)


def test_an_agent_plays_the_same_moves_until_it_gives_up(network):
    steady, table = play(agent_of(network, 0.1, gives_up=False)), play(agent_of(network, 0.1))
    left = table["ending"] == "gave_up"
    assert left.mean() == pytest.approx(1 - (0.9 ** (steady["moves"] - 1)).mean(), abs=0.05)
    assert not table["won"][left].any()
    assert table["goals_met_at"][left].isna().all()
    assert (table["moves"] < steady["moves"])[left].all()
    stayed, same = (each[~left].drop(columns="goals_met_at") for each in (table, steady))
    pd.testing.assert_frame_equal(stayed, same)
    pd.testing.assert_frame_equal(table.head(9), play(agent_of(network, 0.1), attempts=9, batch=4))


def test_where_players_never_gave_up_the_agent_is_unchanged(network):
    steady = play(agent_of(network, 0.5, gives_up=False), attempts=50)
    pd.testing.assert_frame_equal(play(agent_of(network, None), attempts=50), steady)
    assert "gave_up" not in set(steady["ending"])


def test_a_replay_stops_where_the_agent_gave_up(network):
    agent = agent_of(network, 0.3)
    row = play(agent, attempts=9).query("ending == 'gave_up'").iloc[-1]
    frames = record(GAME, LEVEL, agent, seed=0, attempt=row["attempt"])
    assert (frames[-1].ending, len(frames) - 1) == ("gave_up", row["moves"])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (None, "is missing"),
        ({"format": 2}, "Upgrade levelcast"),
        ({"format": 1, "intercept": 0, "weights": {"red": [0]}}, "other move features"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, document, message):
    if document:
        (tmp_path / QUITTING).write_text(json.dumps(document))
    with pytest.raises(LevelcastError, match=message):
        read_quitting(tmp_path, GAME)


def test_attempts_without_moves_used_teach_no_quitting(tmp_path):
    attempts = logged(tmp_path, (0.03, 0.25), 300).assign(moves_used=0)
    assert learn_quitting(GAME, {"p": LEVEL}, attempts, tmp_path) is None
