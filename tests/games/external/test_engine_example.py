"""The example engine, compiled, against the rules as its guide states them."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from levelcast.agents.baselines import GreedyAgent, RandomAgent
from levelcast.agents.mcts import MctsAgent
from levelcast.agents.simulation import simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import streams
from levelcast.games.external.game import connect
from levelcast.games.interface import WAIT, Ending, Moves
from levelcast.games.own import EngineDefinition

pytestmark = pytest.mark.xdist_group("example engine")  # so that it is compiled once

REPOSITORY = Path(__file__).parents[3]
EXAMPLE = REPOSITORY / "examples/engine"
LEVELS = EXAMPLE / "data/raw/levels"
SEEDS = streams(0, "test", "", np.arange(12))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    program = tmp_path_factory.mktemp("engine") / "blast"
    flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["c++", *flags, "-o", program, EXAMPLE / "game/main.cpp"], check=True)
    return program


@pytest.fixture(scope="module")
def game(program):
    return connect("blast", EngineDefinition(kind="engine", command=(str(program),)))


@pytest.fixture(scope="module")
def level(game):
    return game.load_level(LEVELS / "003.blast")


def load(game, tmp_path, text):
    (tmp_path / "drawn.blast").write_text(text, encoding="utf-8")
    return game.load_level(tmp_path / "drawn.blast")


def test_moves_are_the_groups_that_scipy_finds(game, level):
    batch = game.reset(level, SEEDS)
    moves, seen = game.legal_moves(batch), game.observe(batch).layers
    found = np.column_stack(
        [moves.owners, game.move_cells(batch, moves), game.describe_moves(batch, moves)]
    )
    expected = []
    for row, (colours, crates) in enumerate(zip(seen["colour"], seen["crate"], strict=True)):
        for colour in (1, 2, 3):
            labels, count = ndimage.label(colours == colour)
            for group in (labels == label for label in range(1, count + 1)):
                first, size = np.argwhere(group)[0].tolist(), min(group.sum(), 11)
                broken = crates[ndimage.binary_dilation(group)].sum()
                expected += [[row, *first, *first, size, size * (colour == 1), broken]] * (
                    int(size) > 1
                )
    assert found.tolist() == sorted(expected)


def test_some_of_the_moves_can_be_described(game, level):
    batch = game.reset(level, SEEDS[:2])
    moves = game.legal_moves(batch)
    last = Moves(moves.codes[-1:], np.array([0, 0, 1]))
    assert game.move_cells(batch, last).tolist() == [[*divmod(int(last.codes[0]), 6)] * 2]


def test_a_copy_looks_the_same_and_follows_its_own_seed(game, level):
    batch = game.reset(level, SEEDS[:1])
    before, first = game.observe(batch).layers["colour"], game.legal_moves(batch).codes[0]
    copies = game.copy(batch, np.zeros(3, int), SEEDS[[1, 1, 2]])
    assert (game.observe(copies).layers["colour"] == before).all()
    game.step(copies, np.full(3, first))
    after = game.observe(copies).layers["colour"].tolist()
    assert after[0] == after[1] != after[2]
    assert game.playout(copies) == (level.move_limit - 1) * 3 - (
        game.observe(copies).counters["moves_left"].sum()
    )
    assert (game.outcome(copies).ending != Ending.PLAYING).all()
    assert (game.observe(batch).layers["colour"] == before).all()


def test_extra_moves_are_a_higher_limit(game, level):
    def met(level, overtime):
        played = simulate(game, level, RandomAgent(), attempts=30, seed=0, overtime=overtime)
        return played["goals_met_at"].fillna(0).tolist()

    longer = game.with_move_limit(level, level.move_limit + 8)
    assert met(level, 8) == met(longer, 0) != met(level, 0)
    assert longer.version != level.version


def test_searching_beats_chance(game, tmp_path):
    level = load(game, tmp_path, "moves 4 colours 3 reds 9 .... .... ....")
    agents = RandomAgent(), GreedyAgent(game), MctsAgent(game, simulations=8, exploration=0.5)
    chance, *searchers = (
        simulate(game, level, agent, attempts=16, seed=0)["goals_left"].mean() for agent in agents
    )
    assert max(searchers) < chance


def test_a_level_has_a_version_features_and_findings(game, tmp_path):
    level = load(game, tmp_path, "moves 2\ncolours 3\nreds 9\n..\n.X\n")
    tidied = load(game, tmp_path, '# "Crème" \\ 🍬\nreds\t9 colours 3\nmoves 2 # few\n\n..\n.X')
    other = load(game, tmp_path, "moves 2\ncolours 3\nreds 8\n..\n.X\n")
    assert level.version == tidied.version != other.version
    assert game.level_features(level) == {"colours": 3, "reds": 9, "crates": 1}
    assert (len(game.check(level).errors), len(game.check(other).errors)) == (1, 0)
    with pytest.raises(LevelcastError, match=r"drawn\.blast: .*line 2: colours must be from 2"):
        load(game, tmp_path, "moves 2\ncolours many")


def test_its_logs_replay_from_their_seeds(program, game, level, tmp_path):
    (tmp_path / "levels").mkdir()
    shutil.copy(level.path, tmp_path / "levels")
    subprocess.run([program, "logs", tmp_path, "10"], check=True)
    attempts = pd.read_csv(tmp_path / "attempts.csv", dtype={"seed": np.uint64})
    moves = pd.read_csv(tmp_path / "moves.csv").eval("code = 6 * from_row + from_column")
    batch = game.reset(level, attempts["seed"].to_numpy())
    for _, codes in moves.pivot(index="step", columns="attempt", values="code").iterrows():
        game.step(batch, codes.fillna(WAIT).to_numpy(np.int32))
    endings = np.where(attempts["won"], Ending.WON, Ending.OUT_OF_MOVES)
    assert game.outcome(batch).ending.tolist() == endings.tolist()
    assert 0 < attempts["won"].mean() < 1
    again = subprocess.run([program, "logs", tmp_path, "10"], capture_output=True, text=True)
    assert "already holds logs" in again.stderr


def test_the_conversation_in_the_protocol_page_is_the_engines_own(program):
    page = (REPOSITORY / "docs/own-game.md").read_text(encoding="utf-8")
    requests, answers = (re.findall(rf"(?ms)^{arrow} (.*?)\n(?! )", page) for arrow in "→←")
    lines = "".join(json.dumps(json.loads(request)) + "\n" for request in requests)
    said = subprocess.run([program], input=lines, capture_output=True, text=True, check=True)
    assert len(answers) >= 5
    assert list(map(json.loads, said.stdout.splitlines())) == list(map(json.loads, answers))
